// Bundles the command and the library into dist/. One file each, since a process that loads one file starts fastest.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

/** A release's facts are parsed when they are first used, and as JSON, which is faster than as JavaScript. */
const lazyReleaseData = {
  name: 'lazy-release-data',
  setup(bundler) {
    bundler.onLoad({ filter: /releases[/\\]data[/\\][\d.]+\.json$/ }, ({ path }) => {
      const entries = Object.entries(JSON.parse(readFileSync(path, 'utf8')));
      const texts = Object.fromEntries(entries.map(([key, value]) => [key, JSON.stringify(value)]));
      const contents = `const data = {};
        for (const [key, text] of Object.entries(${JSON.stringify(texts)})) {
          let value;
          Object.defineProperty(data, key, { enumerable: true, get: () => (value ??= JSON.parse(text)) });
        }
        export default data;`;
      return { contents, loader: 'js' };
    });
  },
};

const shared = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  logLevel: 'warning',
  external: ['@kubernetes/client-node'],
  plugins: [lazyReleaseData],
};
// The bundled CommonJS packages call require() for Node's own modules.
const banner = "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);";

for (const name of ['cli.js', 'index.js']) rmSync(`dist/${name}`, { force: true });
const [{ metafile }] = await Promise.all([
  build({
    ...shared,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/cli.js',
    banner: { js: `#!/usr/bin/env node\n${banner}` },
  }),
  build({ ...shared, entryPoints: ['src/index.ts'], outfile: 'dist/index.js', banner: { js: banner } }),
]);
chmodSync('dist/cli.js', 0o755);

const packages = new Set(
  Object.keys(metafile.inputs).flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
);
const notices = [...packages].sort().map((folder) => {
  const licence = readdirSync(folder).find((name) => /^licen[sc]e/i.test(name));
  return `# ${folder.split('node_modules/').at(-1)}\n\n${readFileSync(`${folder}/${licence}`, 'utf8')}`;
});
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', notices.join('\n'));
