// Credentials that come from a program or from an auth provider. Nothing is run.
import posix from 'path-browserify';
import type { Field } from '../../documents/field.js';
import { shownArgument } from '../../documents/secrets/text.js';
import type { Assumption } from '../../statement.js';
import { contentsOf } from '../container/contents.js';
import { isWithin, normalPath } from '../files.js';
import { dataOrPath, firstSet, type CurrentEntries } from './entries.js';
import { exitOf, problemOf, type KubeconfigProblem } from './problem.js';
import { isRedacted } from './stand-ins.js';

const GROUP = 'client.authentication.k8s.io';
const MODES = ['Never', 'IfAvailable', 'Always'];
const FOLDER_OF_PROGRAMS = /^(\/usr(\/local)?)?(\/s?bin(\/[^/]+)?)?\/?$/;
const OTHER_CREDENTIALS = 'Give the user a client certificate or a tokenFile';

/** kube-scheduler registers no provider. A program that embeds it, or a plugin's library, may. */
function judgeProvider({ user, launch, usesTls }: CurrentEntries): KubeconfigProblem[] {
  const provider = user.get('auth-provider');
  if (!provider.exists || !usesTls) return [];
  const at = provider.get('name');
  const name = shownArgument(at.text ?? '');
  const isCertain = launch.build === 'stock' && !(launch.isProcess && name === 'oidc');
  const guess: Assumption = {
    kind: 'build',
    assumed: `this build does not add the auth provider ${name}`,
    settle: 'give the log of the scheduler to schedkit explain',
  };
  const fault = `uses the auth provider ${JSON.stringify(name)}, which kube-scheduler does not have`;
  return [exitOf('auth-provider', at, fault, `${OTHER_CREDENTIALS} instead.`, { assumes: isCertain ? [] : [guess] })];
}

function* judgeExecFields(exec: Field, usesTls: boolean): Generator<KubeconfigProblem> {
  const [command, version, mode] = [exec.get('command'), exec.get('apiVersion'), exec.get('interactiveMode')];
  const useVersion = `Set apiVersion to ${GROUP}/v1 or ${GROUP}/v1beta1, whichever the plugin answers in.`;
  const isAlpha = version.text === `${GROUP}/v1alpha1`;
  const isBeta = version.text === `${GROUP}/v1beta1`;
  const isV1 = version.text === `${GROUP}/v1`;
  if (!command.nonEmpty) yield exitOf('exec-command', command, 'has an exec plugin without a command', 'Set command.');
  for (const name of exec.get('env').items.map((variable) => variable.get('name')))
    if (!name.nonEmpty) yield exitOf('exec-env', name, 'gives its exec plugin a variable without a name', 'Set name.');
  if (!version.nonEmpty) yield exitOf('exec-version', version, 'has an exec plugin without an apiVersion', useVersion);
  else if (usesTls && !isBeta && !isV1) {
    const fault = `has an exec plugin of the apiVersion ${shownArgument(version.nonEmpty)}, which ${isAlpha ? 'was removed in Kubernetes 1.24' : 'does not exist'}`;
    yield exitOf('exec-version', version, fault, useVersion, { since: isAlpha ? 24 : undefined });
  }
  // Only the older versions have a default mode. Where the version is reported, that is the one cause.
  const needsMode = isV1 || (version.nonEmpty && !usesTls && !isAlpha && !isBeta);
  if (mode.nonEmpty ? !MODES.includes(mode.nonEmpty) : needsMode) {
    const fault = `has an exec plugin ${mode.nonEmpty ? `whose interactiveMode is none of ${MODES.join(', ')}` : 'without the interactiveMode that its apiVersion needs'}`;
    const edits = [{ op: 'set', at: mode, value: 'Never' }] as const;
    yield exitOf('exec-mode', mode, fault, 'Set interactiveMode: Never', { edits });
  }
}

/** What is assumed of an image that holds no program but the scheduler, if no mount could supply this one. */
function lacksProgram(command: string, { launch, path }: CurrentEntries): readonly Assumption[] | undefined {
  const { image, build, mounts, pod } = launch;
  const contents = contentsOf(image);
  if (!mounts || build === 'unknown' || (image && !contents?.isDistroless) || isRedacted(command)) return undefined;
  const paths = mounts.map((mount) => normalPath(mount.path));
  const changesPath = pod && (pod.container.get('env').named('PATH') ?? pod.container.get('envFrom').exists);
  const mayHave = command.includes('/')
    ? paths.some((mounted) => isWithin(mounted, posix.resolve(posix.dirname(path), command)))
    : Boolean(changesPath) || paths.some((mounted) => FOLDER_OF_PROGRAMS.test(mounted));
  return mayHave ? undefined : (contents?.assumes ?? []);
}

/** The plugin is run for the first request, so the scheduler starts, and then never connects. */
function* judgeExecRun(exec: Field, entries: CurrentEntries): Generator<KubeconfigProblem> {
  const { user, launch, usesTls } = entries;
  // Any other credentials keep client-go from running it.
  if (!usesTls || firstSet(user, 'token', 'tokenFile', 'username') || dataOrPath(user, 'client-certificate')) return;
  const [command, mode] = [exec.get('command'), exec.get('interactiveMode')];
  const outcome = 'so every request fails for lack of credentials';
  const assumes = lacksProgram(command.text ?? '', entries);
  if (assumes) {
    const fault = `runs ${shownArgument(command.text ?? '')}, which is neither in the image nor mounted, ${outcome}`;
    const remedy = `${OTHER_CREDENTIALS} instead, or mount a statically linked build of the plugin.`;
    yield problemOf('exec-not-found', command, fault, remedy, { assumes });
  }
  if (mode.text === 'Always' && launch.pod?.container.get('tty').value !== true) {
    const fault = `has an exec plugin that needs a terminal, ${outcome}`;
    yield problemOf('exec-interactive', mode, fault, 'Set interactiveMode: Never, if the plugin can do without input.');
  }
}

export function judgePlugins(entries: CurrentEntries): KubeconfigProblem[] {
  const exec = entries.user.get('exec');
  if (!exec.exists) return judgeProvider(entries);
  const refused = [...judgeExecFields(exec, entries.usesTls)];
  return refused.length ? refused : [...judgeExecRun(exec, entries)];
}
