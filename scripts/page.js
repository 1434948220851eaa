// Bundles src/page/ into two constants, for the build and for the tests.
import { buildSync } from 'esbuild';

const bundled = (entry) =>
  buildSync({ entryPoints: [`src/page/${entry}`], bundle: true, minify: true, write: false }).outputFiles[0].text;

export const define = {
  PAGE_SCRIPT: JSON.stringify(bundled('main.ts')),
  PAGE_STYLE: JSON.stringify(bundled('style.css')),
};
