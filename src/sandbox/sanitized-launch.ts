import { withSetting } from '../core/config/presets.js';
import { CONFIG_HEADER } from '../core/config/schema.js';
import { applyEdits, changed } from '../core/documents/edit.js';
import { toYaml } from '../core/documents/emit.js';
import { Field, formatPath } from '../core/documents/field.js';
import { firstRoot } from '../core/documents/parse.js';
import { secretsIn } from '../core/documents/secrets/ranges.js';
import type { Source } from '../core/documents/source.js';
import type { FieldChange } from '../core/documents/splice.js';
import { own } from '../core/releases/release.js';
import type { Flag } from '../core/setup/flags.js';
import { configRootOf, type SchedulerSetup } from '../core/setup/setup.js';

/** A setup's flags and config, with everything taken out that would reach a file or an address of the user's. */
export interface SanitizedLaunch {
  readonly args: readonly string[];
  readonly config?: string;
  readonly leftOut: readonly string[];
}

/** The caller supplies its own. */
const REPLACED =
  /^(config|master|(authentication-|authorization-)?kubeconfig|bind-address|secure-port|v|vmodule|logging-format|log-(json|text)-.*)$/;
const NAMES_A_FILE = /(-file|-dir|-manifest|-cert-key|^write-config-to)$/;
const NOWHERE = 'http://127.0.0.1:1';

function argumentFor({ name, value }: Flag, { release }: SchedulerSetup, ownBuild: boolean): string | undefined {
  const written = value === undefined ? `--${name}` : `--${name}=${value}`;
  if (own(release.data.flags, name) !== undefined) return NAMES_A_FILE.test(name) ? undefined : written;
  // A stock binary refuses the name before it looks at the value. Another may take the value for a path or an address.
  if (!ownBuild) return `--${name}=x`;
  return /[/:.]/.test(value ?? '') || NAMES_A_FILE.test(name) ? undefined : written;
}

function isAddress({ key, text }: Field): boolean {
  const byKey = /(address|url|endpoint|host|server|path|file|kubeconfig|token|password)$/i.test(String(key));
  return text !== undefined && (byKey || /^(\/|\w+:\/\/|[\w.-]+:\d+$)/.test(text));
}

/** An object's value, with no address left in it that a plugin could contact. */
export function withoutAddresses(root: Field): unknown {
  return root.leaves.reduce((value, field) => {
    const text = isAddress(field) ? NOWHERE : field.text?.replace(/\b\w+:\/\/[^\s"']+/g, NOWHERE);
    return text === field.text ? value : withSetting(value, field.path.slice(root.path.length), text);
  }, root.value);
}

function editsFor(root: Field, kubeconfig: string | undefined): (FieldChange & { at: Field })[] {
  const [at, extenders] = [root.get('clientConnection', 'kubeconfig'), root.get('extenders')];
  const args = root
    .get('profiles')
    .items.flatMap((profile) => profile.get('pluginConfig').items.map((entry) => entry.get('args')));
  return [
    ...(kubeconfig === undefined && !at.exists ? [] : [{ op: 'set', at, value: kubeconfig ?? '' } as const]),
    ...(extenders.exists ? [{ op: 'remove', at: extenders } as const] : []),
    ...args
      .flatMap(({ leaves }) => leaves.filter(isAddress))
      .map((field) => ({ op: 'set', at: field, value: NOWHERE }) as const),
  ];
}

const withEdits = (root: Field, edits: ReturnType<typeof editsFor>): unknown =>
  edits.reduce((value, edit) => changed(value, edit.at.path, edit), root.value);

const leftOutBy = (edits: ReturnType<typeof editsFor>): string[] =>
  edits.flatMap(({ at }) => (at.parent?.key === 'clientConnection' ? [] : formatPath(at.path)));

/** The same for a config that is only a value. */
export function sanitizedConfig(config: unknown, kubeconfig?: string): { value: unknown; leftOut: string[] } {
  const root = Field.of(config, 'config', 'generated');
  const edits = editsFor(root, kubeconfig);
  return { value: withEdits(root, edits), leftOut: leftOutBy(edits) };
}

/** Nothing, if the config is not known well enough to be made harmless. */
export function sanitizedLaunch(
  setup: SchedulerSetup,
  kubeconfig: string | undefined,
  ownBuild: boolean,
): SanitizedLaunch | undefined {
  if (!setup.configKnown) return undefined;
  const flags = setup.flags.all
    .filter(({ name }) => !REPLACED.test(name))
    .map((flag) => [flag.name, flag.unresolved ? undefined : argumentFor(flag, setup, ownBuild)] as const);
  const args = flags.flatMap(([, argument]) => argument ?? []);
  const leftOut = flags.flatMap(([name, argument]) => (argument ? [] : `--${name}`));
  const written = configRootOf(setup);
  if (!written) return { args, leftOut };

  // The text is edited in place, so that the binary meets the user's own YAML.
  const inline = Object.entries(CONFIG_HEADER).reduce(
    (value, [key, text]) => withSetting(value, [key], text),
    written.value,
  );
  const source: Source = { name: 'config', origin: 'generated', text: setup.configSource?.text ?? toYaml(inline) };
  const root = firstRoot(source);
  const edits = editsFor(root, kubeconfig);
  const config = edits.length ? (applyEdits(edits)?.get(source) ?? toYaml(withEdits(root, edits))) : source.text;
  return {
    args,
    config,
    leftOut: [...leftOut, ...leftOutBy(edits)],
  };
}

/** The secrets that a binary is given, and may quote in its own words. */
export const secretsGiven = (config = '', args: readonly string[] = []): string[] =>
  secretsIn([config, toYaml(args)].map((text) => ({ name: 'launch', origin: 'generated', text })));
