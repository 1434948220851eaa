// What systemd has loaded after a unit's file and its drop-ins, and whether it accepts that.
import posix from 'path-browserify';
import type { Source } from '../../documents/source.js';
import type { Problem } from '../../setup/launch.js';
import { commandsIn, isTolerated, type ExecCommand } from './command.js';
import { problemOf, type UnitFlaw } from './flaw.js';
import { unknownSpecifierIn, withSpecifiers } from './specifiers.js';
import { assignmentsIn, wholeValue, type Assignment } from './syntax.js';

const COMMAND_KEY = /^Exec(Condition|Start|StartPre|StartPost|Reload|Stop|StopPost)$/;
/** The settings on which it depends what the process is given. */
const TELLING_KEYS = ['ExecStart', 'Environment', 'EnvironmentFile', 'WorkingDirectory', 'User'];
/** Any other value is passed over. */
const CHOICES = new Map([
  ['Type', /^(simple|exec|forking|oneshot|dbus|notify|notify-reload|idle)$/],
  ['Restart', /^(no|always|on-(success|failure|abnormal|watchdog|abort))$/],
]);

const REFUSED = 'systemd refuses the unit';

export class LoadedService {
  readonly sources: readonly Source[];
  /** Those of ExecStart. */
  commands: ExecCommand[] = [];
  /** The assignments that count, by key. An empty one has reset those before it. */
  private readonly values = new Map<string, Assignment[]>();
  /** The commands that were written last, whether or not they count. */
  private written: ExecCommand[] = [];
  private refusal?: UnitFlaw;
  private passedOver: { readonly flaw: UnitFlaw; readonly what: string; readonly hidesStart: boolean }[] = [];

  constructor(
    readonly name: string,
    /** Absent if the input has only drop-ins. */
    readonly main: Source | undefined,
    dropIns: readonly Source[],
  ) {
    this.sources = [main ?? [], dropIns].flat();
    for (const source of this.sources) this.readFile(source);
  }

  all(key: string): readonly Assignment[] {
    return this.values.get(key) ?? [];
  }

  get settings(): Map<string, string> {
    const lastOf = (all: readonly Assignment[]) =>
      all.slice(-1).map((last) => [last.key, withSpecifiers(wholeValue(last), this.name).text] as const);
    return new Map([...this.values.values()].flatMap(lastOf));
  }

  get isOneshot(): boolean {
    return this.all('Type').at(-1)?.value === 'oneshot';
  }

  /** Its commands, or else those that it would have without its flaws. */
  get meant(): readonly ExecCommand[] {
    return this.commands.length && !this.refusal ? this.commands : [...this.commands, ...this.written];
  }

  /** A flaw that ends the reading of the unit's own file fails the unit. In a drop-in, it only ends that file. */
  private readFile(source: Source): void {
    const assignments = assignmentsIn(source);
    for (const [index, assignment] of assignments.entries()) {
      const flaw = this.read(assignment);
      if (flaw && source === this.main) this.refusal ??= flaw;
      else if (flaw) {
        const starts = assignments.slice(index).filter(({ key, value }) => key === 'ExecStart' && value);
        if (starts.length) this.written = starts.flatMap((start) => commandsIn(start, this.name));
        this.passedOver.push({ flaw, what: 'the rest of this drop-in', hidesStart: starts.length > 0 });
        return;
      }
    }
  }

  private read(assignment: Assignment): UnitFlaw | undefined {
    const { section, key, value, at } = assignment;
    if (key === '[') {
      const remedy = 'Leave nothing but [Name] on its line. A comment needs a line of its own.';
      return { code: 'section-header', at, cause: 'This section header cannot be read', remedy };
    }
    const telling = TELLING_KEYS.find((each) => each.toLowerCase() === key.toLowerCase());
    if (telling && (section !== 'Service' || key !== telling)) this.passOver(assignment, telling);
    if (section !== (key === 'Description' ? 'Unit' : 'Service') || CHOICES.get(key)?.test(value) === false)
      return undefined;
    if (COMMAND_KEY.test(key)) return this.readCommands(assignment);
    if (key === 'WorkingDirectory' && value && !this.isFolder(assignment)) {
      const [cause, remedy] = [
        'WorkingDirectory is no plain absolute path',
        'Write it without quotes and without "..".',
      ];
      return value.startsWith('-') ? undefined : { code: 'working-directory', at, cause, remedy, values: [value] };
    }
    this.values.set(key, value ? [...this.all(key), assignment] : []);
    return undefined;
  }

  private isFolder({ value, at }: Assignment): boolean {
    const { text, unresolved } = withSpecifiers({ text: value.replace(/^-/, ''), at, unresolved: false }, this.name);
    return !unknownSpecifierIn(value) && (text === '~' || unresolved || isPlainPath(text));
  }

  private passOver(assignment: Assignment, meantKey: string): void {
    const { section, key, keyAt: at, value } = assignment;
    if (section?.startsWith('X-') || !value) return;
    const hidesStart = meantKey === 'ExecStart';
    if (hidesStart) this.written = commandsIn(assignment, this.name);
    const where = section === undefined ? 'before any section' : `in [${section}]`;
    const flaw =
      key === meantKey
        ? { code: 'wrong-section', at, cause: `${key} stands ${where}`, remedy: 'Put it under [Service].' }
        : { code: 'unknown-key', at, cause: `${key} is no setting`, remedy: `Write ${meantKey}, under [Service].` };
    this.passedOver.push({ flaw, what: 'it', hidesStart });
  }

  private readCommands(assignment: Assignment): UnitFlaw | undefined {
    const commands = commandsIn(assignment, this.name);
    const flawed = commands.find(({ flaw }) => flaw);
    if (assignment.key === 'ExecStart') {
      if (assignment.value) this.written = commands;
      else {
        [this.commands, this.passedOver] = [[], this.passedOver.filter(({ hidesStart }) => !hidesStart)];
        this.values.set('ExecStart', [assignment]);
      }
      this.commands.push(...commands.slice(0, flawed && commands.indexOf(flawed)));
      if (flawed?.flaw && isTolerated(flawed))
        this.passedOver.push({ flaw: flawed.flaw, what: 'this command', hidesStart: true });
    }
    return flawed && !isTolerated(flawed) ? flawed.flaw : undefined;
  }

  /** The checks of service_verify in systemd's service.c. */
  private flawOfWhole(): UnitFlaw | undefined {
    const [first, second] = this.commands;
    const [reset] = this.all('ExecStart');
    if (!first && reset) {
      const cause = 'This empty ExecStart clears the command, and no other follows';
      return { code: 'no-command', at: reset.keyAt, cause, remedy: 'Write the new ExecStart after the empty one.' };
    }
    if (second && !this.isOneshot) {
      const isOnOneLine = second.assignment === first?.assignment;
      return {
        code: 'second-command',
        at: isOnOneLine ? second.program.at : second.assignment.keyAt,
        cause: `${isOnOneLine ? 'A lone ; starts a second command in ExecStart' : 'This ExecStart adds to an earlier one'}, and only Type=oneshot may have several`,
        remedy: isOnOneLine
          ? 'Remove it, or move a command to ExecStartPre. A comment needs a line of its own.'
          : 'To replace the earlier command, put a line with an empty ExecStart= before this one.',
      };
    }
    const restart = this.all('Restart').at(-1);
    if (!this.isOneshot || !restart || !['always', 'on-success'].includes(restart.value)) return undefined;
    const cause = `Type=oneshot does not allow Restart=${restart.value}`;
    return { code: 'oneshot-restart', at: restart.at, cause, remedy: 'Remove Type=oneshot.' };
  }

  /** An error among them means that systemd starts nothing. */
  get problems(): Problem[] {
    const hiding = this.passedOver.findLast(({ hidesStart }) => hidesStart);
    const isEmptied = !this.commands.length && (this.main ?? this.all('ExecStart').length);
    const fatal = this.refusal ?? (isEmptied ? hiding?.flaw : undefined) ?? this.flawOfWhole();
    const ignored = this.passedOver.map(({ flaw, what }) =>
      flaw === fatal
        ? problemOf(flaw, 'error', `systemd ignores ${what}, and has no command to start`)
        : problemOf(flaw, 'warning', `systemd ignores ${what}`),
    );
    return fatal && fatal !== hiding?.flaw ? [problemOf(fatal, 'error', REFUSED), ...ignored] : ignored;
  }
}

/** systemd takes no `..` in the path of a setting. */
export const isPlainPath = (path: string): boolean => posix.isAbsolute(path) && !path.split('/').includes('..');
