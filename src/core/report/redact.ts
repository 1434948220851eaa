export const HIDDEN = '<redacted>';

const SECRET_NAME = String.raw`(?:(?<![\w-])(?:[\w.-]{0,60}[-_.])?(?:token|password|passwd|secret|api[-_]?key|access[-_]?key|secret[-_]?key|credentials?)|[a-z]{1,30}(?:token|password)|client-key-data|client-certificate-data|keyData|certData|tls\.key|datastore-endpoint)`;
const SECRET_VALUE = new RegExp(
  String.raw`(${SECRET_NAME}\\?["']?(?::\s+|":\s*|=))(?![|>][-+]?\s*$|(?:true|false)\b|[{[])(\\?"(?:[^"\\]|\\[^"])*\\?"|'[^']*'|[^\s,}\]"']+)`,
  'gi',
);
const SECRET_BLOCK = new RegExp(String.raw`${SECRET_NAME}["']?:\s*(?:[|>][-+]?)?\s*$`, 'i');
const SECRET_VARIABLE = new RegExp(String.raw`name["']?:\s*["']?${SECRET_NAME}\b`, 'i');
/** A JWT, a bearer token, the password of a URL, a private key, or a run of base64 too long to be a name. */
const SECRET_TEXT =
  /\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*|(?<=Bearer )[\w.~+/=-]{8,}|(?<=:\/\/[^\s/:@]{0,100}:)[^\s/@]+(?=@)|-----BEGIN [A-Z ]*PRIVATE KEY-----.+|(?<![\w/.:-])(?=[A-Za-z/+]{0,60}\d)(?=[a-z\d/+]{0,60}[A-Z])[A-Za-z\d+][A-Za-z\d+/]{59,}={0,2}/g;

/** Hides what looks like a credential, wherever it stands. */
export function redactText(text: string): string {
  return text
    .replace(SECRET_TEXT, HIDDEN)
    .replace(SECRET_VALUE, (all, head: string) =>
      /^(automount\w+|serviceAccountToken)/i.test(head) ? all : head + HIDDEN,
    );
}

const indentOf = (line: string) => line.search(/[^\s-]|$/);

function hideValue(line: string): string {
  const [, head = '', value = ''] = /^(\s*(?:- )?(?:["']?[\w./-]+["']?:(?:\s+|$))?)(.*)$/s.exec(line) ?? [];
  return /^([|>][-+]?)?\s*$/.test(value) ? line : head + HIDDEN;
}

/** The lines of one document, with the values of a Secret and of keys that name a credential hidden too. */
function redactDocument(lines: readonly string[]): string[] {
  const isSecret = lines.some((line) => /\bkind["']?:\s*["']?Secret\b/.test(line));
  let hiddenUnder = Infinity;
  let configUnder = Infinity;
  let inKey = false;
  return lines.map((line, index) => {
    if (line.trim() && indentOf(line) <= hiddenUnder) hiddenUnder = Infinity;
    if (line.trim() && indentOf(line) <= configUnder) configUnder = Infinity;
    const isValue =
      /\bvalue["']?:/.test(line) && [-1, 0, 1].some((step) => SECRET_VARIABLE.test(lines[index + step] ?? ''));
    const hidden = (hiddenUnder < Infinity && configUnder === Infinity) || inKey;
    inKey = /-----BEGIN [A-Z ]*PRIVATE KEY/.test(line)
      ? !line.includes('-----END')
      : inKey && !line.includes('-----END');
    // A scheduler's config in a Secret is shown, since that is what a finding is about.
    if (
      /:\s*\|[-+]?\s*$/.test(line) &&
      lines.slice(index + 1, index + 4).some((next) => next.includes('kubescheduler.config'))
    )
      configUnder = indentOf(line);
    const holdsData = isSecret && /^\s*["']?(data|stringData)["']?:\s*\{?\s*$/.test(line);
    if (
      hiddenUnder === Infinity &&
      (holdsData || (SECRET_BLOCK.test(line) && !/\b(secret|serviceAccountToken):\s*$/.test(line)))
    )
      hiddenUnder = indentOf(line);
    if (hidden) return hideValue(line);
    const inline = isSecret ? line.replace(/(\b(?:data|stringData)["']?:\s*\{)[^}]+/g, `$1${HIDDEN}`) : line;
    return redactText(isValue ? inline.replace(/(\bvalue["']?:\s*)[^\s}][^}]*/, `$1${HIDDEN}`) : inline);
  });
}

/** The lines of a text, one for one, with credentials hidden. */
export function redactLines(lines: readonly string[]): string[] {
  const starts = [0, ...lines.flatMap((line, index) => (index && line.startsWith('---') ? index : []))];
  return starts.flatMap((start, index) => redactDocument(lines.slice(start, starts[index + 1])));
}
