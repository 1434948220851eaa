import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createProgram } from '../src/cli/program.js';
import * as library from '../src/index.js';
import { cli, CLI, folder, read } from './support/files.js';
import { role, rule } from './support/manifests.js';

test('the library has its published exports', () => {
  expect(Object.keys(library).sort().join(' ')).toBe(
    'KNOWN_RELEASES NothingToTuneError RelativeDataDirError SchedkitError SchedulerFailure Supervisor VERSION accessReviewer audit canI check configJsonSchema diff explain findBinary formatDiff formatReport formatSimulation k3sSchedulerArgs learn listAccess listRules render renderInto run simulate startControlPlane startService verify whoCan why writeRendering',
  );
});

test('the commands, flags and rules have their published names', async () => {
  const commands = createProgram().commands.map((command) =>
    `${command.name()}: ${command.options.map(({ long }) => long).join(' ')}`.trim(),
  );
  await expect([...commands, '', ...library.listRules().map(({ name }) => name), ''].join('\n')).toMatchFileSnapshot(
    'support/published-names.txt',
  );
});

test.each(createProgram().commands.map((command) => command.name()))('%s has help with an example', (name) => {
  expect(cli([name, '--help'])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(new RegExp(`Examples:\n.*schedkit ${name}`)),
  });
});

test.each([
  [['chekc'], 'Did you mean check?'],
  [['check', '--formt', 'json'], 'Did you mean --format?'],
  [['check', '--kubernetes-version', 'latest'], 'write it like 1.36'],
  [['check', '--kubeconfig', 'a'], 'need --live'],
  [['rules', 'shared-leas'], 'Did you mean shared-lease?'],
  [['render', 'k4s'], 'Did you mean k3s?'],
  [['run', '--kubeconfig', 'a', '--ready-timeout', '5'], 'a duration with a unit'],
  [[], 'Usage: schedkit'],
])('%j is a usage error', (args, message) =>
  expect(cli(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) }),
);

test('--version is that of the package', () =>
  expect(cli(['--version']).stdout).toBe(`${JSON.parse(read('package.json')).version}\n`));

test('--fail-on warning makes a warning exit 1', () => {
  const cwd = folder({ 'a.yaml': role('a', 'lab', rule('get', 'nodes')) });
  expect([cli(['check'], { cwd }).status, cli(['check', '--fail-on', 'warning'], { cwd }).status]).toEqual([0, 1]);
});

test('colour is for a terminal, unless NO_COLOR is set', () => {
  const coloured = (env) =>
    spawnSync(
      process.execPath,
      ['--import', 'data:text/javascript,process.stdout.isTTY=true', CLI, 'check', 'examples/hosted-control-plane'],
      { env, encoding: 'utf8' },
    ).stdout.includes('\x1b[31m');
  expect([
    coloured({}),
    coloured({ NO_COLOR: '1' }),
    cli(['check', 'examples/hosted-control-plane']).stdout.includes('\x1b'),
  ]).toEqual([true, false, false]);
});

test('a closed pipe ends the command quietly', () => {
  const cwd = folder({
    'a.yaml': Array.from({ length: 2000 }, (_, index) => role(`r${index}`, 'lab', rule('get', 'nodes'))),
  });
  const { stdout, stderr } = spawnSync('sh', ['-c', '"$0" "$1" check | head -c 7', process.execPath, CLI], {
    cwd,
    encoding: 'utf8',
  });
  expect([stdout, stderr]).toEqual(['warning', '']);
});

test.each([
  ['schedkit re', 'render'],
  ['schedkit render k3', 'k3s'],
  ['schedkit check --up', '--upgrade-to'],
  ['schedkit check --format sa', 'sarif'],
])('bash completes "%s"', (line, word) => {
  const script = `${cli(['completion', 'bash']).stdout}\nCOMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _schedkit; echo "\${COMPREPLY[@]}"`;
  expect(spawnSync('bash', ['-c', script], { encoding: 'utf8' }).stdout).toBe(`${word}\n`);
});
