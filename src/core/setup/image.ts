import type { Build } from '../config/registry.js';
import { releaseIn } from '../releases/version.js';

export interface Image {
  readonly reference: string;
  /** Its name says that it is a kube-scheduler. */
  readonly isScheduler: boolean;
  readonly build: Build;
  readonly release?: string;
}

/** Kubernetes' own registries, their well-known mirrors, and the distributions that rebuild it unchanged. */
const STOCK_REPOSITORY =
  /(^|\/)(registry\.k8s\.io|k8s\.gcr\.io|google[_-]containers|eks-distro\/kubernetes|oss\/kubernetes|k8s\.m\.daocloud\.io|siderolabs)\/kube-scheduler(-(amd64|arm64|arm|ppc64le|s390x))?$|(^|\/)rancher\/hardened-kubernetes$/;

export function readImage(reference: string): Image {
  const [, repository = '', tag] = /^(.*?)(?::([\w.-]+))?(?:@.*)?$/s.exec(reference) ?? [];
  if (/(^|\/)scheduler-plugins\/kube-scheduler$/.test(repository)) {
    const minor = /^v0\.([1-9]\d)\./.exec(tag ?? '')?.[1];
    return { reference, isScheduler: true, build: 'scheduler-plugins', release: minor && `1.${minor}` };
  }
  const isScheduler = /(^|\/)kube-scheduler(-(amd64|arm64|arm|ppc64le|s390x))?$/.test(repository);
  const stock = STOCK_REPOSITORY.test(repository);
  // Another product's own v1.2.0 is not Kubernetes 1.2.
  const versioned = stock || ((isScheduler || repository.endsWith('hyperkube')) && /^v?1\.[1-9]\d\./.test(tag ?? ''));
  return {
    reference,
    isScheduler,
    build: stock ? 'stock' : 'unknown',
    release: versioned ? releaseIn(tag) : undefined,
  };
}
