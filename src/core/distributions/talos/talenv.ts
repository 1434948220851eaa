// talhelper's variables, which it takes from dotenv files and fills in as envsubst does.
import posix from 'path-browserify';
import type { Source } from '../../documents/source.js';

/** In the order in which they are loaded. */
const FILES = ['talenv.yaml', 'talenv.sops.yaml', 'talenv.yml', 'talenv.sops.yml'];

export const isTalenv = ({ name }: Source): boolean => FILES.includes(posix.basename(name));

const ASSIGNMENT = /^(?:export +)?(\w+) *[:=] *(?:"([^"\n]*)"|'([^'\n]*)'|(.*?))(?: +#.*)?[ \t\r]*$/gm;

/** Fills in the variables that the files in a folder set. Any other may come from the environment, and stays. */
export function expanderFor(folder: string, sources: readonly Source[]): (text: string) => string {
  const values = new Map<string | undefined, string | undefined>();
  for (const file of FILES) {
    const { text = '' } = sources.find(({ path }) => path === posix.join(folder, file)) ?? {};
    for (const [, name, double, single, plain] of text.matchAll(ASSIGNMENT)) {
      const value = double ?? single ?? plain ?? '';
      values.set(name, /^$|^ENC\[|^["'|>]|\$/.test(value) ? undefined : value);
    }
  }
  return (text) =>
    text.replace(/\$\$|\$(\w+)|\$\{(\w+)(?::?[-=][^}]*)?\}/g, (written, bare?: string, braced?: string) =>
      written === '$$' ? '$' : (values.get(bare ?? braced) ?? written),
    );
}
