import posix from 'path-browserify';
import { eachSetup, errorIf, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { sourceOf, type Place } from '../documents/locate.js';
import { rewriteArgument } from '../setup/argv.js';
import { lookUp } from '../setup/connection.js';
import { configRootOf, hasMisplacedKubeconfig, type SchedulerSetup } from '../setup/setup.js';

const FILE_FLAGS = [
  'authentication-kubeconfig',
  'authorization-kubeconfig',
  'tls-cert-file',
  'tls-private-key-file',
  'client-ca-file',
  'requestheader-client-ca-file',
];

/** The path at which the container does see the config. */
function mountedElsewhere({ launch }: SchedulerSetup, path: string): string | undefined {
  const candidates = launch.mounts?.flatMap((mount) => [mount.path, posix.join(mount.path, posix.basename(path))]);
  return candidates?.find((candidate) => {
    const lookup = launch.files(candidate, 'config');
    return lookup.state === 'found' && /kubescheduler/i.test(lookup.source.text);
  });
}

function judgeConfig(setup: SchedulerSetup, { node, skip }: Scope): Fault[] {
  const { configLookup: lookup, launch } = setup;
  const flag = setup.flags.get('config');
  if (lookup?.state === 'unknown')
    skip({ what: `the config of ${launch.name}, and so its identity and permissions`, why: lookup.why });
  if (!flag?.value || lookup?.state !== 'absent') return [];
  const elsewhere = mountedElsewhere(setup, flag.value);
  const onlyOnNode =
    launch.pod?.workload.isStatic === true && node.read(flag.value, 'config', sourceOf(flag.at)).state === 'found';
  const certain = !lookup.doubtful || elsewhere !== undefined || onlyOnNode;
  const word = flag.words.at(-1);
  return [
    {
      severity: errorIf(certain),
      at: flag.at,
      message: `The scheduler ${certain ? 'cannot' : 'may not be able to'} read its config ${flag.value}: ${lookup.why}.`,
      remedy: elsewhere ? `The config is mounted at ${elsewhere}: pass that path.` : lookup.remedy,
      chain: lookup.at && [{ at: lookup.at, text: lookup.why }],
      fix:
        elsewhere && word
          ? fixOf(`Pass --config=${elsewhere}`, rewriteArgument(word, flag.value, elsewhere))
          : undefined,
    },
  ];
}

function otherFiles(setup: SchedulerSetup): Map<string, Place> {
  const { kubeconfig } = setup.connection;
  const flags = FILE_FLAGS.flatMap((name) => setup.flags.get(name) ?? []).filter(
    ({ byDistribution, unresolved }) => !byDistribution && !unresolved,
  );
  const extenders = (configRootOf(setup)?.get('extenders').items ?? []).flatMap((extender) =>
    ['certFile', 'keyFile', 'caFile'].map((key) => extender.get('tlsConfig', key)),
  );
  const files = new Map<string, Place>([
    ...flags.map(({ value = '', at }) => [value, at] as const),
    ...extenders.map((at) => [at.text ?? '', at] as const),
  ]);
  if (kubeconfig) files.set(kubeconfig.path, kubeconfig.at);
  if (kubeconfig && (kubeconfig.provided ?? hasMisplacedKubeconfig(setup))) files.delete(kubeconfig.path);
  files.delete('');
  return files;
}

export const fileNotFound: Rule = {
  name: 'file-not-found',
  summary: 'A config, kubeconfig or certificate is not where the scheduler looks',
  about:
    'The path is followed through the mounts to a ConfigMap, a Secret or the node. A file that a custom image may hold is a warning. Credentials that are absent from `--host-root` are listed as not checked, since people leave them out.',
  check: eachSetup(function* (setup, context) {
    yield* judgeConfig(setup, context);
    for (const [path, at] of otherFiles(setup)) {
      const lookup = lookUp(setup.launch, path, 'kubeconfig');
      if (
        lookup?.state !== 'absent' ||
        setup.launch.bare ||
        (lookup.nodePath && path === setup.expectedKubeconfig && !setup.connection.kubeconfig?.lookup)
      )
        continue;
      if (lookup.doubtful && lookup.nodePath && !lookup.created) context.skip({ what: path, why: lookup.why });
      else
        yield {
          severity: errorIf(!lookup.doubtful),
          at,
          message: `The scheduler needs ${path} at start, but ${lookup.why}.`,
          remedy: lookup.remedy,
        };
    }
  }),
  signals: {
    file: ({ subject }) => ({
      severity: 'error',
      message: `The program exited because it could not read ${subject}.`,
      remedy:
        'Use an absolute path, and in a pod mount the file at exactly that path: a file on the node is not in the container by itself.',
    }),
  },
};
