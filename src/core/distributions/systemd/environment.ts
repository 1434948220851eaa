// The variables of a service, and what they make of its command.
import type { Span } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';
import type { NodeFiles } from '../../setup/files.js';
import type { Problem } from '../../setup/launch.js';
import { variablesInFile, type UnitVariable } from './environment-file.js';
import { problemOf, type UnitFlaw } from './flaw.js';
import { isPlainPath, type LoadedService } from './service.js';
import { unknownSpecifierIn, withSpecifiers } from './specifiers.js';
import { wholeValue, wordsIn, type Assignment } from './syntax.js';

const NAME = /^[A-Za-z_]\w*$/;
/** In the value of a `$VAR`, quotes need not be closed, and a backslash only takes the next character as it is. */
const SPLIT = /(?:[^ \t\r\n"'\\]|\\[^]?|"(?:[^"\\]|\\[^]?)*"?|'(?:[^'\\]|\\[^]?)*'?)+/g;
const QUOTING = /\\([^]?)|"((?:[^"\\]|\\[^]?)*)"?|'((?:[^'\\]|\\[^]?)*)'?/g;

/** The words of a value, each at its place if it stands there literally. */
function wordsOfValue({ text: value, at, unresolved }: UnitVariable): Argument[] {
  const written = at.source.text.slice(at.start, at.end);
  let from = written.indexOf('=');
  return (value.match(SPLIT) ?? []).map((word) => {
    const text = word.replace(
      QUOTING,
      (_, escaped?: string, double?: string, single?: string) =>
        escaped ?? (double ?? single ?? '').replace(/\\([^]?)/g, '$1'),
    );
    const index = written.indexOf(word, from);
    if (index >= 0) from = index + word.length;
    const place: Span = index < 0 ? at : { ...at, start: at.start + index, end: at.start + from };
    return { text, at: place, unresolved };
  });
}

export class UnitEnvironment {
  readonly variables = new Map<string, UnitVariable>();
  /** The paths of the files that count, as systemd lists them: an optional one has a `-`. */
  readonly paths: string[] = [];
  /** Those that the input does not show. */
  readonly unread: string[] = [];
  readonly problems: Problem[] = [];
  /** What systemd passes over, by the variable that it was meant for. */
  readonly ignored = new Map<string, UnitFlaw>();
  /** No kernel takes a longer command line, and a small unit could otherwise expand to gigabytes. */
  private room = 2 ** 21;

  constructor(
    private readonly service: LoadedService,
    private readonly node: NodeFiles,
  ) {
    for (const assignment of service.all('Environment')) this.readLine(assignment);
    // A file beats Environment, wherever it stands.
    for (const assignment of service.all('EnvironmentFile')) this.readFile(assignment);
    for (const { text } of service.all('UnsetEnvironment').flatMap(wordsIn)) {
      const [name = '', value] = text.split(/=(.*)/s);
      if (value === undefined || value === this.variables.get(name)?.text) this.variables.delete(name);
    }
  }

  /** Nothing outside the input sets a variable. */
  private get isComplete(): boolean {
    return this.service.main !== undefined && !this.unread.length;
  }

  /** In a unit that has no file of variables and never assigns this one, `${NAME}` is rather left for a script to fill in. */
  isUnset(name: string): boolean {
    const isOwn = this.paths.length > 0 || this.service.sources.some(({ text }) => text.includes(`${name}=`));
    return this.isComplete && isOwn && !this.variables.has(name);
  }

  private readLine(assignment: Assignment): void {
    let last = '';
    for (const word of wordsIn(assignment)) {
      const { text, at, unresolved } = withSpecifiers(word, this.service.name);
      const [name = '', value] = text.split(/=(.*)/s);
      const isBroken = word.hasOpenQuote || word.hasUnknownEscape;
      const isAssignment = NAME.test(name) && value !== undefined;
      if (isAssignment) last = name;
      if (isAssignment && !isBroken && !unknownSpecifierIn(word.text))
        this.variables.set(name, { name, text: value, at, unresolved });
      else if (!this.ignored.has(last))
        this.ignored.set(last, {
          code: 'ignored-variable',
          at,
          cause: isAssignment ? `The value of ${last} cannot be read` : `The value of ${last} ends at its first space`,
          remedy: `Write Environment="${last}=…" with both quotes, %% for a percent sign and \\\\ for a backslash.`,
        });
      if (isBroken) return;
    }
  }

  private readFile(assignment: Assignment): void {
    const { value, at } = assignment;
    const { text, unresolved } = withSpecifiers(wholeValue(assignment), this.service.name);
    const path = text.replace(/^-/, '');
    if (unknownSpecifierIn(value) || !(unresolved || isPlainPath(path))) {
      const [cause, remedy] = [
        'EnvironmentFile is no plain absolute path',
        'Write it without quotes and without "..".',
      ];
      const flaw = { code: 'environment-path', at, cause, remedy, values: [path] };
      this.problems.push(problemOf(flaw, 'warning', 'systemd ignores it'));
      if (/[{$<]/.test(path)) this.unread.push(path);
      return;
    }
    this.paths.push(text);
    const lookup = unresolved || /[*?[{$]/.test(path) ? undefined : this.node.read(path, 'other', at.source);
    if (lookup?.state !== 'found') this.unread.push(path);
    if (lookup?.state === 'absent' && path === text) {
      const remedy = 'Put the file there, or write a - before its path to make it optional.';
      const cause = `The unit needs its EnvironmentFile, but ${lookup.why}`;
      const flaw = { code: 'environment-file', at, cause, remedy, assumes: lookup.assumes, values: [path] };
      this.problems.push(problemOf(flaw, 'error', 'systemd does not start it'));
    }
    for (const variable of lookup?.state === 'found' ? variablesInFile(lookup.source) : []) {
      const exported = /^export\s+(\w+)$/.exec(variable.name)?.[1];
      if (NAME.test(variable.name)) this.variables.set(variable.name, variable);
      else if (exported)
        this.ignored.set(exported, {
          code: 'ignored-variable',
          at: { ...variable.at, end: variable.at.start + variable.name.length },
          cause: 'An EnvironmentFile is no shell script, and has no export',
          remedy: `Write ${exported}=… without export.`,
        });
    }
  }

  /** A word that starts with a bare `$` becomes the words of that variable, and `${VAR}` stays within its word. */
  expand(word: Argument): Argument[] {
    for (const [, name = ''] of word.text.matchAll(/\$\{?(\w+)/g))
      this.room -= this.variables.get(name)?.text.length ?? 0;
    if (this.room < 0) return [{ ...word, unresolved: true }];
    if (/^\$(?![{$])/.test(word.text)) {
      const variable = this.variables.get(word.text.slice(1));
      const words = variable ? wordsOfValue(variable) : [];
      return words.length || this.isComplete ? words : [{ ...word, unresolved: true }];
    }
    let { unresolved = false } = word;
    const text = word.text.replace(/\$\$|\$\{([^}:]*)\}|\$\{[^}:]*:?/g, (written, name?: string) => {
      if (name === undefined) return written === '$$' ? '$' : written;
      const variable = this.variables.get(name);
      const isOpen = variable ? !variable.text && !this.isComplete : !this.isUnset(name);
      unresolved ||= isOpen || Boolean(variable?.unresolved);
      return isOpen ? written : (variable?.text ?? '');
    });
    return [{ text, at: word.at, unresolved }];
  }
}
