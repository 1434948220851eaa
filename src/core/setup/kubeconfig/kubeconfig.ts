import type { Certificate } from '../../config/certificates.js';
import { Field } from '../../documents/field.js';
import { firstRoot, parse } from '../../documents/parse.js';
import { hasPlaceholder, isTemplateProblem } from '../../documents/placeholders.js';
import { lineAndColumn, lineText, type Source } from '../../documents/source.js';
import { didYouMean } from '../../documents/suggest.js';
import { textOfBase64 } from '../../documents/text.js';
import { ANONYMOUS } from '../../rbac/request.js';
import { isCertainError } from '../../statement.js';
import { judgeContents } from './contents.js';
import { decodeKubeconfig, nameOfEntry } from './decode.js';
import { dataOrPath, hasPodToken, type CurrentEntries, type KubeconfigContext } from './entries.js';
import { namedFiles } from './named-files.js';
import { judgePlugins } from './plugins.js';
import { exitOf, problemOf, type KubeconfigProblem } from './problem.js';
import { isUnknownUrl, judgeSettings } from './settings.js';
import { isRedacted, isStandIn } from './stand-ins.js';

/** What a kubeconfig shows. It never holds a token or a key. */
export interface Credentials {
  /** `in-cluster`: the pod's token is used. `opaque`: only the server can tell whose they are. */
  readonly kind: 'client-certificate' | 'token' | 'anonymous' | 'in-cluster' | 'opaque' | 'unusable';
  readonly user?: string;
  readonly groups?: readonly string[];
  /** The name of the user entry, which by custom is the user's name. */
  readonly entryName?: string;
  readonly server?: Field;
  readonly at: Field;
  readonly problems: readonly KubeconfigProblem[];
  /** The files that are opened with it, by their absolute paths. */
  readonly files?: ReadonlyMap<string, Field>;
  /** The settings whose values were left out of the copy, or its root if it cannot be read for that reason. */
  readonly leftOut?: readonly Field[];
}

const POD_TOKEN = /^(\/var)?\/run\/secrets\/kubernetes\.io\/serviceaccount\/token$/;

function subjectOfToken(token: string): string | undefined {
  try {
    const claims: unknown = JSON.parse(textOfBase64(token.split('.')[1] ?? ''));
    const subject = Field.of(claims, 'token', 'generated').get('sub').text;
    return subject?.startsWith('system:serviceaccount:') ? subject : undefined;
  } catch {
    return undefined;
  }
}

type CredentialHolder = Pick<Credentials, 'kind' | 'user' | 'groups' | 'at'>;

function ownHolder(user: Field, certificate: Certificate | undefined): CredentialHolder | undefined {
  const certificateAt = dataOrPath(user, 'client-certificate');
  if (certificateAt) {
    const kind = certificate ? 'client-certificate' : 'opaque';
    return { kind, user: certificate?.commonName, groups: certificate?.organisations, at: certificateAt };
  }
  const at = ['token', 'tokenFile', 'exec', 'auth-provider', 'username']
    .map((key) => user.get(key))
    .find(({ value }) => value);
  if (!at) return undefined;
  if (at.key === 'tokenFile' && POD_TOKEN.test(at.text ?? '')) return { kind: 'in-cluster', at };
  const subject = at.key === 'token' ? subjectOfToken(at.text ?? '') : undefined;
  return { kind: subject ? 'token' : 'opaque', user: subject, at };
}

/** Whose credentials a user entry has, if it has any. */
function holderOf(user: Field, certificate: Certificate | undefined): CredentialHolder | undefined {
  const [holder, at] = [ownHolder(user, certificate), user.get('as')];
  return holder && at.nonEmpty ? { kind: 'token', user: at.nonEmpty, groups: user.get('as-groups').texts, at } : holder;
}

/** Whether the file, the key of a Secret that holds it, or a line that YAML cannot read stands for what was left out. */
function isLeftOut(source: Source, root: Field): boolean {
  const [broken] = parse(source).problems;
  if (source.host?.base64 && isStandIn(source.host.field.text ?? '') && !root.entries.length) return true;
  if (!broken) return isRedacted(root.text);
  return isTemplateProblem(broken) || isRedacted(lineText(source, lineAndColumn(source, broken.at.start).line));
}

const namesIn = (root: Field, list: string) => root.get(list).items.map(nameOfEntry).filter(Boolean);

/** An entry without a name has the empty one, which a reference that is not set leads to. */
const entryOf = (root: Field, kind: string, name: Field): Field | undefined =>
  root
    .get(`${kind}s`)
    .items.find((entry) => nameOfEntry(entry) === (name.text ?? ''))
    ?.get(kind);

/** Whether a reference of the current context leads nowhere, and may do so only because names were redacted. */
function hasRedactedReference(root: Field): boolean {
  const current = root.get('current-context');
  const chosen = entryOf(root, 'context', current);
  const references: Record<string, Field> = chosen
    ? { cluster: chosen.get('cluster'), user: chosen.get('user') }
    : { context: current };
  return Object.entries(references).some(
    ([kind, at]) => at.nonEmpty && !entryOf(root, kind, at) && [at.text, ...namesIn(root, `${kind}s`)].some(isRedacted),
  );
}

function noServer(root: Field, chosen: Field | undefined, cluster: Field | undefined): KubeconfigProblem {
  const more = { signal: 'no-configuration' } as const;
  if (!root.exists) {
    const remedy = 'Put the real kubeconfig there. A FileOrCreate mount of a missing file leaves an empty one.';
    return exitOf('empty', root, 'is empty', remedy, more);
  }
  if (chosen) {
    const [at, remedy] = [cluster?.get('server'), 'Give the context a cluster that has a server.'];
    return exitOf('no-server', at ?? chosen.get('cluster'), 'names no server for its current context', remedy, more);
  }
  const names = namesIn(root, 'contexts');
  const remedy = `Set current-context${names.length ? ` to ${names.join(' or ')}` : ''}.`;
  return exitOf('no-context', root.get('current-context'), 'has no current-context', remedy, more);
}

function noUser(root: Field, at: Field, name: string): KubeconfigProblem {
  const message = `has no user${name ? ` ${JSON.stringify(name)}` : ''} for its current context, so requests carry no credentials and are refused as ${ANONYMOUS} or Unauthorized`;
  const remedy = `Add the user with the scheduler's client certificate and key.${didYouMean(name, namesIn(root, 'users'))}`;
  return problemOf('no-user', at, message, remedy, { signal: 'unauthorized' });
}

function followContext(root: Field, context: KubeconfigContext): Credentials {
  const current = root.get('current-context');
  const chosen = entryOf(root, 'context', current);
  if (current.nonEmpty && !chosen) {
    const fault = `has no context ${JSON.stringify(current.nonEmpty)}`;
    const remedy = `Set current-context to one of its contexts.${didYouMean(current.nonEmpty, namesIn(root, 'contexts'))}`;
    return { kind: 'unusable', at: root, problems: [exitOf('unknown-context', current, fault, remedy)] };
  }
  const nothing = current.with(undefined);
  const [cluster, user] = ['cluster', 'user'].map((kind) => entryOf(root, kind, (chosen ?? nothing).get(kind)));
  const server = cluster?.get('server');
  const url = context.master ?? server?.nonEmpty;
  // client-go falls back to a pod's token when it finds no cluster, but not when it finds one without a server.
  if (url === undefined)
    return !cluster && hasPodToken(context.launch)
      ? { kind: 'in-cluster', at: root, problems: [] }
      : { kind: 'unusable', at: root, problems: [noServer(root, chosen, cluster)] };

  const usesTls = /^https:\/\//i.test(url) || (!/^http:/i.test(url) && isUnknownUrl(url));
  const entries: CurrentEntries = { ...context, cluster: cluster ?? nothing, user: user ?? nothing, usesTls };
  const { files, problems: ofFiles } = namedFiles(entries);
  const { certificate, leftOut, problems: ofContents } = judgeContents(entries);
  const problems = [...judgeSettings(entries), ...judgePlugins(entries), ...ofFiles, ...ofContents];
  const entryName = chosen?.get('user').text ?? '';
  const read = { server, problems, files, leftOut };
  // An empty user is what remains of one whose credentials were left out of the copy.
  if (user || server?.text?.startsWith('http:'))
    return { ...read, entryName, ...((user && holderOf(user, certificate)) ?? { kind: 'opaque', at: user ?? root }) };
  const at = chosen?.get('user') ?? current;
  return { ...read, kind: 'anonymous', user: ANONYMOUS, at, problems: [...problems, noUser(root, at, entryName)] };
}

/** Reads a kubeconfig and follows its current context, as client-go does. Nothing that it names is run. */
export function readKubeconfig(source: Source, context: KubeconfigContext): Credentials {
  const root = firstRoot(source);
  const unreadable: Credentials = { kind: 'opaque', at: root, problems: [], leftOut: [root] };
  if (isLeftOut(source, root)) return unreadable;
  const [broken] = parse(source).problems;
  if (broken && !root.exists) {
    const fault = `cannot be read (${broken.cause})`;
    const problem = exitOf('unreadable', broken.at, fault, broken.remedy, { signal: 'config-refused' });
    return { kind: 'unusable', at: root, problems: [problem] };
  }
  const { problems, isPartial } = decodeKubeconfig(root);
  const isRefused = problems.some((problem) => isCertainError(problem) && !problem.values?.some(hasPlaceholder));
  if (problems.length) return { kind: isRefused ? 'unusable' : 'opaque', at: root, problems };
  return isPartial || hasRedactedReference(root) ? unreadable : followContext(root, context);
}
