// npm runs this to build a checkout or a git URL. For a global install from git it leaves the build tools out.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const local = '--global=false --location=project --prefix=.';
if (!existsSync('node_modules/esbuild'))
  execSync(`npm ci ${local} --include=dev --ignore-scripts`, { stdio: 'inherit' });
execSync(`npm run build ${local} --silent`, { stdio: ['ignore', 2, 2] });
