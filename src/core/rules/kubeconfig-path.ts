import posix from 'path-browserify';
import { symptom } from '../diagnosis/failure.js';
import { eachSetup, fixOf, type Rule } from '../diagnosis/rule.js';
import { Field } from '../documents/field.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { rewriteArgument } from '../setup/argv.js';
import type { KubeconfigUse } from '../setup/connection.js';
import { isCertainlyAbsent } from '../setup/files.js';
import type { SchedulerSetup } from '../setup/setup.js';
import type { Assumption } from '../statement.js';
import { fileNotFound } from './file-not-found.js';

/** Whether the kubeconfig's path is relative, or is not found and differs from the one that the setup points to. */
function isMisplaced(
  { path, lookup, provided }: KubeconfigUse,
  { expectedKubeconfig, launch }: SchedulerSetup,
): boolean {
  if (hasPlaceholder(path)) return false;
  if (!path.startsWith('/')) return true;
  if (provided || lookup?.state === 'found' || [undefined, path].includes(expectedKubeconfig)) return false;
  return launch.ownKubeconfig !== undefined || isCertainlyAbsent(lookup);
}

/** A path that is not seen to be absent may be the user's own file, unless it is evidently a slip for the distribution's. */
function assumptionsOf(
  { path, lookup, wellKnown }: KubeconfigUse,
  { expectedKubeconfig, launch }: SchedulerSetup,
): Assumption[] {
  const lookalike =
    !path.startsWith('/') || wellKnown === true || posix.basename(path) === posix.basename(expectedKubeconfig ?? '');
  if (!launch.bare && (isCertainlyAbsent(lookup) || (launch.ownKubeconfig !== undefined && lookalike))) return [];
  return [
    {
      kind: 'node',
      assumed: `${path} is no file of your own`,
      settle: 'add that file to the input, or give --host-root',
    },
  ];
}

export const kubeconfigPath = {
  name: 'kubeconfig-path',
  summary: 'The kubeconfig path is relative, or not where this distribution keeps it',
  about:
    "A relative path resolves against the process's working directory, not against the config file. A path copied from another distribution or data directory does not exist, or holds another cluster's credentials. A path that may be the user's own file is a warning.",
  supersedes: [fileNotFound],
  check: eachSetup(function* (setup) {
    const { launch, expectedKubeconfig, connection } = setup;
    if (!connection.kubeconfig || !isMisplaced(connection.kubeconfig, setup)) return;
    const { path, at, lookup, provided } = connection.kubeconfig;
    const expected = expectedKubeconfig === path ? undefined : expectedKubeconfig;
    const relative = !path.startsWith('/');
    const resolves = Boolean(provided) || lookup?.state === 'found';
    const summary = `Use ${expected ?? 'an absolute path'}`;
    const [word] = setup.flags.get('kubeconfig')?.words.slice(-1) ?? [];
    const edits =
      at instanceof Field && at.key === 'kubeconfig'
        ? [{ op: 'set', at, value: expected } as const]
        : word && rewriteArgument(word, path, expected ?? '');
    yield {
      code: relative ? 'relative' : 'elsewhere',
      args: { path },
      severity: resolves ? 'warning' : 'error',
      assumes: resolves ? [] : assumptionsOf(connection.kubeconfig, setup),
      predicts: resolves ? undefined : symptom('file-missing', posix.normalize(path)),
      at,
      message: relative
        ? `The kubeconfig path ${path} is relative, so it resolves against ${launch.workingDirectory ?? `whatever directory ${launch.title} starts in`}, and not against the config file.`
        : `The kubeconfig is given as ${path}, but ${launch.title} keeps it at ${expected ?? ''}${lookup?.state === 'absent' ? `; ${lookup.why}` : ''}.`,
      remedy: summary,
      chain: connection.chain,
      fix: !resolves && expected ? fixOf(summary, edits) : undefined,
    };
  }),
} satisfies Rule;
