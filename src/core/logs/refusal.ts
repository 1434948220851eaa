import { withoutSecrets } from '../documents/secrets/text.js';

/** The part of a scheduler's output that says why it stopped, without its secrets. */
export function refusalIn(output: string, secrets: readonly string[] = []): string {
  const lines = output.split('\n').filter((line) => line.trim());
  const last = lines.findLastIndex((line) => /^(E\d{4} .*command failed|F\d{4} |Error: |panic: |error: )/.test(line));
  const said = last < 0 ? lines.slice(-1) : lines.slice(last, lines[last]?.endsWith('=<') ? undefined : last + 1);
  return withoutSecrets(said.join(' '), secrets)
    .replace(/^[EF]\d{4} .*?\] ("command failed" err=)?/, '')
    .replace(/\s+/g, ' ');
}
