// Compares schedkit's verdict on a command line with whether the real kube-scheduler starts with it.
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CONFIG_HEADER } from '../../src/core/config/schema.js';
import { refusalIn } from '../../src/core/logs/refusal.js';
import { releaseNamed } from '../../src/core/releases/release.js';
import { check } from '../../src/index.js';
import { freePorts } from '../../src/node/processes/ports.js';
import { launch } from '../../src/node/processes/process.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import type { Comparison } from './comparison.js';
import { randomArguments } from './flag-values.js';

interface Input {
  readonly args: readonly string[];
  readonly withConfig: boolean;
  readonly serves: boolean;
}

interface Answer {
  readonly accepted: boolean;
  readonly refusal?: string;
}

const CONFIG = JSON.stringify({ ...CONFIG_HEADER, delayCacheUntilActive: true });
/** A low rate limit may hold back its first request. */
const ALIVE_MS = 5000;
const RULES = ['flag-invalid', 'feature-gate', 'config-invalid', 'lease-timing', 'file-not-found'];

/** It has started once it asks its server for a lease or for a list, which it does last of all. */
async function ask(binary: string, { args, withConfig, serves }: Input, folder: string): Promise<Answer> {
  const server = createServer((request, response) => {
    if (/\/(leases|nodes|pods)\b/.test(request.url ?? '')) server.emit('started');
    response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await writeFile(join(folder, 'config'), CONFIG);
  const [port = 0] = serves ? await freePorts(1) : [];
  const own = [
    ...[
      `--master=http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      ...(withConfig ? ['--config=config'] : []),
    ],
    ...['--bind-address=127.0.0.1', `--secure-port=${port}`],
  ];
  const output: string[] = [];
  const child = launch(binary, [...own, ...args], { cwd: folder, onLine: (line) => output.push(line) });
  const signs = [once(server, 'started'), sleep(ALIVE_MS, undefined, { ref: false })];
  const accepted = await Promise.race([child.ended.then(() => false), Promise.race(signs).then(() => true)]);
  await child.stop(0);
  server.close().closeAllConnections();
  return { accepted, refusal: accepted ? undefined : refusalIn(output.join('\n')) };
}

async function differ(release: string, { args, withConfig, serves }: Input, real: Answer): Promise<string | undefined> {
  const container = {
    name: 'scheduler',
    image: `registry.k8s.io/kube-scheduler:v${release}.0`,
    command: [
      'kube-scheduler',
      ...(withConfig ? ['--config=/etc/own/config'] : []),
      ...(serves ? [] : ['--secure-port=0']),
      ...args,
    ],
    volumeMounts: [{ name: 'own', mountPath: '/etc/own' }],
  };
  const [metadata, volumes] = [{ name: 'own' }, [{ name: 'own', configMap: { name: 'own' } }]];
  // Without a token it has no identity, so no time goes into its rights.
  const items = [
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata,
      spec: { containers: [container], volumes, automountServiceAccountToken: false },
    },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: withConfig ? { config: CONFIG } : {} },
  ];
  const stdin = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const { findings } = await check({ paths: ['-'], stdin, projectConfig: false });
  const fatal = findings.filter(({ rule, severity }) => severity === 'error' && RULES.includes(rule));
  if (real.accepted) return fatal.length ? `false error: ${fatal.map(({ message }) => message).join(' ')}` : undefined;
  return fatal.length ? undefined : `missed: ${real.refusal ?? 'the binary exits'}`;
}

export const FLAGS: Comparison<Input, Answer> = {
  draw(random, release) {
    const withConfig = random.chance(0.5);
    const args = randomArguments(random, releaseNamed(release), withConfig);
    // Making its certificate takes longer than all the rest.
    const isAboutServing = args.some((word) => /^--(tls|auth|requesthead|bind|http2|disable.http|permit)/.test(word));
    return { args, withConfig, serves: random.chance(isAboutServing ? 0.85 : 0.05) };
  },
  ask: (binary, input) => inWorkspace((folder) => ask(binary, input, folder)),
  differ,
  kept: ({ accepted }) => ({ accepted }),
};
