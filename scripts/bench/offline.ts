import { rmSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { findTool } from '../tools.js';
import { auditLine, busyAuditLine, manifestPiece, shippedAuditLine, writePieces } from './inputs.js';
import { megabytesOf, schedkit, seconds, timesOf, type Command, type Row } from './measure.js';

const sizeOf = (path: string) => `${Math.round(statSync(path).size / 1e6)} MB`;
const ratioRow = (work: string, ours: number, other: string, theirs: number, target: number): Row => ({
  work,
  measured: `${seconds(ours)}; ${other} ${seconds(theirs)}`,
  ratio: `${(ours / theirs).toPrecision(2)}×`,
  target: `≤ ${target}×`,
  met: ours / theirs <= target,
});
const memoryRow = (work: string, used: number, target: number): Row => ({
  work,
  measured: `${used} MB`,
  ratio: '',
  target: `< ${target} MB`,
  met: used < target,
});

export async function small(folder: string): Promise<Row[]> {
  const example = resolve('examples/hosted-control-plane');
  const trivy = [
    await findTool('trivy'),
    'config',
    '--quiet',
    '--skip-check-update',
    '--skip-version-check',
    '--disable-telemetry',
    example,
  ];
  const [ours = 0, theirs = 0] = timesOf([schedkit(1, 'check', example), { argv: trivy }], 11, folder);
  return [ratioRow('check, one small setup', ours, 'trivy config', theirs, 0.1)];
}

export async function large(folder: string): Promise<Row[]> {
  const [one = '', ten = ''] = [5000, 50_000].map((count) =>
    writePieces(join(folder, `${count}.yaml`), manifestPiece, { count }),
  );
  const [first, second] = [schedkit(0, 'check', one), schedkit(0, 'check', ten)];
  const [ours = 0, theirs = 0, tenfold = 0] = timesOf(
    [first, { argv: [await findTool('conftest'), 'parse', one] }, second],
    3,
    folder,
  );
  const [memory, more] = [megabytesOf(first, folder), megabytesOf(second, folder)];
  return [
    ratioRow(`check, 5,000 workloads, ${sizeOf(one)}`, ours, 'conftest parse', theirs, 0.4),
    memoryRow('its peak memory', memory, 400),
    ratioRow('check, ten times that', tenfold, 'one time', ours, 11),
    {
      work: 'its peak memory',
      measured: `${more} MB`,
      ratio: `${(more / memory).toPrecision(2)}×`,
      target: '≤ 10×',
      met: more <= 10 * memory,
    },
  ];
}

/** Each run, as its work, its command, and its targets for time and memory, beside one pass of jq over the log. */
async function besideJq(
  log: string,
  runs: readonly [string, Command, number, number][],
  folder: string,
): Promise<Row[]> {
  const jq = { argv: [await findTool('jq'), '-c', 'select(.responseStatus.code == 403)', log] };
  const [theirs = 0, ...ours] = timesOf([jq, ...runs.map(([, command]) => command)], 3, folder);
  const rows = runs.flatMap(([work, command, ratio, megabytes], index) => [
    ratioRow(`${work} of ${sizeOf(log)}`, ours[index] ?? 0, 'jq', theirs, ratio),
    memoryRow('its peak memory', megabytesOf(command, folder), megabytes),
  ]);
  rmSync(log);
  return rows;
}

export async function audit(folder: string): Promise<Row[]> {
  const log = writePieces(join(folder, 'audit.log'), auditLine, { bytes: 1e9 });
  const manifests = writePieces(join(folder, 'accounts.yaml'), manifestPiece, { count: 500 });
  const mixed = await besideJq(
    log,
    [
      ['explain, audit log', schedkit(1, 'explain', log), 0.25, 150],
      ['audit with manifests, 500 users in a log', schedkit(0, 'audit', log, manifests), 0.5, 200],
    ],
    folder,
  );
  writePieces(log, busyAuditLine, { bytes: 1e9 });
  const busy = await besideJq(log, [['audit, one user in a log', schedkit(0, 'audit', log), 0.5, 200]], folder);
  writePieces(log, shippedAuditLine, { bytes: 1e9 });
  const work = 'audit, one user with bodies and sorted keys in a log';
  return [...mixed, ...busy, ...(await besideJq(log, [[work, schedkit(0, 'audit', log), 0.5, 200]], folder))];
}
