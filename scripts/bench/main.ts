// Measures schedkit beside other programs, in one run. Usage: npm run bench [-- PART…]
import { cpus } from 'node:os';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import { firstBinding, reviews, verify } from './cluster.js';
import { fleet } from './fleet.js';
import type { Row } from './measure.js';
import { audit, large, small } from './offline.js';
import { pending } from './pending.js';
import { growth, largest, page, simulate } from './simulate.js';

const PARTS: Record<string, (folder: string) => Promise<Row[]>> = {
  small,
  large,
  fleet,
  reviews,
  audit,
  pending,
  verify,
  simulate,
  growth,
  largest,
  page,
  'first-binding': firstBinding,
};

console.log(`${cpus().length} × ${cpus()[0]?.model ?? 'CPU'}, Node ${process.versions.node}\n`);
console.log('| Work | Measured | Ratio | Target |\n| --- | --- | --- | --- |');
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) {
  const part = PARTS[name];
  if (!part) throw new Error(`there is no part "${name}"; parts: ${Object.keys(PARTS).join(', ')}`);
  for (const { work, measured, ratio, target, met } of await inWorkspace(part)) {
    console.log(`| ${work} | ${measured} | ${ratio} | ${target}${met === false ? ', missed' : ''} |`);
  }
}
