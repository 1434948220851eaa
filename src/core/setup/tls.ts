import { didYouMean } from '../documents/suggest.js';
import { SchedkitError } from '../errors.js';
import { own, type Release } from '../releases/release.js';

const INTERMEDIATE = ['AES128-GCM-SHA256', 'AES256-GCM-SHA384', 'CHACHA20-POLY1305'].flatMap((cipher) => [
  `ECDHE-ECDSA-${cipher}`,
  `ECDHE-RSA-${cipher}`,
]);
const OLD = [
  'ECDHE-ECDSA-AES128-SHA',
  'ECDHE-RSA-AES128-SHA',
  'ECDHE-ECDSA-AES256-SHA',
  'ECDHE-RSA-AES256-SHA',
  'AES128-GCM-SHA256',
  'AES256-GCM-SHA384',
  'AES128-SHA',
  'AES256-SHA',
];

/** Mozilla's server profiles, as far as Go has their ciphers. Those of TLS 1.3 cannot be chosen. */
const PROFILES = {
  old: { minVersion: 'VersionTLS10', cipherSuites: [...INTERMEDIATE, ...OLD] },
  intermediate: { minVersion: 'VersionTLS12', cipherSuites: INTERMEDIATE },
  modern: { minVersion: 'VersionTLS13', cipherSuites: [] },
};

export interface TlsOptions {
  readonly profile?: keyof typeof PROFILES;
  /** `VersionTLS12` or `1.2`. Beats the profile's. */
  readonly minVersion?: string;
  /** IANA or OpenSSL names. Beat the profile's. */
  readonly cipherSuites?: readonly string[];
}

function ianaName(name: string): string {
  const [, exchange = 'RSA', cipher = ''] = /^(?:(ECDHE-(?:RSA|ECDSA))-)?(.*)$/s.exec(name) ?? [];
  const spelt = cipher
    .replace(/^AES(\d+)-(?!GCM)/, 'AES$1-CBC-')
    .replace(/^AES(\d+)/, 'AES-$1')
    .replace(/^CHACHA20-POLY1305$/, '$&-SHA256')
    .replace(/^DES-CBC3/, '3DES-EDE-CBC')
    .replace(/^RC4/, 'RC4-128');
  return name.startsWith('TLS_') ? name : `TLS-${exchange}-WITH-${spelt}`.replaceAll('-', '_');
}

export function tlsFlags({ profile, ...given }: TlsOptions, { data }: Release): string[] {
  const defaults = profile === undefined ? undefined : own(PROFILES, profile.toLowerCase());
  if (profile !== undefined && !defaults)
    throw new SchedkitError('usage', `there is no TLS profile "${profile}"; use ${Object.keys(PROFILES).join(', ')}`);
  const [versions = [], ciphers = []] = [data.flagValues['tls-min-version'], data.flagValues['tls-cipher-suites']];
  const version = (given.minVersion ?? defaults?.minVersion)?.replace(/^(?:TLSv?)?1\.(\d)$/i, 'VersionTLS1$1');
  if (version !== undefined && !versions.includes(version))
    throw new SchedkitError('usage', `there is no TLS version "${version}"; use ${versions.join(', ')}`);
  const suites = (given.cipherSuites ?? defaults?.cipherSuites ?? []).map((name) => {
    if (ciphers.includes(ianaName(name))) return ianaName(name);
    throw new SchedkitError(
      'usage',
      `kube-scheduler has no cipher suite "${name}".${didYouMean(ianaName(name), ciphers)}`,
    );
  });
  return [
    ...(version ? [`--tls-min-version=${version}`] : []),
    ...(suites.length ? [`--tls-cipher-suites=${suites.join(',')}`] : []),
  ];
}
