// The full differential run. Usage: npm run parity [-- --seed N --PART COUNT… --only PART --record RELEASE… | --bin-dir DIR]
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { releaseNamed } from '../../src/core/releases/release.js';
import { KNOWN_RELEASES, minorOf, NEWEST_RELEASE } from '../../src/core/releases/version.js';
import { findBinary } from '../../src/node/binaries/binaries.js';
import { obtain, PACKAGED_RELEASE } from '../../src/node/binaries/obtainable.js';
import { startControlPlane } from '../../src/sandbox/control-plane.js';
import { findTool } from '../tools.js';
import { compare, type Tally } from './comparison.js';
import { CONFIGS } from './config.js';
import { fitParity } from './fit.js';
import { FLAGS } from './flags.js';
import { KUBEADM } from './kubeadm.js';
import { KUBECONFIGS } from './kubeconfigs.js';
import { captureLogs } from './logs.js';
import { rbacParity } from './rbac.js';
import { UNITS } from './systemd.js';
import { TALOS } from './talos.js';

/** How many inputs each part draws. */
const USUAL = {
  configs: 2000,
  flags: 500,
  reviews: 20_000,
  pods: 3000,
  kubeconfigs: 300,
  kubeadm: 300,
  units: 3000,
  talos: 500,
};
type Part = keyof typeof USUAL;
const RECORDED: Partial<typeof USUAL> = { configs: 120, flags: 250, reviews: 300 };

const text = { type: 'string' } as const;
const counts = Object.fromEntries(Object.keys(USUAL).map((part) => [part, text])) as Record<Part, typeof text>;
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ...counts, seed: text, only: text, 'bin-dir': text, record: { type: 'boolean' } },
});
const isWanted = (part: Part) => values.only?.split(',').includes(part) ?? true;
const countOf = (part: Part) =>
  isWanted(part) ? Number(values[part] ?? (values.record ? RECORDED : USUAL)[part] ?? 0) : 0;
const [seed, binDir] = [Number(values.seed ?? 1), values['bin-dir']];
const binaries = { env: process.env, progress: console.error, binDir };

function record(release: string, name: string, content: string): void {
  if (values.record) writeFileSync(`test/recorded/${release}/${name}`, content);
}

function report(release: string, part: string, { compared, accepted, disagreements, records }: Tally): void {
  for (const disagreement of disagreements.slice(0, 20)) console.error(`${disagreement}\n`);
  console.log(
    `${part} on ${release}: ${compared} compared, ${accepted} accepted, ${disagreements.length} disagreements`,
  );
  if (disagreements.length) process.exitCode = 1;
  record(release, `${part}.jsonl`, records.map((each) => `${JSON.stringify(each)}\n`).join(''));
}

const packaged = KNOWN_RELEASES.filter((release) => minorOf(release) <= minorOf(PACKAGED_RELEASE));
const named = positionals.length ? positionals : packaged;
const releases = binDir ? [(await obtain('kube-scheduler', [NEWEST_RELEASE], binaries)).release] : named;
for (const release of releases) {
  const [binary, options] = [
    await findBinary('kube-scheduler', release, binaries),
    { ...binaries, kubernetesVersion: release },
  ];
  if (values.record) {
    rmSync(`test/recorded/${release}`, { recursive: true, force: true });
    mkdirSync(`test/recorded/${release}`, { recursive: true });
    const logs = await captureLogs(binary, options, releaseNamed(release).data.serverChecks.length > 0);
    for (const [name, log] of Object.entries(logs)) record(release, `${name}.log`, log);
  }
  if (countOf('configs')) report(release, 'configs', await compare(CONFIGS, binary, release, countOf('configs'), seed));
  if (countOf('flags')) report(release, 'flags', await compare(FLAGS, binary, release, countOf('flags'), seed));
  if (countOf('kubeconfigs'))
    report(release, 'kubeconfigs', await compare(KUBECONFIGS, binary, release, countOf('kubeconfigs'), seed));
  if (countOf('kubeadm')) {
    const kubeadm = await findBinary('kubeadm', release, binaries);
    report(release, 'kubeadm', await compare(KUBEADM, kubeadm, release, countOf('kubeadm'), seed));
  }
  if (countOf('pods')) report(release, 'pods', await fitParity(binary, release, options, countOf('pods'), seed));
  if (!countOf('reviews') || (!values.record && release !== releases.at(-1))) continue;
  const plane = await startControlPlane({ ...options, aggregation: true, audit: false });
  report(release, 'reviews', await rbacParity(plane, release, countOf('reviews'), seed).finally(() => plane.stop()));
}
if (countOf('units'))
  report('systemd', 'units', await compare(UNITS, '/usr/bin/systemd-analyze', 'systemd', countOf('units'), seed));
if (countOf('talos'))
  report(
    'talosctl',
    'talos',
    await compare(TALOS, await findTool('talosctl'), PACKAGED_RELEASE, countOf('talos'), seed),
  );
