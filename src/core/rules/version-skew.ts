import { symptom } from '../diagnosis/failure.js';
import { eachSetup, type Rule } from '../diagnosis/rule.js';
import { listed } from '../documents/suggest.js';
import { own, releaseNamed, type Release } from '../releases/release.js';

const informersOf = ({ data }: Release) => [
  ...new Set([
    ...data.informers,
    ...data.multiPoint.flatMap(({ name, gated }) => (gated ? [] : (own(data.pluginInformers, name) ?? []))),
  ]),
];

export const versionSkew = {
  name: 'version-skew',
  summary: "The scheduler's release does not fit the cluster's",
  about:
    "A scheduler must not be newer than the API server, and may be one minor release older. A newer one lists resources that the cluster's built-in role, or its API, lacks; an older one asks for API versions that are gone. If a single informer fails, the scheduler binds no pod.",
  traits: { endsWithUpgrade: true },
  check: eachSetup(function* ({ launch }, { clusterRelease: cluster, learnt }) {
    const image = launch.image?.release === undefined ? undefined : releaseNamed(launch.image.release, learnt);
    if (!image || launch.bare || !launch.pod) return;
    if (!cluster || [0, 1].includes(cluster.minor - image.minor)) return;
    const added = informersOf(image).filter((resource) => !informersOf(cluster).includes(resource));
    const risk =
      image.minor < cluster.minor
        ? 'it may ask for API versions that are no longer served'
        : `the cluster's built-in role system:kube-scheduler may lack what it needs${added.length ? `: it also lists ${listed(added)}` : ''}`;
    yield {
      code: image.minor < cluster.minor ? 'older' : 'newer',
      args: { image: image.name, cluster: cluster.name },
      predicts: symptom('not-served'),
      severity: 'warning',
      at: launch.pod.container.get('image'),
      message: `The image is kube-scheduler ${image.name}, ${image.minor < cluster.minor ? 'older' : 'newer'} than the cluster's ${cluster.name}, so ${risk}.`,
      remedy: `Use an image of ${cluster.name}.`,
    };
  }),
  signals: {
    'not-served': ({ subject }) => ({
      message: `The API server does not serve ${subject || 'what is asked for'}. This is no matter of permissions. Likely the program is built for another Kubernetes release than the cluster's; for a custom resource, its CRD is not installed.`,
      remedy: "Run a build for the cluster's minor release, or install the CRD.",
    }),
  },
} satisfies Rule;
