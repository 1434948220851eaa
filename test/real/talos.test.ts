import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { compare } from '../../scripts/parity/comparison.js';
import { generatedConfig, TALOS, talosctl } from '../../scripts/parity/talos.js';
import { render, renderInto } from '../../src/index.js';
import { onPath } from '../../src/node/binaries/executables.js';
import { checkFiles, folder, objectsOf, read, summaryOf } from '../support/files.js';
import { toolsPath } from '../support/real.js';

const binary = onPath('talosctl', { PATH: toolsPath });
const presets = ['bin-packing', 'single-node'];
const PROFILE = 'cluster:\n  scheduler:\n    config:\n      profiles: [{schedulerName: default-scheduler}]\n';

async function nodeWith(files) {
  const cwd = folder({ 'node.yaml': (await generatedConfig(binary, '1.12')).config, ...files });
  const run = async (...args) => expect(await talosctl(binary, cwd, ...args)).toMatchObject({ ok: true });
  const validate = () => run('validate', '--config=node.yaml', '--mode=container');
  async function patch(...patches) {
    await run('machineconfig', 'patch', 'node.yaml', '--output=node.yaml', ...patches.map((each) => `--patch=${each}`));
    return objectsOf(read(cwd, 'node.yaml'))[0].cluster.scheduler;
  }
  return { cwd, patch, validate, check: () => checkFiles({}, { paths: ['node.yaml'] }, cwd) };
}

describe.skipIf(!binary)('talosctl', () => {
  test('merges and refuses patches as schedkit does', async () => {
    const { accepted, compared, disagreements } = await compare(TALOS, binary, '1.34', 20, 1);
    expect(disagreements).toEqual([]);
    expect(accepted).toBeGreaterThan(compared / 5);
    expect(accepted).toBeLessThan((4 * compared) / 5);
  });

  test('repeats the profiles of a plain patch', async () => {
    const { patch, check } = await nodeWith({ 'a.yaml': PROFILE });
    expect((await patch('@a.yaml', '@a.yaml')).config.profiles).toHaveLength(2);
    expect(summaryOf(await check())).toEqual(['error config-invalid']);
  });

  test.each([
    ['no scheduler config', []],
    ['a scheduler config', ['@a.yaml']],
  ])('applies the rendered patch twice to a node with %s', async (_, earlier) => {
    const { cwd, patch, validate, check } = await nodeWith({ 'a.yaml': PROFILE });
    const [{ content }] = render('talos', { presets }).files;
    writeFileSync(join(cwd, 'b.yaml'), content);
    const once = await patch(...earlier, '@b.yaml');
    expect(once).toEqual({ image: expect.any(String), ...objectsOf(content)[1].cluster.scheduler });
    expect(await patch('@b.yaml')).toEqual(once);
    await validate();
    expect(summaryOf(await check())).toEqual([]);
  });

  test('applies it to a node without the section after the patch that the note gives', async () => {
    const { files, notes } = render('talos', { presets });
    const { patch } = await nodeWith({ 'b.yaml': files[0].content });
    expect(await patch('cluster: {scheduler: {$patch: delete}}')).toBeUndefined();
    const [, first] = /--patch "(.*?)"/.exec(notes.join());
    expect(await patch(first, '@b.yaml')).toEqual(objectsOf(files[0].content)[1].cluster.scheduler);
  });

  test('accepts a machine config that render has edited', async () => {
    const { cwd, validate } = await nodeWith({});
    expect((await renderInto('talos', { cwd, into: 'node.yaml', presets })).changes).toHaveLength(1);
    await validate();
  });

  test.each(['a.yaml', 'patches/a.yaml'])(
    'gives the same config each time that an edited %s is applied',
    async (into) => {
      const { cwd, patch } = await nodeWith({ [into]: PROFILE });
      await patch(`@${into}`);
      const { steps } = await renderInto('talos', { cwd, into, presets });
      const patches = [...steps[0].matchAll(/--patch '?([^ ']+)/g)].map(([, each]) => each);
      const once = await patch(...patches);
      expect(once.config).toEqual(objectsOf(read(cwd, into))[0].cluster.scheduler.config);
      expect(await patch(...patches)).toEqual(once);
    },
  );
});
