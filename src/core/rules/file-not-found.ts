import posix from 'path-browserify';
import { anyOf, symptom, type Prediction } from '../diagnosis/failure.js';
import { eachSetup, fixOf, type Fault, type Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { sourceOf } from '../documents/locate.js';
import { serviceAccountOf } from '../rbac/request.js';
import { rewriteArgument } from '../setup/argv.js';
import { lookUp } from '../setup/connection.js';
import type { Absent } from '../setup/files.js';
import type { Amendment } from '../setup/launch.js';
import { filesReadAtStart } from '../setup/read-at-start.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { assuming, type Gap } from '../statement.js';
import { handEditLost } from './hand-edit-lost.js';

/** The path at which the container does see the config. */
function mountedElsewhere({ launch }: SchedulerSetup, path: string): string | undefined {
  const candidates = launch.mounts?.flatMap((mount) => [mount.path, posix.join(mount.path, posix.basename(path))]);
  return candidates?.find((candidate) => {
    const lookup = launch.files(candidate, 'config');
    return lookup.state === 'found' && /kubescheduler/i.test(lookup.source.text);
  });
}

/** What a scheduler logs when it finds no file at a path, or what stands there in its place. */
const cannotOpen = (path: string, { instead }: Absent): Prediction =>
  anyOf(
    symptom('file-missing', path),
    instead === 'a folder' && symptom('file-is-folder', path),
    instead === 'an empty file' && symptom('config-refused'),
  );

/** The mount that brings in the config: the node's file at that path, or the one ConfigMap key that nothing else reads. */
function missingMount({ launch }: SchedulerSetup, path: string, { node, setups }: Scope): Amendment | undefined {
  if (!path.startsWith('/')) return undefined;
  const { mount, mountKey } = launch.wiring ?? {};
  if (mount)
    return node.read(path, 'config', sourceOf(launch.at)).state === 'absent' ? undefined : mount(path, path, 'File');
  const namespace = serviceAccountOf(launch.account?.user ?? '')?.namespace;
  const [key, other] = setups.flatMap(({ launch: { bare }, configSource }) => {
    const field = bare ? configSource?.host?.field : undefined;
    const holder = field?.parent?.parent;
    const isInReach = (holder?.get('metadata', 'namespace').nonEmpty ?? namespace) === namespace;
    return field && holder?.get('kind').text === 'ConfigMap' && isInReach ? field : [];
  });
  const name = key?.parent?.parent?.get('metadata', 'name').text;
  return name && !other ? mountKey?.(name, String(key.key), path) : undefined;
}

function judgeConfig(setup: SchedulerSetup, scope: Scope): (Fault | Gap)[] {
  const { node } = scope;
  const { configLookup: lookup, launch } = setup;
  const flag = setup.flags.get('config');
  if (lookup?.state === 'unknown')
    return [
      { code: 'config', what: `the config of ${launch.name}, and so its identity and permissions`, why: lookup.why },
    ];
  if (!flag?.value || lookup?.state !== 'absent') return [];
  const elsewhere = mountedElsewhere(setup, flag.value);
  const onNode = launch.pod?.workload.staticPod && node.read(flag.value, 'config', sourceOf(flag.at));
  // A config that is mounted at another path, or lies at this one on the node, is the one that was meant.
  const isMeant = elsewhere !== undefined || (onNode?.state === 'found' && !onNode.assumes?.length);
  const word = flag.words.at(-1);
  const mount = lookup.isUnmounted && !elsewhere ? missingMount(setup, flag.value, scope) : undefined;
  return [
    {
      code: 'config',
      args: { path: flag.value },
      severity: 'error',
      at: flag.at,
      message: `The scheduler cannot read its config ${flag.value}: ${lookup.why}.`,
      remedy: elsewhere ? `The config is mounted at ${elsewhere}: pass that path.` : lookup.remedy,
      assumes: isMeant ? [] : lookup.assumes,
      chain: lookup.at && [{ at: lookup.at, text: lookup.why }],
      fix:
        elsewhere && word
          ? fixOf(`Pass --config=${elsewhere}`, rewriteArgument(word, flag.value, elsewhere))
          : mount && fixOf(mount.summary, mount.edits),
      predicts: cannotOpen(flag.value, lookup),
    },
  ];
}

export const fileNotFound = {
  name: 'file-not-found',
  summary: 'A config, kubeconfig or certificate is not where the scheduler looks',
  about:
    'The path is followed through the mounts to a ConfigMap, a Secret or the node. A file that a custom image may hold is a warning. Credentials that are absent from `--host-root` are listed as not checked, since people leave them out.',
  supersedes: [handEditLost],
  check: eachSetup(function* (setup, scope, isExplained) {
    yield* judgeConfig(setup, scope);
    if (setup.launch.bare) return;
    const { kubeconfig } = setup.connection;
    for (const [path, at] of filesReadAtStart(setup)) {
      if (kubeconfig?.provided && path === kubeconfig.path) continue;
      const lookup = lookUp(setup.launch, path, 'kubeconfig');
      if (lookup?.state !== 'absent' || isExplained({ kind: 'file-missing', subject: path })) continue;
      if (lookup.nodePath && path === setup.expectedKubeconfig && !kubeconfig?.lookup) continue;
      if (assuming(lookup, 'node').length && lookup.nodePath && !lookup.instead) {
        yield { code: 'node-file', what: path, why: lookup.why };
        continue;
      }
      const message = `The scheduler needs ${path} at start, but ${lookup.why}.`;
      yield {
        code: 'credentials',
        args: { path },
        severity: 'error',
        at,
        message,
        remedy: lookup.remedy,
        assumes: lookup.assumes,
        predicts: cannotOpen(path, lookup),
      };
    }
  }),
  signals: {
    'file-missing': ({ subject }) => ({
      message: `The program exited because it could not read ${subject}: no such file or directory.`,
      remedy: subject.startsWith('/')
        ? 'Put the file at exactly that path. In a pod, mount it there: a file on the node is not in the container by itself.'
        : 'Use an absolute path: a relative one starts from the working directory, and not from the config file.',
    }),
    'file-is-folder': ({ subject }) => ({
      message: `The program exited because ${subject} is a folder, and not a file. Either a volume is mounted at the file's own path without subPath, or a hostPath mount made a folder where the node had no file.`,
      remedy:
        'Mount the one key with subPath, or name the file inside the folder. On a node, remove the folder and put the file there.',
    }),
    'file-forbidden': ({ subject }) => ({
      message: `The program exited because it may not read ${subject}: permission denied. The path is right, but the process's user is not allowed to open it.`,
      remedy:
        "Make the file's owner and mode, and those of its folders, fit the process's user: runAsUser or fsGroup in a pod, User= in a unit. If they fit, look at its SELinux label.",
    }),
  },
} satisfies Rule;
