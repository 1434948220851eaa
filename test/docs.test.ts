import { spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { generatedFiles } from '../scripts/docs/generated.js';
import { createProgram } from '../src/cli/program.js';
import { PRESETS } from '../src/core/config/presets.js';
import { TARGETS } from '../src/core/distributions/index.js';
import { listRules } from '../src/index.js';
import { checkFiles, CLI, folder, read } from './support/files.js';
import { account } from './support/manifests.js';
import { binaries } from './support/real.js';

const pages = ['README.md', 'CONTRIBUTING.md', ...readdirSync('docs').map((name) => `docs/${name}`)];
const blocksOf = (language) =>
  pages.flatMap((page) =>
    [...read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => ({
      page,
      text,
      title: text.split('\n')[0],
    })),
  );

/** Runs a script where the package is installed, beside a copy of the examples. */
function asUser(program, args, text) {
  const cwd = folder({ 'example.mjs': text });
  cpSync('examples', join(cwd, 'examples'), { recursive: true });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(resolve('.'), join(cwd, 'node_modules/schedkit'));
  const bin = folder();
  for (const [name, path] of Object.entries({ ...binaries, schedkit: CLI, node: process.execPath }))
    symlinkSync(path, join(bin, name));
  return spawnSync(program, args, {
    cwd,
    encoding: 'utf8',
    env: { PATH: `${bin}:/usr/bin:/bin`, HOME: homedir(), SCHEDKIT_BIN_DIR: bin },
  });
}
const skipUnlessReal = (text, skip) => skip(!binaries && /verify|simulate|startControlPlane/.test(text));

// In the expected output, a line of `…` stands for any lines, a time for any time, and a bar for any bar.
test.for(blocksOf('console'))('$page: $title', ({ text }, { skip }) => {
  skipUnlessReal(text, skip);
  const lines = text.trimEnd().split('\n');
  const script = lines.flatMap((line) => (line.startsWith('$ ') ? line.slice(2) : [])).join('\n');
  const pattern = lines
    .filter((line) => !line.startsWith('$ '))
    .map((line) =>
      line.trim() === '…'
        ? '(?:.*\n)*'
        : `${line
            .replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')
            .replace(/ +\d+\\\.\d s/g, ' +[\\d.]+ s')
            .replace(/[█·]{6} +\d+%/g, '[█·]{6} +\\d+%')}\n`,
    );
  expect(asUser('sh', ['-c', `exec 2>&1\n${script}`], '').stdout).toMatch(new RegExp(`^${pattern.join('')}$`));
});

// What an example prints stands in its `// →` comments.
test.for(blocksOf('js'))('$page: $title', ({ text }, { skip }) => {
  skipUnlessReal(text, skip);
  const printed = [...text.matchAll(/\/\/ → (.*)/g)].map(([, line]) => `${line}\n`).join('');
  expect(asUser(process.execPath, ['example.mjs'], text)).toMatchObject({ status: 0, stderr: '', stdout: printed });
});

test('the project file in the docs is valid', async () => {
  const { text } = blocksOf('yaml').find(({ title }) => title === '# .schedkit.yaml');
  expect((await checkFiles({ '.schedkit.yaml': text, 'a.yaml': account() })).findings).toEqual([]);
});

test('the generated files are current; npm run generate:docs makes them', async () => {
  for (const [path, text] of Object.entries(await generatedFiles())) expect(read(path)).toBe(text);
});

describe('the docs cover', () => {
  const text = pages.map((page) => read(page)).join('');
  const missing = (words) => words.filter((word) => !text.includes(word));

  test('every flag', () =>
    expect(missing(createProgram().commands.flatMap(({ options }) => options.map(({ long }) => long)))).toEqual([]));
  test('every target and preset', () =>
    expect(missing([...TARGETS.keys(), ...Object.keys(PRESETS)].map((name) => `\`${name}\``))).toEqual([]));
});

test('every link leads to a file', () => {
  const links = pages.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!#|https:)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.filter((path) => !existsSync(path))).toEqual([]);
});

test('every rule has its source file and its test', () => {
  const lacking = listRules().flatMap(({ name, commands }) => [
    `src/core/rules/${name}.ts`,
    commands.includes('verify') ? 'test/real/verify.test.ts' : `test/rules/${name}.test.ts`,
  ]);
  expect(lacking.filter((path) => !existsSync(path))).toEqual([]);
});
