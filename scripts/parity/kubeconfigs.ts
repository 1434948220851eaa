// Compares schedkit's verdict on a kubeconfig with whether the real kube-scheduler starts with it.
import { execFileSync } from 'node:child_process';
import { createPrivateKey } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { once } from 'es-toolkit/function';
import { toYaml } from '../../src/core/documents/emit.js';
import { toBase64 } from '../../src/core/documents/text.js';
import { check } from '../../src/index.js';
import { freePorts } from '../../src/node/processes/ports.js';
import { launch } from '../../src/node/processes/process.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import type { Comparison } from './comparison.js';
import { randomKubeconfig, SERVER } from './kubeconfig-values.js';

interface Input {
  readonly kubeconfig: unknown;
  /** The flag that names it. */
  readonly flag: string;
  readonly master?: string;
  readonly serves: boolean;
  /** What stands for the data in a second copy, which must have no error if the scheduler starts with the first. */
  readonly standIn: string;
}

interface Answer {
  readonly accepted: boolean;
  readonly log?: string;
}

const MOUNT = '/etc/own';
const STAND_INS = ['REDACTED', 'DATA+OMITTED', '<base64>', '${DATA}', 'LS0tLS1CRUdJTi...', '***', 'eHh4', 'my data'];
const SOUND = JSON.stringify({
  clusters: [{ name: 'a', cluster: { server: SERVER } }],
  users: [{ name: 'a', user: { token: 'abc' } }],
  contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
  'current-context': 'a',
});

function keyPair(): [certificate: string, key: string] {
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 90 -keyout - -subj /CN=lab';
  const pem = execFileSync('openssl', request.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  const start = pem.indexOf('-----BEGIN CERTIFICATE');
  return [pem.slice(start), pem.slice(0, start)];
}

/** The files beside the kubeconfig. */
export const materials = once((): Record<string, string> => {
  const [[certificate, key], [otherCertificate, otherKey]] = [keyPair(), keyPair()];
  const cut = certificate.split('\n').toSpliced(2, 1).join('\n');
  const locked = createPrivateKey(key).export({ type: 'pkcs8', format: 'pem', cipher: 'aes-128-cbc', passphrase: 'a' });
  return {
    ...{ 'a.crt': certificate, 'a.key': key, 'b.crt': otherCertificate, 'b.key': otherKey },
    ...{ 'both.pem': key + certificate, 'bundle.pem': `# Two\n${certificate}${cut}`, 'cut.crt': cut },
    ...{ 'locked.key': locked.toString(), bare: certificate.replace(/^-.*\n/gm, '') },
    ...{ token: 'abc\n', empty: '', blank: '\n', sound: SOUND },
  };
});

const FORMS: Record<string, (text: string) => string> = {
  base64: toBase64,
  wrapped: (text) => toBase64(text).replace(/.{76}/g, '$&\n'),
  spaced: (text) => toBase64(text).replace(/.{76}/g, '$& '),
  twice: (text) => toBase64(toBase64(text)),
  raw: (text) => text,
  clipped: (text) => toBase64(text).slice(0, 101),
};

function filesOf({ kubeconfig }: Input, folder: string, standIn?: string): Record<string, string> {
  const filled = JSON.stringify(kubeconfig, (_, value: unknown) => {
    if (typeof value !== 'string') return value;
    const [form = '', file = ''] = value.split(':');
    const text = FORMS[form]?.(materials()[file] ?? '');
    return text ? (standIn ?? text) : (text ?? value.replace(MOUNT, folder));
  });
  return { ...materials(), config: toYaml(JSON.parse(filled)) };
}

function argumentsOf({ flag, master }: Input, folder: string): string[] {
  return [
    ...(flag === 'kubeconfig' ? [] : [`--kubeconfig=${folder}/sound`]),
    ...(master ? [`--master=${master}`] : []),
    `--${flag}=${folder}/config`,
    ...[`--tls-cert-file=${folder}/a.crt`, `--tls-private-key-file=${folder}/a.key`, '--authentication-skip-lookup'],
  ];
}

/** It has built all of its clients by the time that it says that it is starting. */
async function ask(binary: string, input: Input, workspace: string): Promise<Answer> {
  const folder = join(workspace, 'own');
  await mkdir(folder);
  for (const [name, text] of Object.entries(filesOf(input, folder))) await writeFile(join(folder, name), text);
  const [port = 0] = input.serves ? await freePorts(1) : [];
  const args = [...argumentsOf(input, folder), '--bind-address=127.0.0.1', `--secure-port=${port}`];
  return new Promise((resolve) => {
    let accepted = false;
    const onLine = (line: string) => {
      if (accepted || !line.includes('Starting Kubernetes Scheduler')) return;
      accepted = true;
      void child.stop(0);
    };
    const child = launch(binary, args, { cwd: workspace, onLine });
    void child.ended.then(() => {
      resolve({ accepted, log: accepted ? undefined : child.lastLines.join('\n').replaceAll(folder, MOUNT) });
    });
  });
}

/** The findings by which the scheduler exits, and those by which it may if the copy is whole. */
async function exitsBy(release: string, input: Input, standIn?: string) {
  const container = {
    name: 'scheduler',
    image: `registry.k8s.io/kube-scheduler:v${release}.0`,
    command: ['kube-scheduler', ...argumentsOf(input, MOUNT), ...(input.serves ? [] : ['--secure-port=0'])],
    volumeMounts: [{ name: 'own', mountPath: MOUNT }],
  };
  const [metadata, volumes] = [{ name: 'own' }, [{ name: 'own', configMap: { name: 'own' } }]];
  const spec = { containers: [container], volumes, automountServiceAccountToken: false };
  const items = [
    { apiVersion: 'v1', kind: 'Pod', metadata, spec },
    { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: filesOf(input, MOUNT, standIn) },
  ];
  const stdin = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  const { findings } = await check({ paths: ['-'], stdin, projectConfig: false });
  return findings.filter(({ rule, args }) => rule === 'file-not-found' || args?.exits === true);
}

async function differ(release: string, input: Input, real: Answer): Promise<string | undefined> {
  const found = await exitsBy(release, input);
  if (real.accepted) {
    const ofCopy = (await exitsBy(release, input, input.standIn)).filter(({ severity }) => severity === 'error');
    const [wrong] = [...found, ...ofCopy];
    return wrong && `false finding${found.length ? '' : ' in the redacted copy'}: ${wrong.message}`;
  }
  // These may be what is left of a redaction, so a warning is all that can be given.
  const mayBeRedacted = /clipped:|cut\.crt|empty"/.test(JSON.stringify(input.kubeconfig));
  const isReported = found.some(({ severity, code }) => severity === 'error' || mayBeRedacted || code === 'no-key');
  return isReported ? undefined : `missed: ${real.log?.slice(-400) ?? 'the binary exits'}`;
}

export const KUBECONFIGS: Comparison<Input, Answer> = {
  draw(random) {
    const flag = random.chance(0.75) ? 'kubeconfig' : `${random.pick(['authentication', 'authorization'])}-kubeconfig`;
    return {
      kubeconfig: randomKubeconfig(random),
      flag,
      master: random.chance(0.12) ? random.pick([SERVER, 'http://127.0.0.1:1']) : undefined,
      serves: flag !== 'kubeconfig' && random.chance(0.9),
      standIn: random.pick(STAND_INS),
    };
  },
  ask: (binary, input) => inWorkspace((folder) => ask(binary, input, folder)),
  differ,
  kept: ({ accepted }) => ({ accepted }),
};
