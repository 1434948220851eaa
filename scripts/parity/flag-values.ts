// Random command lines. None names a file that exists, or an address other than loopback.
import { withPrerequisites } from '../../src/core/releases/features.js';
import { knownReleases, type Release } from '../../src/core/releases/release.js';
import type { Random } from './random.js';

const words = (text: string) => text.split('|');

/** For each type or flag: values that are usually right, and then odd ones. */
type Pool = readonly [usual: string, odd: string];

const BY_TYPE: Record<string, Pool> = {
  '': ['true|false', '1|0|T|f|TRUE|yes|tRUE||on| true'],
  Level: ['0|2|4', '-1|+2|02|0x2|1_0|x||2147483647|2147483648|1.0| 2'],
  duration: ['5s|1m|2h', '0|0s|-1s|5|1d||1.5s|.5m|1 s|1ns'],
  float32: ['50|.5|1e3', '0|-1|5.|x||1e39|3e38|inf|-Inf|nan|0x1p4|0x10|1_0|+5|1e'],
  int: ['0|100|1000', '-1|0x10|010|08|1_0|1.5||+5|4294967296|9223372036854775808|1e3'],
  int32: ['1|100|1000', '0|-1|0x10|010|08|0b1|1_0|1.5||2147483647|2147483648'],
  int32Slice: ['29|23,24|4588,29', '0|-1|26|30|23,23||23,|x|0x1d|65536|4587|4589| 29'],
  ip: ['127.0.0.1|127.0.0.2', 'localhost||127.1|127.0.0.1:80| 127.0.0.1|127.0.0.256|127.0.0.01'],
  namedCertKey: ['/absent/crt,/absent/key:a.example', 'one||a,b,c|a,b:|a:b'],
  'pattern=N,...': ['schedule_one=4|a=1,b=2|a*=0', 'bad||a=|=1|a=b|a=1,|a=1=2|a=-1|,|a=2147483648|a=1, b=2'],
  quantity: ['0|1Ki|512', '|1KB|1k|1K|x|1e3|0Mi|1.5Mi|Mi|-1|.|1e|+1|0.0|1m'],
  string: ['some-value', '|a b|UPPER'],
  stringToString: ['a_total,code=200,500|"a,b=1","c,d=2"', '|a|a=b|a,b|a,b=1,c,d=2|=1|a,1b=x|a:b,c=|"a,b=1"|a, b=1'],
  strings: ['X-One|X-One,X-Two', '|,|a,| |a"b|"a,b"|"a|"a"b|a b|a-b|1a'],
};
const CIPHER = 'TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256';
const BY_NAME: Record<string, Pool> = {
  'authorization-always-allow-paths': ['/healthz,/metrics|/metrics/*', '/a*b|*|/*/*||**|/,'],
  'disabled-metrics': ['a_total|a,b:c', BY_TYPE.strings?.[1] ?? ''],
  help: ['false', 'true|x'],
  'kube-api-content-type': ['application/json', '|x|text/plain'],
  'leader-elect-lease-duration': ['15s|1m', '0|10s|-1s|x|500ms'],
  'leader-elect-renew-deadline': ['10s|3s', '0|15s|2400ms|x'],
  'leader-elect-resource-lock': ['leases', '|endpoints|configmapsleases|Leases'],
  'leader-elect-retry-period': ['2s|1s', '0|9s|-1s|x'],
  'logging-format': ['text|json', '|xml|JSON'],
  'requestheader-uid-headers': ['X-Remote-Uid|x-remote-uid,X-Other', '|X-Other|X-Remote-Uid,| '],
  'secure-port': ['0', '-1|65536|x||0x0|00'],
  'tls-cipher-suites': [
    `${CIPHER}|TLS_AES_128_GCM_SHA256,${CIPHER}`,
    `|x|${CIPHER},|${CIPHER}, ${CIPHER}|TLS_AES_128_GCM_SHA256|TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384|TLS_RSA_WITH_RC4_128_SHA,${CIPHER}|"${CIPHER}"`,
  ],
  'tls-min-version': ['VersionTLS12|VersionTLS13', '|1.2|VersionTLS10|VersionTLS14|versiontls12'],
  version: ['false', 'true|raw|x|0|'],
};
const NAMES_A_PLACE = /^(config|master|kubeconfig|write-config-to|cert-dir)$/;
const NAMES_A_FILE = /-(kubeconfig|file|manifest)$/;
const GONE = ['port', 'logtostderr', 'policy-config-file', 'lock-object-name', 'leader-elct'];
const ALL_FLAGS: Record<string, string> = Object.fromEntries(
  knownReleases().flatMap(({ data }) => Object.entries(data.flags)),
);
const ALL_GATES = [...new Set(knownReleases().flatMap(({ data }) => Object.keys(data.gates)))];
/** The gates that other flags depend on. */
const OF_FLAGS = ['LoggingAlphaOptions', 'LoggingBetaOptions', 'RemoteRequestHeaderUID', 'AllAlpha', 'AllBeta'];

/** Without a config that delays its caches, a scheduler that has no server never gets to its election. */
export function randomArguments(random: Random, { data, minor }: Release, reachesElection: boolean): string[] {
  const wildness = random.pick([0, 0.15, 0.5]);
  const draw = ([usual, odd]: Pool) => random.pick(words(random.chance(wildness) ? odd : usual));
  const versions = (): Pool => [
    `1.${minor}|1.${minor - 1}|kube=1.${minor - 2}|1.${minor - 3}`,
    `1.20|1.${minor + 1}|1.${minor - 4}|v1.${minor}|1.${minor}.0|1.${minor}.1|other=1.2|1.${minor},1.${minor}|x||1|kube= 1.${minor}|2.${minor}`,
  ];
  const gates = () => {
    const linked = Object.entries(data.gateNeeds).flat(2);
    const names = random.several(1, 3, () =>
      random.pick(
        random.pick([
          Object.keys(data.gates),
          OF_FLAGS,
          linked.length ? linked : OF_FLAGS,
          ...(wildness ? [ALL_GATES] : []),
        ]),
      ),
    );
    const chosen = new Map(names.map((name) => [name, random.chance(0.5)]));
    const settings = [...(random.chance(0.5) ? withPrerequisites(chosen, data) : chosen)];
    const forms: Pool = ['N=V', 'N|N=yes|kube:N=V|other:N=V| N = V|N=V,|N=V, |:N=V|N=V,N=false|N=1'];
    return settings.map(([name, on]) => draw(forms).replace('V', String(on)).replaceAll('N', name)).join();
  };
  const valueOf = (name: string) => {
    if (NAMES_A_FILE.test(name)) return draw(['', '/absent/file']);
    if (name === 'feature-gates') return gates();
    if (name.endsWith('-version') && /^(emulated|min-compatibility)/.test(name)) return draw(versions());
    if (name === 'show-hidden-metrics-for-version')
      return draw([`1.${minor - 1}`, `|1.${minor}|v1.${minor - 1}|1.${minor - 1}.0|x`]);
    return draw(BY_NAME[name] ?? BY_TYPE[ALL_FLAGS[name] ?? 'string'] ?? ['x', '']);
  };
  const own = Object.keys(data.flags);
  const family = random.pick([
    /./,
    /./,
    /^(feature-gates|emulated|min-compat)/,
    /^(log|v$|vmod|feature)/,
    /^(tls|disable-http|secure)/,
  ]);
  return random
    .several(1, 4, () =>
      random.pick(
        random.chance(wildness / 4) ? [...Object.keys(ALL_FLAGS), ...GONE] : own.filter((name) => family.test(name)),
      ),
    )
    .filter((name) => !NAMES_A_PLACE.test(name) && (reachesElection || !/^leader-elect-(?!resource-lock)/.test(name)))
    .flatMap((name) => {
      const value = valueOf(name);
      const forms: Pool = [
        ALL_FLAGS[name] === '' ? '--N=V' : '--N=V|--N=V|--N\0V',
        '--N=V|--N=V|--N=V|--N\0V|-N=V|--U=V|--\0--N=V',
      ];
      const spelt = { N: name, V: value, U: name.replaceAll('-', '_') };
      return draw(forms)
        .replace(/[NVU]/g, (letter) => spelt[letter as keyof typeof spelt])
        .split('\0');
    });
}
