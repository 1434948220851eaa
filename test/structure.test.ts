import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { toYaml } from '../src/core/documents/emit.js';
import { RULES } from '../src/core/rules/index.js';
import { read } from './support/files.js';
import { config } from './support/manifests.js';

test('the core bundles for a browser, and checks a text where there is no Node', () => {
  const { outputFiles } = buildSync({
    entryPoints: ['test/support/paste.ts'],
    bundle: true,
    platform: 'browser',
    globalName: 'page',
    write: false,
  });
  const web = { TextDecoder, TextEncoder, URL, structuredClone, atob, btoa };
  const { checkPaste } = runInNewContext(`${outputFiles[0].text}; page`, web);
  expect([...checkPaste(toYaml(config()))]).toEqual([]);
  expect([...checkPaste(toYaml(config({ parallelism: 0 })))]).toEqual(['config-invalid']);
});

test('one name means one type', () => {
  const files = readdirSync('src', { recursive: true }).filter((name) => name.endsWith('.ts'));
  const names = files.flatMap((file) =>
    [...read(join('src', file)).matchAll(/^(?:export )?(?:abstract )?(?:interface|type|class) (\w+)/gm)].map(
      ([, name]) => name,
    ),
  );
  expect(names.length).toBeGreaterThan(100);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test('no rule supersedes itself, through any chain', () => {
  const below = (rule, depth = RULES.length) =>
    depth ? (rule.supersedes ?? []).flatMap((other) => [other, ...below(other, depth - 1)]) : [];
  expect(RULES.filter((rule) => rule.supersedes?.length).length).toBeGreaterThan(3);
  expect(RULES.filter((rule) => below(rule).includes(rule))).toEqual([]);
});
