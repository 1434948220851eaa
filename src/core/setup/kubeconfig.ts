import posix from 'path-browserify';
import type { Certificate, Certificates } from '../config/certificates.js';
import { Field, isMapping } from '../documents/field.js';
import type { Place } from '../documents/locate.js';
import { firstRoot, parse } from '../documents/parse.js';
import { isTemplateProblem } from '../documents/placeholders.js';
import { embeddedSource, type Source } from '../documents/source.js';
import { didYouMean } from '../documents/suggest.js';
import { textOfBase64 } from '../documents/text.js';
import type { SignalKind } from '../logs/events.js';
import { ANONYMOUS } from '../rbac/request.js';
import type { Severity } from '../statement.js';
import { isCertainlyAbsent, type FileView } from './files.js';
import type { Problem } from './launch.js';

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
  readonly problems: readonly Problem[];
}

export interface KubeconfigContext {
  /** The path at which the scheduler reads it. */
  readonly path: string;
  readonly files: FileView;
  /** `--master` supplies the server. */
  readonly hasServer: boolean;
  /** client-go falls back to a pod's token when a kubeconfig is empty. */
  readonly hasPodToken: boolean;
  readonly now: Date;
  readonly certificates: Certificates;
}

const POD_TOKEN = /^(\/var)?\/run\/secrets\/kubernetes\.io\/serviceaccount\/token$/;
const SOON_MS = 30 * 24 * 3600_000;

function subjectOfToken(token: string): string | undefined {
  try {
    const claims: unknown = JSON.parse(textOfBase64(token.split('.')[1] ?? ''));
    const subject = Field.of(claims, 'token', 'generated').get('sub').text;
    return subject?.startsWith('system:serviceaccount:') ? subject : undefined;
  } catch {
    return undefined;
  }
}

/** `fault` follows "The kubeconfig PATH". */
function problemOf(
  code: string,
  severity: Severity,
  at: Place,
  fault: string,
  remedy: string,
  signal?: SignalKind,
): Problem {
  return {
    code,
    args: {},
    severity,
    at,
    message: fault,
    remedy,
    signal,
    values: [at instanceof Field ? at.text : undefined],
  };
}

function judgeValidity({ validFrom, validTo }: Certificate, at: Field, now: Date): Problem[] {
  const day = (date: Date) => date.toISOString().slice(0, 10);
  const left = validTo.getTime() - now.getTime();
  const renew = 'Renew it (with kubeadm: kubeadm certs renew scheduler.conf), then restart the scheduler.';
  const report = (code: string, severity: Severity, fault: string, remedy: string, signal?: SignalKind) => [
    problemOf(code, severity, at, `has a client certificate that ${fault}`, remedy, signal),
  ];
  if (left < 0)
    return report(
      'expired',
      'error',
      `expired on ${day(validTo)}, so the API server answers Unauthorized`,
      renew,
      'unauthorized',
    );
  if (validFrom > now)
    return report(
      'not-yet-valid',
      'warning',
      `is not valid until ${day(validFrom)}`,
      'Check the clocks.',
      'unauthorized',
    );
  return left < SOON_MS ? report('expires-soon', 'warning', `expires on ${day(validTo)}`, renew) : [];
}

type UserEntry = Omit<Credentials, 'server'>;

function readCertificate(user: Field, at: Field, { path, files, now, certificates }: KubeconfigContext): UserEntry {
  const problems: Problem[] = [];
  if (!user.get('client-key-data').nonEmpty && !user.get('client-key').nonEmpty) {
    const message =
      'has a client certificate but no key; the scheduler exits at start unless the key was only left out of this copy';
    problems.push(problemOf('no-key', 'warning', at, message, 'Set client-key-data or client-key.', 'exited'));
  }
  const file =
    at.key === 'client-certificate'
      ? files(posix.resolve(posix.dirname(path), at.text ?? ''), 'certificate')
      : undefined;
  const foundText = file?.state === 'found' ? file.source.text : '';
  if (isCertainlyAbsent(file)) {
    const message = `names the certificate ${at.text ?? ''}, but ${file.why}; the scheduler exits at start`;
    return {
      kind: 'unusable',
      at,
      problems: [
        problemOf(
          'no-certificate',
          'error',
          at,
          message,
          `${file.remedy} Or embed it as client-certificate-data.`,
          'exited',
        ),
      ],
    };
  }
  // Text that is no certificate is most often a placeholder for one that was left out.
  const certificate = certificates.read(at.key === 'client-certificate' ? foundText : embeddedSource(at, true).text);
  if (!certificate) return { kind: 'opaque', at, problems };
  return {
    kind: 'client-certificate',
    user: certificate.commonName,
    groups: certificate.organisations,
    at,
    problems: [...problems, ...judgeValidity(certificate, at, now)],
  };
}

function readUser(user: Field, context: KubeconfigContext): UserEntry | undefined {
  const [certificate] = ['client-certificate-data', 'client-certificate']
    .map((key) => user.get(key))
    .filter((at) => at.nonEmpty);
  const [at] = ['token', 'tokenFile', 'exec', 'auth-provider', 'username']
    .map((key) => user.get(key))
    .filter(({ value }) => value);
  let reading = certificate && readCertificate(user, certificate, context);
  if (!reading && at) {
    const subject = at.key === 'token' ? subjectOfToken(at.text ?? '') : undefined;
    const kind = at.key === 'tokenFile' && POD_TOKEN.test(at.text ?? '') ? 'in-cluster' : subject ? 'token' : 'opaque';
    reading = { kind, user: subject, at, problems: [] };
  }
  const impersonated = user.get('as').nonEmpty;
  if (!reading || !impersonated || reading.kind === 'unusable') return reading;
  return { ...reading, kind: 'token', user: impersonated, groups: user.get('as-groups').texts, at: user.get('as') };
}

/** Follows a kubeconfig's current context, as client-go does. Nothing that it names is run. */
export function readKubeconfig(source: Source, context: KubeconfigContext): Credentials {
  const root = firstRoot(source);
  const worded = (credentials: Credentials): Credentials => ({
    ...credentials,
    problems: credentials.problems.map((problem) => ({
      ...problem,
      args: { path: context.path },
      message: `The kubeconfig ${context.path} ${problem.message}.`,
    })),
  });
  const unusable = (code: string, at: Place, fault: string, remedy: string, signal: SignalKind = 'exited') =>
    worded({
      kind: 'unusable',
      at: root,
      problems: [problemOf(code, 'error', at, `${fault}, so the scheduler exits at start`, remedy, signal)],
    });

  const [broken] = parse(source).problems;
  if (broken && isTemplateProblem(broken)) return { kind: 'opaque', at: root, problems: [] };
  if (broken && !root.exists)
    return unusable('unreadable', broken.at, `cannot be read (${broken.cause})`, broken.remedy);
  if ((root.exists && !isMapping(root.value)) || (root.get('kind').text ?? 'Config') !== 'Config') {
    return unusable(
      'not-a-kubeconfig',
      root.get('kind'),
      'is no kubeconfig',
      'Name a file of kind Config, with clusters, users and contexts.',
    );
  }
  const current = root.get('current-context');
  const names = (list: string) => root.get(list).items.flatMap((item) => item.get('name').text ?? []);
  const chosen = root
    .get('contexts')
    .named(current.text ?? '')
    ?.get('context');
  if (current.nonEmpty && !chosen) {
    const hint = didYouMean(current.nonEmpty, names('contexts'));
    return unusable(
      'unknown-context',
      current,
      `has no context ${JSON.stringify(current.nonEmpty)}`,
      `Set current-context to one of its contexts.${hint}`,
    );
  }
  const server = root
    .get('clusters')
    .named(chosen?.get('cluster').text ?? '')
    ?.get('cluster', 'server');
  if (!server?.nonEmpty && !context.hasServer) {
    if (context.hasPodToken) return { kind: 'in-cluster', at: root, problems: [] };
    if (!root.exists)
      return unusable(
        'empty',
        root,
        'is empty',
        'Put the real kubeconfig there. A FileOrCreate mount of a missing file leaves an empty one.',
        'no-configuration',
      );
    return chosen
      ? unusable(
          'no-server',
          server ?? chosen.get('cluster'),
          'names no server for its current context',
          'Give the context a cluster that has a server.',
          'no-configuration',
        )
      : unusable(
          'no-context',
          current,
          'has no current-context',
          `Set current-context${names('contexts').length ? ` to ${names('contexts').join(' or ')}` : ''}.`,
          'no-configuration',
        );
  }
  const entryName = chosen?.get('user').text ?? '';
  const user = root.get('users').named(entryName)?.get('user');
  const reading = user && readUser(user, context);
  if (reading) return worded({ ...reading, entryName, server });
  // An empty user is what remains of one whose credentials were left out of the copy.
  if (user || server?.text?.startsWith('http:'))
    return { kind: 'opaque', at: user ?? root, entryName, server, problems: [] };
  const at = chosen?.get('user') ?? current;
  const message = `has no user${entryName ? ` ${JSON.stringify(entryName)}` : ''} for its current context, so requests carry no credentials and are refused as ${ANONYMOUS} or Unauthorized`;
  const remedy = `Add the user with the scheduler's client certificate and key.${didYouMean(entryName, names('users'))}`;
  return worded({
    kind: 'anonymous',
    user: ANONYMOUS,
    at,
    server,
    problems: [problemOf('no-user', 'error', at, message, remedy, 'unauthorized')],
  });
}
