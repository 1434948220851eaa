import posix from 'path-browserify';
import { NothingToTuneError } from '../../errors.js';
import { quoted } from '../../setup/argv.js';
import { yamlFile, type Target } from '../plan.js';
import { RESTART } from './config-files.js';
import { TITLES, type Product } from './product.js';
import { defaultDataDir, kubeconfigUnder } from './server.js';
import { CONFIG_IN_DATA_DIR, DROP_IN, noteSqlite, sitesOf } from './sites.js';

export function serverTarget(product: Product): Target {
  return {
    summary: `The config under the data directory, and a drop-in that appends ${TITLES[product]}'s argument`,
    takes: ['dataDir', 'grants'],
    sites: (survey) => sitesOf(product, survey),
    render(plan) {
      const dataDir = plan.dataDir(defaultDataDir(product));
      if (!plan.tuned) throw new NothingToTuneError();
      const path = posix.join(dataDir, CONFIG_IN_DATA_DIR);
      plan.useKubeconfig(kubeconfigUnder(dataDir));
      if (product === 'k3s') noteSqlite(plan);
      const dropIn = {
        'data-dir': dataDir === defaultDataDir(product) ? undefined : dataDir,
        'kube-scheduler-arg+': [`config=${path}`],
      };
      const argument = `--kube-scheduler-arg=config=${path}`;
      return plan.withUserRbac({
        files: [plan.configFile(path), yamlFile(`/etc/rancher/${product}/config.yaml.d/${DROP_IN}`, dropIn)],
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
