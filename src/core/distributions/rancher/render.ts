import posix from 'path-browserify';
import { NothingToTuneError } from '../../errors.js';
import { quoted } from '../../setup/argv.js';
import { yamlFile, type Plan, type Target } from '../plan.js';
import { RESTART } from './config-files.js';
import { TITLES, type Product } from './product.js';
import { defaultDataDir, kubeconfigUnder } from './server.js';

export function serverTarget(product: Product): Target {
  return {
    summary: `The config under the data directory, and a drop-in that appends ${TITLES[product]}'s argument`,
    takes: ['dataDir', 'grants'],
    render(plan) {
      const dataDir = plan.dataDir(defaultDataDir(product));
      if (!plan.tuned) throw new NothingToTuneError();
      const path = posix.join(dataDir, 'server/kube-scheduler.yaml');
      plan.useKubeconfig(kubeconfigUnder(dataDir));
      if (product === 'k3s') noteSqlite(plan);
      const dropIn = {
        'data-dir': dataDir === defaultDataDir(product) ? undefined : dataDir,
        'kube-scheduler-arg+': [`config=${path}`],
      };
      const argument = `--kube-scheduler-arg=config=${path}`;
      return plan.withUserRbac({
        files: [plan.configFile(path), yamlFile(`/etc/rancher/${product}/config.yaml.d/90-scheduler.yaml`, dropIn)],
        args: [argument],
        steps: [
          'Copy the files under host/ to the same paths on every server.',
          `Or leave out the drop-in, and start the server with ${quoted(argument)}`,
          RESTART[product],
        ],
      });
    },
  };
}

function noteSqlite(plan: Plan): void {
  if (plan.config.get('leaderElection', 'leaderElect').value === true)
    plan.notes.push(
      'With SQLite, k3s passes --leader-elect=false, which beats the file: the election runs only with etcd or an external database.',
    );
}
