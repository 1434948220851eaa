// The files that a kubeconfig names. The rule file-not-found says which of them are missing.
import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { hasPlaceholder } from '../../documents/placeholders.js';
import { isCertainlyAbsent, type FileKind, type Lookup } from '../files.js';
import { dataOrPath, firstSet, hasPodToken, type CurrentEntries } from './entries.js';
import { exitOf, type KubeconfigProblem } from './problem.js';
import { holdsKeyMaterial, isRedacted } from './stand-ins.js';

const IN_EVERY_IMAGE = /^\/(dev\/|etc\/ssl\/certs\/ca-certificates\.crt$)/;
const OF_POD_TOKEN = /^(\/var)?\/run\/secrets\/kubernetes\.io\/serviceaccount\//;
/** Where admission webhooks mount credentials, which a manifest does not show. */
const INJECTED = /^((\/var)?\/run|\/vault)\/secrets\//;
/** People also paste a key or a token in the place of its path, and that must not be quoted. */
const LIKE_A_SECRET = /\s|(?=[a-z]{0,15}\d)[a-z\d]{16}|[a-z\d]{30}|[\da-f]{8}-[\da-f]{4}-/i;

/** A relative path starts from the kubeconfig's folder. Nothing, for a file that the input cannot show. */
function pathNamedBy({ text = '' }: Field, { path, launch }: CurrentEntries): string | undefined {
  if (!text.startsWith('/') && hasPlaceholder(text)) return undefined;
  const named = posix.resolve(posix.dirname(path), text);
  const isSupplied = OF_POD_TOKEN.test(named) ? hasPodToken(launch) : launch.account && INJECTED.test(named);
  return isSupplied || IN_EVERY_IMAGE.test(named) || isRedacted(text) ? undefined : named;
}

export function lookUpNamed(at: Field, kind: FileKind, entries: CurrentEntries): Lookup | undefined {
  const path = pathNamedBy(at, entries);
  return path === undefined ? undefined : entries.launch.files(path, kind);
}

/** The setting of the token file that is read at start. Beside a token, it is only tried later. */
export const tokenFileOf = ({ user, usesTls }: CurrentEntries): Field | undefined =>
  usesTls && !firstSet(user, 'token') ? firstSet(user, 'tokenFile') : undefined;

function opened(entries: CurrentEntries): Field[] {
  const { cluster, user } = entries;
  const certificate = dataOrPath(user, 'client-certificate');
  // A file that is named beside data is reported as a conflict.
  return [
    dataOrPath(cluster, 'certificate-authority'),
    certificate,
    certificate && dataOrPath(user, 'client-key'),
    tokenFileOf(entries),
  ].flatMap((at) => (at && !String(at.key).endsWith('-data') ? at : []));
}

function contentAsPath(at: Field): KubeconfigProblem {
  const key = String(at.key);
  const remedy = `Correct the path, or mount the file. ${key === 'tokenFile' ? 'A token itself goes into token.' : `The base64 of a file goes into ${key}-data.`}`;
  const fault = `has a ${key} that is the path of no file which the scheduler sees`;
  return exitOf('no-such-file', at, fault, remedy, { values: [], signal: 'file-missing' });
}

/** The files that are opened at start, by their absolute paths, and the problems of those that cannot be shown. */
export function namedFiles(entries: CurrentEntries): { files: Map<string, Field>; problems: KubeconfigProblem[] } {
  const files = new Map<string, Field>();
  const problems: KubeconfigProblem[] = [];
  for (const at of opened(entries)) {
    const [text = '', path] = [at.text, pathNamedBy(at, entries)];
    if (holdsKeyMaterial(text)) problems.push(contentAsPath(at));
    else if (path !== undefined && !LIKE_A_SECRET.test(text)) files.set(path, at);
    else if (isCertainlyAbsent(lookUpNamed(at, 'other', entries))) problems.push(contentAsPath(at));
  }
  return { files, problems };
}
