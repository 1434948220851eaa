// Bundles the library and the command into dist/, shaped for a fast start: see docs/architecture.md.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';
import { build } from 'esbuild';
import { define } from './page.js';

/** A release's facts stay in their file until they are first used. */
const lazyReleaseData = {
  name: 'lazy-release-data',
  setup(bundler) {
    bundler.onLoad({ filter: /releases[/\\]data[/\\][\d.]+\.json$/ }, ({ path }) => {
      const data = JSON.parse(readFileSync(path, 'utf8'));
      writeFileSync(`dist/releases/${basename(path)}`, JSON.stringify(data));
      const getters = Object.keys(data).map((key) => `get ${key}() { return load().${key}; }`);
      return {
        contents: `let data; const load = () => (data ??= loadRelease("${basename(path)}")); export default { ${getters} };`,
      };
    });
  },
};

const shared = {
  bundle: true,
  define,
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  logLevel: 'warning',
  plugins: [lazyReleaseData],
};
const loadRelease = 'const loadRelease = (name) => require(`./releases/${name}`);';

mkdirSync('dist/releases', { recursive: true });
await build({
  ...shared,
  entryPoints: ['src/index.ts'],
  outfile: 'dist/index.js',
  format: 'esm',
  // The bundled CommonJS packages call require() for Node's own modules.
  banner: {
    js: `import { createRequire } from 'node:module'; const require = createRequire(import.meta.url); ${loadRelease}`,
  },
});
const { metafile } = await build({
  ...shared,
  entryPoints: ['src/cli/main.ts'],
  outfile: 'dist/command.cjs',
  format: 'cjs',
  minifyIdentifiers: true,
  banner: { js: loadRelease },
});
// Code from a V8 cache cannot import(), so the launcher does that for it. esbuild escapes all but regular expressions,
// and a text that is ASCII throughout takes half the memory and less time to read.
const command = readFileSync('dist/command.cjs', 'utf8')
  .replaceAll('await import(', 'await importModule(')
  .replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
writeFileSync('dist/command.cjs', `(function (require, importModule) {${command}\n})`);
copyFileSync('scripts/launcher.cjs', 'dist/cli.cjs');
chmodSync('dist/cli.cjs', 0o755);

const warming = ['dist/cli.cjs', 'check', 'examples/hosted-control-plane', 'examples/controller'];
const { status, stderr } = spawnSync(process.execPath, warming, {
  env: { SCHEDKIT_WRITE_CODE_CACHE: '1' },
  encoding: 'utf8',
});
if (status !== 1) throw new Error(`the built command does not work: ${stderr}`);

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...packages].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name));
  return `# ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${licence}`, 'utf8')}`;
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', notices.join('\n'));
