import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { check, explain } from '../src/index.js';
import { cli, filesIn, folder, read, summaryOf } from './support/files.js';

const cases = readdirSync('test/cases', { withFileTypes: true })
  .filter((entry) => entry.isDirectory())
  .map(({ name }) => ({ name, path: join('test/cases', name), ...JSON.parse(read('test/cases', name, 'case.json')) }));

const inputOf = (path, kubernetesVersion) => ({
  kubernetesVersion,
  paths: existsSync(path) ? [path] : [],
  hostRoot: existsSync(join(path, 'host')) ? join(path, 'host') : undefined,
});
const errorsOf = ({ findings }) => findings.filter(({ severity }) => severity === 'error');

describe.each(cases)('$name', ({ path, command, kubernetes, mentions = [], severity = 'error', harmless, also }) => {
  const log = join(path, 'log.txt');

  test('the broken input has one finding that names the cause', async () => {
    const input = inputOf(join(path, 'broken'), kubernetes);
    const { findings } = await (command === 'explain' ? explain({ ...input, log }) : check(input));
    const named = findings.filter((finding) => finding.severity === (harmless ? 'info' : severity));
    // The input of a case may have a second fault, whose rule it then names.
    expect(named.slice(1).map(({ rule }) => rule)).toEqual(also ? [also] : []);
    expect(named[0]).toBeDefined();
    expect(errorsOf({ findings })).toHaveLength(harmless || severity !== 'error' ? 0 : 1);
    for (const word of mentions) expect(`${named[0].message} ${named[0].remedy}`).toContain(word);
  });

  if (existsSync(join(path, 'fixed'))) {
    test('the fixed input has no error', async () =>
      expect(errorsOf(await check(inputOf(join(path, 'fixed'), kubernetes)))).toEqual([]));
  }

  if (existsSync(log) && command === 'check') {
    test('its log leads to the finding of check', async () => {
      const input = inputOf(join(path, 'broken'), kubernetes);
      const [explained, checked] = [await explain({ ...input, log }), await check(input)];
      expect(summaryOf(explained)).toEqual(summaryOf(checked).slice(0, 1));
      expect(explained.findings[0]).toMatchObject({ file: checked.findings[0].file, line: checked.findings[0].line });
    });
  }
});

test.each(cases.filter(({ name }) => name.startsWith('core-')))(
  '--fix takes $name from exit 1 to exit 0',
  ({ path, kubernetes }) => {
    const cwd = folder();
    cpSync(join(path, 'broken'), cwd, { recursive: true });
    const run = (...more) => cli(['check', '.', '--kubernetes-version', kubernetes, ...more], { cwd }).status;
    const before = filesIn(cwd);
    expect([run(), run('--diff')]).toEqual([1, 1]);
    expect(filesIn(cwd)).toEqual(before);
    expect([run('--fix'), run()]).toEqual([0, 0]);
    expect(Object.keys(filesIn(cwd))).toEqual(Object.keys(before));
  },
);
