// What kube-scheduler tells without a cluster: flags, plugins, defaults, and what each gate changes in them.
import { isDeepStrictEqual } from 'node:util';
import type { Field } from '../../src/core/documents/field.js';
import { firstRoot } from '../../src/core/documents/parse.js';
import type { GateEffect, PluginDefaults, ReleaseData } from '../../src/core/releases/data-format.js';
import { askBinary, type Verdict } from '../../src/sandbox/ask-binary.js';
import { runCommand } from '../../src/node/processes/command.js';

export const HEADER = { apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration' };

export async function readFlags(binary: string): Promise<Pick<ReleaseData, 'flags' | 'flagValues'>> {
  const { stdout } = await runCommand(binary, ['--help']);
  const flags = [...stdout.matchAll(/^\s+(?:-\w, )?--([\w-]+)(?: (\S+))?(?: {2,}|$)/gm)].map(
    ([, name = '', type = '']) => [name, type.includes('[=') ? '' : type] as const,
  );
  const listed = (pattern: RegExp) => [...new Set(stdout.match(pattern))];
  const flagValues = { 'tls-cipher-suites': listed(/\bTLS_\w+/g), 'tls-min-version': listed(/\bVersionTLS\d+/g) };
  return { flags: Object.fromEntries(flags), flagValues };
}

export class Asker {
  constructor(
    private readonly binary: string,
    private readonly folder: string,
  ) {}

  private ask(config: object, gate?: string): Promise<Verdict> {
    return askBinary(
      this.binary,
      JSON.stringify({ ...HEADER, ...config }),
      this.folder,
      gate ? [`--feature-gates=${gate}`] : [],
    );
  }

  private async refusal(plugins: object, gate?: string): Promise<string> {
    const verdict = await this.ask({ profiles: [{ plugins }] }, gate);
    return verdict.accepted ? '' : verdict.message;
  }

  async written(config: object = {}, gate?: string): Promise<Field | string> {
    const verdict = await this.ask(config, gate);
    return verdict.accepted
      ? firstRoot({ name: 'written', origin: 'generated', text: verdict.written })
      : verdict.message;
  }

  /** The binary cannot list its plugins, so each name that any release enables by default is tried. */
  async plugins(candidates: Iterable<string>, points: readonly string[], gate?: string) {
    const plugins: Record<string, string[]> = {};
    const retired: string[] = [];
    for (const name of candidates) {
      const enabled = [{ name }];
      const said = await Promise.all(points.map((point) => this.refusal({ [point]: { enabled } }, gate)));
      if (said.some((message) => message.includes('was invalid in version'))) retired.push(name);
      else if (!said.some((message) => message.includes('does not exist'))) {
        plugins[name] = points.filter((_, index) => !said[index]?.includes('does not extend'));
      }
    }
    return { plugins, retired };
  }

  async defaults(plugins: readonly string[], gate?: string): Promise<Omit<PluginDefaults, 'plugins'> | string> {
    const plain = await this.written({}, gate);
    const all = await this.written(
      { profiles: [{ plugins: { multiPoint: { enabled: plugins.map((name) => ({ name })) } } }] },
      gate,
    );
    if (typeof plain === 'string') return plain;
    const multiPoint = plain.get('profiles', 0, 'plugins', 'multiPoint', 'enabled').items;
    const configs = (typeof all === 'string' ? plain : all).get('profiles', 0, 'pluginConfig').items;
    const withoutHeader = (args: Field) =>
      args.entries.filter(([key]) => !(key in HEADER)).map(([key, { value }]) => [key, value] as const);
    return {
      multiPoint: multiPoint.map((item) => ({
        name: item.get('name').text ?? '',
        weight: item.get('weight').number ?? 0,
      })),
      args: Object.fromEntries(
        configs.map((item) => [item.get('name').text ?? '', Object.fromEntries(withoutHeader(item.get('args')))]),
      ),
    };
  }

  async effectOf(gate: string, base: PluginDefaults, points: readonly string[]): Promise<GateEffect> {
    const turned = await this.defaults(Object.keys(base.plugins), gate);
    if (typeof turned === 'string') return { refused: turned };
    const effect = isDeepStrictEqual(turned.args, base.args) ? {} : { args: turned.args };
    if (isDeepStrictEqual(turned.multiPoint, base.multiPoint)) return effect;
    const names = new Set([...Object.keys(base.plugins), ...turned.multiPoint.map(({ name }) => name)]);
    const { plugins } = await this.plugins(names, points, gate);
    return {
      ...effect,
      multiPoint: turned.multiPoint,
      ...(isDeepStrictEqual(plugins, base.plugins) ? {} : { plugins }),
    };
  }
}
