#!/usr/bin/env bash
# Installs the package outside the checkout, from its tarball and from a git URL, and uses the command and the library.
# The git URL has what is committed.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

(cd "$repository" && npm pack --silent --pack-destination "$work" >/dev/null)
for source in "$work"/schedkit-*.tgz "git+file://$repository"; do
  cd "$(mktemp -d "$work/user-XXXX")"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install --silent --no-audit --no-fund "$source"
  cp -r node_modules/schedkit/examples/hosted-control-plane setup

  status=0
  node_modules/.bin/schedkit check setup >report || status=$?
  [[ $status == 1 ]]
  grep -q kubeconfig-flag-ignored report
  node_modules/.bin/kubectl-schedkit check setup --fix >/dev/null
  megabytes=$(du -sm node_modules | cut -f1)
  ((megabytes <= 15))

  cat >use.ts <<'END'
import { check, render, type Report } from 'schedkit';

const report: Report = await check({ stdin: render('deployment', { presets: ['bin-packing'] }).files[0]?.content, paths: ['-'] });
// @ts-expect-error A misspelt preset does not compile.
export const wrong = () => render('k3s', { presets: ['bin-pack'] });
if (report.findings.length || report.schedulers.length !== 1) throw new Error(JSON.stringify(report));
END
  "$repository/node_modules/.bin/tsc" --strict --module nodenext --target es2022 use.ts
  node use.js
  echo "installed and used: ${source##*/} ($megabytes MB)"
done
