// The full differential run. Usage: npm run parity [-- --seed N --configs N --reviews N RELEASE…]
import { parseArgs } from 'node:util';
import { KNOWN_RELEASES, NEWEST_RELEASE } from '../../src/core/releases/version.js';
import { findBinary } from '../../src/node/binaries/binaries.js';
import { startControlPlane } from '../../src/sandbox/control-plane.js';
import { configParity, type Tally } from './config.js';
import { rbacParity } from './rbac.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: '1' },
    configs: { type: 'string', default: '2000' },
    reviews: { type: 'string', default: '20000' },
  },
});
const binaries = { env: process.env, progress: console.error };

function report(what: string, { compared, accepted, disagreements }: Tally): void {
  for (const disagreement of disagreements.slice(0, 10)) console.error(`${disagreement}\n`);
  console.log(
    `${what}: ${compared} compared, ${accepted} accepted by Kubernetes, ${disagreements.length} disagreements`,
  );
  if (disagreements.length) process.exitCode = 1;
}

for (const release of positionals.length ? positionals : KNOWN_RELEASES) {
  const binary = await findBinary('kube-scheduler', release, binaries);
  report(`configs on ${release}`, await configParity(binary, release, Number(values.configs), Number(values.seed)));
}
const release = positionals.at(-1) ?? NEWEST_RELEASE;
const plane = await startControlPlane({ ...binaries, kubernetesVersion: release, aggregation: true, audit: false });
try {
  report(`reviews on ${release}`, await rbacParity(plane, release, Number(values.reviews), Number(values.seed)));
} finally {
  await plane.stop();
}
