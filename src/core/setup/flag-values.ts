// What the binary demands of its flags' values once it has parsed them.
import { parseDuration } from '../documents/duration.js';
import { parseGoInteger } from '../documents/scalars.js';
import type { Features } from '../releases/features.js';
import { own } from '../releases/release.js';
import { minorOf } from '../releases/version.js';
import { listItems, pairKeys } from './flag-types.js';
import { parseBoolean, type Flags } from './flags.js';

interface FlagUse {
  readonly flags: Flags;
  readonly features: Features;
  readonly name: string;
  /** That of the flag's last use. */
  readonly value: string;
}

/** Returns the remedy, if the binary refuses the value. */
type Check = (context: FlagUse) => string | false | undefined;

/** A list flag adds up over all its uses. */
const usesOf = (flags: Flags, name: string) =>
  flags.all.flatMap((flag) => (flag.name === name ? (flag.value ?? '') : []));
const itemsOf = ({ flags, name }: Pick<FlagUse, 'flags' | 'name'>) =>
  usesOf(flags, name).flatMap((text) => listItems(text) ?? []);

/** `1.33` from `kube=v1.33.0`. Nothing, for another component or a patch release. */
function releaseInItem(item: string): string | undefined {
  const [, major, minor] = /^(?:\s*kube\s*=)?\s*v?([1-9]\d*)\.(\d+)(?:\.0+)?(?!\.?\d)[^=]*$/.exec(item) ?? [];
  return major && `${major}.${Number(minor)}`;
}

/** The release that a command line emulates, if it names one. */
export const emulatedRelease = (flags: Flags): string | undefined =>
  releaseInItem(itemsOf({ flags, name: 'emulated-version' })[0] ?? '');

function allowedValues({ features: { release }, name }: FlagUse): readonly string[] | undefined {
  return release.borrowed && name !== 'logging-format' ? undefined : own(release.data.flagValues, name);
}

const oneOf = (allowed: readonly string[]) => `Write ${allowed.length > 1 ? 'one of ' : ''}${allowed.join(', ')}.`;

const listedValue: Check = (context) => {
  const allowed = allowedValues(context);
  return allowed?.includes(context.value) === false && oneOf(allowed);
};

const version =
  (isPossible: (release: string, flags: Flags) => boolean = () => true): Check =>
  (context) => {
    const allowed = allowedValues(context)?.filter((release) => isPossible(release, context.flags));
    const [first, second] = itemsOf(context);
    if (second !== undefined) return 'Give one version, once.';
    return first !== undefined && allowed?.includes(releaseInItem(first) ?? '') === false && oneOf(allowed);
  };

const needsGate = ({ features, flags }: FlagUse, gate: string) =>
  !flags.isOpen('feature-gates', 'emulated-version') &&
  features.isOn(gate) === false &&
  `Remove it, or turn on the feature gate ${gate}.`;
const alphaSwitch: Check = (context) => parseBoolean(context.value) && needsGate(context, 'LoggingAlphaOptions');
const alphaSize: Check = (context) => /^[^eE]*[1-9]/.test(context.value) && needsGate(context, 'LoggingAlphaOptions');
const noEmptyItem: Check = (context) => itemsOf(context).some((item) => !item.trim()) && 'Remove the empty item.';
const pairedWith =
  (other: string): Check =>
  ({ flags, value }) =>
    value !== '' && !flags.get(other)?.value && !flags.isOpen() && `Give --${other} too, or remove it.`;

const METRIC = '[a-zA-Z_:][\\w:]*';
const HTTP2_CIPHERS = ['TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256', 'TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256'];
/** Go's names for curves: secp256r1, secp384r1, secp521r1, X25519, and three hybrids with ML-KEM. */
const CURVES = [23, 24, 25, 29, 4587, 4588, 4589];

const CHECKS: Record<string, Check> = {
  'allow-metric-labels': ({ flags, name }) => {
    const keys = usesOf(flags, name).flatMap((text) => pairKeys(text) ?? []);
    const isWellFormed = (key: string) => new RegExp(`^${METRIC},[a-zA-Z_]\\w*$`).test(key);
    return !keys.every(isWellFormed) && 'Write METRIC,LABEL=VALUES. Quote each such pair if there are several.';
  },
  'allow-metric-labels-manifest': ({ flags, value, features }) =>
    features.release.minor >= 36 &&
    value !== '' &&
    flags.get('allow-metric-labels') &&
    'Remove it or --allow-metric-labels.',
  'bind-address': ({ flags, name, features }) =>
    features.release.minor < 34 && usesOf(flags, name).includes('') && 'Write an IP address.',
  'disabled-metrics': (context) =>
    context.features.release.minor >= 36 &&
    !itemsOf(context).every((item) => new RegExp(`^${METRIC}$`).test(item)) &&
    'Write whole metric names.',
  'emulated-version': version(),
  'kube-api-burst': ({ flags, value }) =>
    !flags.get('config')?.value &&
    !flags.isOpen('kube-api-qps') &&
    (parseGoInteger(value) ?? 1) <= 0 &&
    !/^(-|[0.]+$|nan)/i.test(flags.text('kube-api-qps') ?? '') &&
    'Write a number above 0.',
  'log-flush-frequency': ({ value }) => (parseDuration(value) ?? 1n) <= 0n && 'Write a positive duration.',
  'log-json-info-buffer-size': alphaSize,
  'log-json-split-stream': alphaSwitch,
  'log-text-info-buffer-size': alphaSize,
  'log-text-split-stream': alphaSwitch,
  'logging-format': (context) =>
    (context.value === 'json' && needsGate(context, 'LoggingBetaOptions')) || listedValue(context),
  'min-compatibility-version': version(
    (release, flags) => minorOf(release) <= minorOf(emulatedRelease(flags) ?? release),
  ),
  'requestheader-allowed-names': noEmptyItem,
  'requestheader-extra-headers-prefix': noEmptyItem,
  'requestheader-group-headers': noEmptyItem,
  'requestheader-uid-headers': (context) => {
    const items = itemsOf(context).map((item) => item.toLowerCase());
    if (!items.length) return undefined;
    return (
      needsGate(context, 'RemoteRequestHeaderUID') ||
      (!items.includes('x-remote-uid') && 'Add X-Remote-Uid.') ||
      noEmptyItem(context)
    );
  },
  'requestheader-username-headers': noEmptyItem,
  'secure-port': ({ value }) => {
    const port = parseGoInteger(value) ?? 0;
    return (port < 0 || port > 65535) && 'Write a port from 0 to 65535.';
  },
  'show-hidden-metrics-for-version': ({ value, features: { release } }) =>
    !['', `1.${release.minor - 1}`].includes(value) && `Write 1.${release.minor - 1}, the release before this one.`,
  vmodule: ({ flags, name }) =>
    usesOf(flags, name).some((text) => text.includes('=')) &&
    flags.text('logging-format') === 'json' &&
    'Remove it: it works only with --logging-format=text.',
};

/** These are read only when the scheduler's own server is set up. */
const SERVING_CHECKS: Record<string, Check> = {
  'authorization-always-allow-paths': (context) =>
    itemsOf(context).some((path) => path.slice(0, -1).includes('*')) && 'Write * only at the end of a path.',
  'tls-cert-file': pairedWith('tls-private-key-file'),
  'tls-cipher-suites': (context) => {
    const [given, allowed, { flags }] = [itemsOf(context), allowedValues(context), context];
    if (allowed && !given.every((name) => allowed.includes(name)))
      return `Write a list of IANA names such as ${HTTP2_CIPHERS[0] ?? ''}.`;
    const servesHttp2 = !flags.boolean('disable-http2-serving') && flags.text('tls-min-version') !== 'VersionTLS13';
    const lacksOne = given.length > 0 && !given.some((name) => HTTP2_CIPHERS.includes(name));
    return (
      servesHttp2 &&
      lacksOne &&
      !flags.isOpen('disable-http2-serving', 'tls-min-version') &&
      `Add ${HTTP2_CIPHERS.join(' or ')}, which HTTP/2 needs.`
    );
  },
  'tls-curve-preferences': ({ flags, name }) => {
    const given = usesOf(flags, name).flatMap((text) => text.split(',').map((each) => Number(parseGoInteger(each))));
    const isValid = new Set(given).size === given.length && given.every((curve) => CURVES.includes(curve));
    return !isValid && `Write some of ${CURVES.join(', ')}, each once.`;
  },
  'tls-min-version': (context) => context.value !== '' && listedValue(context),
  'tls-private-key-file': pairedWith('tls-cert-file'),
};

/** The remedy, if the binary refuses what a flag comes to over all its uses. Each use must have been parsed. */
export function remedyForValue(name: string, flags: Flags, features: Features, serves: boolean): string | undefined {
  const check = own(CHECKS, name) ?? (serves ? own(SERVING_CHECKS, name) : undefined);
  const remedy = check?.({ flags, features, name, value: flags.get(name)?.value ?? '' });
  return remedy === false ? undefined : remedy;
}
