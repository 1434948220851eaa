// The shape of the config, from the binary's decoder. Given a value of the wrong type, that names the field and its Go
// type, and it does so before it minds unknown fields. So every name that might be a field is offered at once, and those
// that it names are taken away until it names none.
import { readFile } from 'node:fs/promises';
import { CONFIG_HEADER } from '../../core/config/schema.js';
import { Field } from '../../core/documents/field.js';
import type { FieldTree, ReleaseData } from '../../core/releases/data-format.js';
import { knownReleases } from '../../core/releases/release.js';
import type { Asker } from './asker.js';

/** One of these is wrong for every type but a raw message. */
const WRONG_VALUES = [true, 0];
const MISMATCH = /cannot unmarshal (\w+).*? into Go struct field \S*?(\w+) of type ([\w.[\]*]+)/;
const HEADER = { apiVersion: 'string', kind: 'string' };

/** Puts a value at some place of a config. */
type Wrap = (value: object) => object;

/** The names in the binary's own struct tags. A script that starts the binary has none, so the known ones are added. */
async function candidateNames(binary: string): Promise<string[]> {
  const tags = (await readFile(binary, 'latin1')).match(/(?<=json:")[A-Za-z]\w*(?=[",])/g) ?? [];
  const known = knownReleases()
    .flatMap(({ data }) => Field.of([data.fields, data.argFields], 'fields', 'built-in').leaves)
    .flatMap(({ path }) => path.filter((key) => typeof key === 'string'));
  return [...new Set([...tags, ...known])].sort();
}

class Prober {
  private readonly structs = new Map<string, Promise<FieldTree | undefined>>();

  constructor(
    private readonly asker: Asker,
    private readonly names: readonly string[],
  ) {}

  /** Nothing, if the fields at that place cannot be told. `hasHeader` is for a place that has apiVersion and kind. */
  async fieldsAt(wrap: Wrap, hasHeader = false, outer: readonly string[] = []): Promise<FieldTree | undefined> {
    const open = new Set(this.names.filter((name) => !(hasHeader && name in CONFIG_HEADER)));
    const types = new Map<string, string>();
    for (const value of WRONG_VALUES) {
      for (;;) {
        const said = await this.asker.refusal(wrap(Object.fromEntries([...open].map((name) => [name, value]))));
        const [, given, name = '', type = ''] = MISMATCH.exec(said) ?? [];
        if (said.includes('unknown field')) break;
        // It is no struct, or a type that decodes itself hides its other fields.
        if (given === 'object' || !open.delete(name)) return undefined;
        types.set(name, type);
      }
    }
    const fields = [...types].map(async ([name, type]) => [name, await this.typeAt(wrap, name, type, outer)] as const);
    const sorted = (await Promise.all(fields)).sort(([a], [b]) => Number(a > b) - Number(a < b));
    return { ...(hasHeader ? HEADER : {}), ...Object.fromEntries(sorted) };
  }

  private async typeAt(wrap: Wrap, name: string, type: string, outer: readonly string[]): Promise<FieldTree[string]> {
    const [, isList, named] = /^(\[\])?\*?(\w+\.\w+)$/.exec(type) ?? [];
    if (named === undefined || outer.includes(named)) return type;
    const within: Wrap = (value) => wrap({ [name]: isList ? [value] : value });
    if (!this.structs.has(named)) this.structs.set(named, this.fieldsAt(within, false, [...outer, named]));
    const fields = await this.structs.get(named);
    if (!fields) return type;
    // The args are a raw message, which takes any value and so is never named.
    const whole = name === 'pluginConfig' ? { ...fields, args: 'runtime.RawExtension' } : fields;
    return isList ? [whole] : whole;
  }
}

/** The fields of the config, and a way to ask for those of some plugins' args. */
export async function readFields(asker: Asker): Promise<{
  fields: FieldTree;
  argFieldsOf: (plugins: readonly string[]) => Promise<ReleaseData['argFields']>;
}> {
  const prober = new Prober(asker, await candidateNames(asker.learnee.binary));
  const argsOf = async (name: string) => {
    const fields = await prober.fieldsAt((args) => ({ profiles: [{ pluginConfig: [{ name, args }] }] }), true);
    return fields ? [[name, fields] as const] : [];
  };
  return {
    fields: (await prober.fieldsAt((value) => value, true)) ?? {},
    argFieldsOf: async (plugins) => Object.fromEntries((await Promise.all(plugins.toSorted().map(argsOf))).flat()),
  };
}
