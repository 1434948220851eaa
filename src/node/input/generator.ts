import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Omissions, PartialOutput } from '../../core/diagnosis/omissions.js';
import type { FailedRender } from '../../core/diagnosis/scope.js';
import { toYaml } from '../../core/documents/emit.js';
import { secretsIn } from '../../core/documents/secrets/ranges.js';
import { HIDDEN, withoutSecrets } from '../../core/documents/secrets/text.js';
import type { Source } from '../../core/documents/source.js';
import type { Entry } from '../../core/engine/session.js';
import { causeOf, errnoOf } from '../../core/errors.js';
import type { Learnt } from '../../core/releases/release.js';
import type { Gap } from '../../core/statement.js';
import { runCommand } from '../processes/command.js';
import { withoutCluster } from '../processes/environment.js';
import { inWorkspace } from '../processes/workspace.js';
import { slashed, type FileStore } from './file-store.js';
import { requireReadableSize } from './size-limit.js';

const NO_CLUSTER = {
  apiVersion: 'v1',
  kind: 'Config',
  clusters: [{ name: 'none', cluster: { server: 'https://127.0.0.1:1' } }],
  contexts: [{ name: 'none', context: { cluster: 'none' } }],
  'current-context': 'none',
};

/** What every chart and kustomization of one input is rendered with. */
export interface RenderContext {
  readonly env: NodeJS.ProcessEnv;
  readonly store: FileStore;
  readonly learnt: Learnt;
  /** The cluster's version, with the patch release if that is stated. */
  readonly kubernetesVersion: string;
  /** Nobody stated that version. */
  readonly isVersionAssumed?: boolean;
  readonly apiVersions: readonly string[];
  /** Whether an absolute path, with its links followed, lies in what the user gave to be read, or in its repository. */
  readonly isInside: (path: string) => boolean;
}

/** A chart or a kustomization, and the tool that prints its manifests. */
export interface Renderer {
  readonly tool: NonNullable<Source['renderer']>;
  readonly folder: Entry;
  /** Its Chart.yaml or kustomization. */
  readonly definition: Source;
  /** The files that the tool reads as YAML. */
  readonly files: () => Source[];
  /** Other files that it reads, and may quote. */
  readonly values?: () => Source[];
  /** Secrets that it is given in another way than in a file. */
  readonly secrets?: readonly string[];
  /** How to run the tool, or why it cannot be run. */
  readonly command: RenderCommand | Pick<FailedRender, 'code' | 'why'>;
  readonly writtenAt: Source['writtenAt'];
  readonly buildOf?: (output: string) => Source['build'];
  /** What its output lacks. It is read after `generate`, since some of that shows only when the tool runs. */
  readonly gaps?: readonly Gap[];
  /** What the tool's words say of its failure, beyond that it failed. */
  readonly readFailure: (output: string) => Partial<Pick<FailedRender, 'code' | 'why' | 'culprit'>>;
}

export interface RenderCommand {
  /** Such as `helm template`. */
  readonly label: string;
  readonly binary: string;
  /** Given an empty folder for any files that the tool needs, and a kubeconfig that leads nowhere. */
  readonly args: (workspace: string, kubeconfig: string) => string[] | Promise<string[]>;
  /** Given the words of a failure: whether `args` has changed, so that another run may get further. */
  readonly retries?: (output: string) => boolean;
  /** What is to be read of the tool's output, if not all of it. */
  readonly complete?: (stdout: string) => Completion;
}

export interface Completion {
  /** Absent if a failure has left nothing. */
  readonly text?: string;
  readonly omissions?: Omissions;
  /** The words with which the tool failed, before these templates were left out. */
  readonly failure?: { readonly output: string; readonly templates: readonly string[] };
}

async function run(command: RenderCommand, workspace: string, env: NodeJS.ProcessEnv) {
  const kubeconfig = join(workspace, 'kubeconfig');
  await writeFile(kubeconfig, toYaml(NO_CLUSTER), { mode: 0o600 });
  for (;;) {
    let args: string[];
    try {
      args = await command.args(workspace, kubeconfig);
    } catch (error) {
      if (!errnoOf(error)) throw error;
      return { ok: false, stdout: '', stderr: `a file cannot be read or copied: ${causeOf(error)}` };
    }
    if (args.some((each) => each.includes('\0')))
      return { ok: false, stdout: '', stderr: 'a setting holds a NUL byte' };
    const result = await runCommand(command.binary, args, { env: withoutCluster(env), timeoutMs: 120_000 });
    if (result.ok || !command.retries?.(result.stderr)) return result;
  }
}

/** Runs a tool that prints manifests, where it can find no cluster. */
export async function generate(
  renderer: Renderer,
  isNamed: boolean,
  env: NodeJS.ProcessEnv,
): Promise<Source | FailedRender> {
  const { tool, folder, definition, command, writtenAt } = renderer;
  const failed = (reason: Pick<FailedRender, 'code' | 'why' | 'culprit'>) => ({
    name: folder.name,
    isNamed,
    definition,
    files: renderer.files(),
    ...reason,
  });
  if ('why' in command) return failed(command);

  const failedWith = (stderr: string) => {
    const hidden = (renderer.secrets ?? []).reduce((text, secret) => text.replaceAll(secret, HIDDEN), stderr);
    const output = withoutSecrets(hidden, secretsIn([...renderer.files(), ...(renderer.values?.() ?? [])]));
    // Deprecation warnings come first, and say nothing of the failure.
    const said = output
      .slice(Math.max(0, output.search(/^error: /im)))
      .replaceAll(`${folder.path}/`, '')
      .replace(/^Use --debug flag.*/m, '')
      .replace(/\s+/g, ' ');
    return failed({
      code: 'tool-failed',
      why: `${command.label} failed: ${said.trim().slice(0, 1000)}`,
      ...renderer.readFailure(output),
    });
  };
  const { ok, stdout, stderr } = await inWorkspace((workspace) => run(command, workspace, env));
  if (!ok) return failedWith(stderr);

  const name = `${folder.name} (${command.label})`;
  requireReadableSize(name, stdout.length);
  const completion: Completion = command.complete?.(stdout) ?? { text: stdout };
  const { text, omissions } = completion;
  if (text === undefined) return failedWith(completion.failure?.output ?? stderr);
  const failure = completion.failure && {
    ...failedWith(completion.failure.output),
    templates: completion.failure.templates,
  };
  const source: Source = { name, origin: 'generated', renderer: tool, text, path: slashed(folder.path), writtenAt };
  const partial: PartialOutput = { ...source, omissions: omissions && { ...omissions, failure } };
  return { ...(omissions ? partial : source), build: renderer.buildOf?.(text) };
}
