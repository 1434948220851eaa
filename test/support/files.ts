import { spawn, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { loadAll } from 'js-yaml';
import { onTestFinished } from 'vitest';
import { toYamlDocuments } from '../../src/core/documents/emit.js';
import { check, explain } from '../../src/index.js';

/** A folder with these files, gone after the test. A value is text, bytes, an object or a list of objects. */
export function folder(files = {}) {
  const root = mkdtempSync(join(tmpdir(), 'test-'));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(
      join(root, name),
      typeof content === 'string' || Buffer.isBuffer(content) ? content : toYamlDocuments([content].flat()),
    );
  }
  return root;
}

export const read = (...path) => readFileSync(join(...path), 'utf8');
export const objectsOf = (text) => loadAll(text);

export function filesIn(root) {
  const names = readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile());
  return Object.fromEntries(names.sort().map((name) => [name, read(root, name)]));
}

const inputOf = (files, cwd) => ({
  cwd,
  paths: ['.'],
  hostRoot: Object.keys(files).some((name) => name.startsWith('host/')) ? 'host' : undefined,
});

export const checkFiles = (files, options = {}, cwd = folder(files)) => check({ ...inputOf(files, cwd), ...options });

export const explainText = (text, files = {}, options = {}, cwd = folder(files)) =>
  explain({ ...inputOf(files, cwd), log: { text }, ...options });

export const summaryOf = ({ findings }) => findings.map(({ severity, rule }) => `${severity} ${rule}`);

export const CLI = resolve('dist/cli.cjs');
/** Nothing of the caller's environment can point the command at a cluster. */
const cleanEnv = (env) => ({ PATH: '/usr/bin:/bin', HOME: homedir(), ...env });

/** Root may read and write anything, so the command gives that up once it is loaded, as it is about to parse its arguments. */
const AS_NOBODY = [
  '--import',
  'data:text/javascript,const{argv}=process;Object.defineProperty(process,"argv",{get(){if(!process.getuid())process.setuid(65534);return argv}})',
];

export function cli(args, { env, node = [], unprivileged, ...options } = {}) {
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    [...node, ...(unprivileged ? AS_NOBODY : []), CLI, ...args],
    { encoding: 'utf8', maxBuffer: 2 ** 28, input: '', env: cleanEnv(env), ...options },
  );
  return { status, stdout, stderr };
}

/** The command, running. `output` grows as it prints. */
export function startCli(args, { env, ...options } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], { env: cleanEnv(env), ...options });
  const running = { child, output: '', errors: '', status: new Promise((done) => child.on('close', done)) };
  child.stdout.on('data', (chunk) => (running.output += chunk));
  child.stderr.on('data', (chunk) => (running.errors += chunk));
  onTestFinished(() => child.kill('SIGKILL'));
  return running;
}
