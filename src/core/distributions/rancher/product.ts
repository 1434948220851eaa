import type { ServerSettings } from './settings.js';

export type Product = 'k3s' | 'rke2';

export const PRODUCTS: readonly Product[] = ['k3s', 'rke2'];
export const TITLES = { k3s: 'k3s', rke2: 'RKE2' };

export const otherProduct = (product: Product): Product => (product === 'k3s' ? 'rke2' : 'k3s');

/** The settings that only one of the two has, and the packaged components that only one can disable. */
const OWN: Record<Product, { keys: RegExp; components: RegExp }> = {
  k3s: {
    keys: /^(flannel-(backend|iface|conf|ipv6-masq|external-ip)|disable-network-policy|disable-helm-controller|default-local-storage-path|https-listen-port|docker)$/,
    components: /^(traefik|servicelb|local-storage|metrics-server|coredns)$/,
  },
  rke2: {
    keys: /^(cni|profile|ingress-controller|control-plane-(resource|probe)-.*|(kube-.*|etcd)-(image|extra-mount|extra-env))$/,
    components: /^rke2-/,
  },
};

function theOnly(fits: (product: Product) => boolean): Product | undefined {
  const [product, other] = PRODUCTS.filter(fits);
  return other ? undefined : product;
}

export const productOfPath = (path: string | undefined = ''): Product | undefined =>
  theOnly((product) => path.includes(`/rancher/${product}/`));

/** The product that a server's settings show by their keys and paths, or by the name of their file or its folder. */
export function productOf(settings: ServerSettings): Product | undefined {
  const paths = ['data-dir', 'kube-scheduler-arg'].flatMap((name) => settings.list(name)).map(({ text }) => `${text}/`);
  const words = settings.source.name
    .split('/')
    .slice(-2)
    .join(' ')
    .split(/[^a-z\d]+/);
  return (
    theOnly(
      (product) =>
        settings.names.some((name) => OWN[product].keys.test(name)) ||
        settings.list('disable').some(({ text }) => OWN[product].components.test(text)),
    ) ??
    theOnly((product) => paths.some((path) => productOfPath(path) === product)) ??
    theOnly((product) => words.includes(product))
  );
}
