import posix from 'path-browserify';
import { eachSetup, errorIf, fixOf, type Rule } from '../diagnosis/rule.js';
import { Field } from '../documents/field.js';
import { rewriteArgument } from '../setup/argv.js';
import { isWellKnownKubeconfig } from '../setup/connection.js';
import { hasMisplacedKubeconfig } from '../setup/setup.js';

export const kubeconfigPath: Rule = {
  name: 'kubeconfig-path',
  summary: 'The kubeconfig path is relative, or not where this distribution keeps it',
  about:
    "A relative path resolves against the process's working directory, not against the config file. A path copied from another distribution or data directory does not exist, or holds another cluster's credentials. A path that may be the user's own file is a warning.",
  accountsFor: ['file'],
  check: eachSetup(function* (setup) {
    const { launch, expectedKubeconfig, connection } = setup;
    if (!connection.kubeconfig || !hasMisplacedKubeconfig(setup)) return;
    const { path, at, lookup, provided } = connection.kubeconfig;
    const expected = expectedKubeconfig === path ? undefined : expectedKubeconfig;
    const relative = !path.startsWith('/');
    const resolves = Boolean(provided) || lookup?.state === 'found';
    const absent = lookup?.state === 'absent' && !lookup.doubtful;
    const lookalike =
      relative || isWellKnownKubeconfig(path) || posix.basename(path) === posix.basename(expected ?? '');
    const certain = !launch.bare && !resolves && (absent || (launch.ownKubeconfig !== undefined && lookalike));
    const summary = `Use ${expected ?? 'an absolute path'}`;
    const [word] = setup.flags.get('kubeconfig')?.words.slice(-1) ?? [];
    const edits =
      at instanceof Field && at.key === 'kubeconfig'
        ? [{ op: 'set', at, value: expected } as const]
        : word && rewriteArgument(word, path, expected ?? '');
    yield {
      severity: errorIf(certain),
      at,
      message: relative
        ? `The kubeconfig path ${path} is relative, so it resolves against ${launch.workingDirectory ?? `whatever directory ${launch.title} starts in`}, and not against the config file.`
        : `The kubeconfig is given as ${path}, but ${launch.title} keeps it at ${expected ?? ''}${lookup?.state === 'absent' ? `; ${lookup.why}` : ''}.`,
      remedy: `${summary}${certain || relative ? '' : ', unless that file is your own.'}`,
      chain: connection.chain,
      fix: certain && expected ? fixOf(summary, edits) : undefined,
    };
  }),
};
