// What the certificates, the key and the token file of a kubeconfig hold.
import type { Certificate } from '../../config/certificates.js';
import type { Field } from '../../documents/field.js';
import { bytes } from '../../documents/shape.js';
import { decodeText } from '../../documents/text.js';
import type { FileKind } from '../files.js';
import { dataOrPath, type CurrentEntries } from './entries.js';
import { lookUpNamed, tokenFileOf } from './named-files.js';
import { exitOf, problemOf, type KubeconfigProblem } from './problem.js';
import { holdsKeyMaterial, isStandIn, notRedacted } from './stand-ins.js';

const SOON_MS = 30 * 24 * 3600_000;
const PEM_CERTIFICATE = /^-----BEGIN CERTIFICATE-----[^-]*^-----END CERTIFICATE-----/gm;

interface Material {
  readonly at: Field;
  readonly text: string;
  readonly isFile: boolean;
  /** `doubtful`: it may be damaged, or may stand for what was left out of the copy. */
  readonly state: 'whole' | 'left-out' | 'doubtful';
}

export interface JudgedContents {
  readonly certificate?: Certificate;
  readonly problems: readonly KubeconfigProblem[];
  /** The settings whose values were left out of the copy. */
  readonly leftOut: readonly Field[];
}

/** Nothing, for a file that is not in the input. */
function materialOf(at: Field | undefined, kind: FileKind, entries: CurrentEntries): Material | undefined {
  if (!at) return undefined;
  const isFile = !String(at.key).endsWith('-data');
  const file = isFile ? lookUpNamed(at, kind, entries) : undefined;
  if (isFile && file?.state !== 'found') return undefined;
  const found = file?.state === 'found' ? file.source : undefined;
  const text = found?.text ?? decodeText(bytes.decode(at, []) ?? new Uint8Array());
  const written = found ? (found.host?.field.text ?? '') : (at.text ?? at.texts.join());
  const isWhole = holdsKeyMaterial(text) || holdsKeyMaterial(written);
  return { at, text, isFile, state: isWhole ? 'whole' : [text, written].some(isStandIn) ? 'left-out' : 'doubtful' };
}

const certificatesIn = ({ text }: Material, { certificates }: CurrentEntries): (Certificate | undefined)[] =>
  (text.match(PEM_CERTIFICATE) ?? []).map((pem) => certificates.read(pem));

function refused(code: string, { at, isFile, state }: Material, fault: string, remedy: string): KubeconfigProblem[] {
  const key = String(at.key);
  const assumes = state === 'whole' ? [] : [notRedacted(isFile ? `the file of ${key}` : key)];
  const message = `has a ${key} ${isFile ? 'whose file' : 'that'} ${fault}`;
  return state === 'left-out' ? [] : [exitOf(code, at, message, remedy, { assumes, values: [] })];
}

function noCertificate(material: Material): KubeconfigProblem[] {
  const remedy = material.isFile ? 'Name a PEM file.' : 'Give the base64 of a whole PEM file, encoded once.';
  return refused('not-a-certificate', material, 'holds no PEM certificate', remedy);
}

function judgeValidity({ validFrom, validTo }: Certificate, at: Field, now: Date): KubeconfigProblem[] {
  const day = (date: Date) => date.toISOString().slice(0, 10);
  const left = validTo.getTime() - now.getTime();
  const renew = 'Renew it (with kubeadm: kubeadm certs renew scheduler.conf), then restart the scheduler.';
  const report = (code: string, fault: string, remedy: string, more: Partial<KubeconfigProblem>) => [
    problemOf(code, at, `has a client certificate that ${fault}`, remedy, { values: [], ...more }),
  ];
  const signal = 'unauthorized';
  if (left < 0)
    return report('expired', `expired on ${day(validTo)}, so the API server answers Unauthorized`, renew, { signal });
  const severity = 'warning';
  if (validFrom > now)
    return report('not-yet-valid', `is not valid until ${day(validFrom)}`, 'Check the clocks.', { severity, signal });
  return left < SOON_MS ? report('expires-soon', `expires on ${day(validTo)}`, renew, { severity }) : [];
}

function judgePair(certificate: Material, key: Material | undefined, entries: CurrentEntries): KubeconfigProblem[] {
  if (!certificatesIn(certificate, entries)[0]) return noCertificate(certificate);
  if (!key || entries.certificates.isKeyOf(certificate.text, key.text)) return [];
  const remedy = 'Give the key that the certificate was issued for, as PEM without a passphrase.';
  return refused('key-mismatch', key, 'is not the key of the client certificate', remedy);
}

/** client-go loads a certificate and a key that are both files anew for each handshake, and not at start. */
const atHandshake = (problem: KubeconfigProblem): KubeconfigProblem => ({
  ...problem,
  exits: false,
  message: `${problem.message}, so every connection to the API server fails`,
});

function missingKey(at: Field): KubeconfigProblem {
  const remedy = 'Set client-key-data or client-key.';
  const assumes = [{ ...notRedacted(''), assumed: 'the key was not just left out of this copy' }];
  return exitOf('no-key', at, 'has a client certificate but no key', remedy, { assumes });
}

export function judgeContents(entries: CurrentEntries): JudgedContents {
  const { cluster, user, usesTls, now } = entries;
  const [certificateAt, keyAt] = ['client-certificate', 'client-key'].map((key) => dataOrPath(user, key));
  const authority = materialOf(dataOrPath(cluster, 'certificate-authority'), 'certificate', entries);
  const own = materialOf(certificateAt, 'certificate', entries);
  const key = certificateAt && materialOf(keyAt, 'other', entries);
  const token = materialOf(tokenFileOf(entries), 'other', entries);
  const [certificate] = own ? certificatesIn(own, entries) : [];

  const problems = certificateAt && !keyAt ? [missingKey(certificateAt)] : [];
  if (!usesTls) return { certificate, problems, leftOut: [] };
  // An empty file leaves the system's authorities in force.
  if (authority?.text && !certificatesIn(authority, entries).some(Boolean)) problems.push(...noCertificate(authority));
  const ofPair = own && keyAt ? judgePair(own, key, entries) : [];
  problems.push(...(own?.isFile && keyAt?.key === 'client-key' ? ofPair.map(atHandshake) : ofPair));
  if (token?.text === '') problems.push(...refused('empty-token', token, 'is empty', 'Put the token there.'));
  if (own && certificate) problems.push(...judgeValidity(certificate, own.at, now));
  const leftOut = [authority, own, key].flatMap((each) => (each?.state === 'left-out' ? each.at : []));
  return { certificate, problems, leftOut };
}
