import { fileOf } from '../../documents/locate.js';
import { distinct } from '../../documents/objects.js';
import type { Source } from '../../documents/source.js';
import type { Argument } from '../../setup/argv.js';
import type { NodeFiles } from '../../setup/files.js';
import type { Problem } from '../../setup/launch.js';
import type { Assumption, Gap } from '../../statement.js';
import type { Survey } from '../distribution.js';
import type { ExecCommand } from './command.js';
import { unitFilesIn, type UnitFiles } from './drop-ins.js';
import { UnitEnvironment } from './environment.js';
import { problemOf } from './flaw.js';
import { withLostLines } from './lost-lines.js';
import { LoadedService } from './service.js';
import { TEMPLATE_LINE } from './syntax.js';
import { withVariables } from './variables.js';

export { UNIT_FOLDERS } from './drop-ins.js';

/** A program that a systemd service starts, with the service's drop-ins applied. */
export interface Unit {
  readonly name: string;
  /** The file that has its ExecStart. */
  readonly source: Source;
  /** The words of ExecStart, the program first. Where a problem keeps them from working, they are as they were meant. */
  readonly command: readonly Argument[];
  readonly environment: ReadonlyMap<string, string>;
  /** The last value of each key of [Service], and the Description. */
  readonly settings: ReadonlyMap<string, string>;
  /** What systemd refuses, ignores, or takes otherwise than it was meant. */
  readonly problems: readonly Problem[];
  readonly gaps: readonly Gap[];
}

/** A unit or a drop-in, but not the link to one that enables it. */
export const UNIT_FILE = /(?<!\.(wants|requires)\/[^/]*)(\.service|[./]service\.d\/[^/]+\.conf)$/i;

export const isUnit = ({ path, origin, text }: Source): boolean =>
  origin === 'stdin' ? /^\[(Unit|Service)\]\s*$/m.test(text.slice(0, 2000)) : UNIT_FILE.test(path ?? '');

/** A drop-in that is given without its unit adds to the command that nearly every unit has. */
function addsToUnseen(service: LoadedService, { assignment }: ExecCommand): Problem[] {
  if (service.main || service.all('ExecStart').length || service.commands.length !== 1 || service.isOneshot) return [];
  const assumed = `${service.name} has an ExecStart, and is not of Type=oneshot`;
  const flaw = {
    code: 'second-command',
    at: assignment.keyAt,
    cause: "This ExecStart adds to the unit's own, and only Type=oneshot may have several",
    remedy: "To replace the unit's command, put a line with an empty ExecStart= before this one.",
    assumes: [{ kind: 'node', assumed, settle: 'add the unit to the input, or give --host-root' }],
  } as const;
  return [problemOf(flaw, 'error', 'systemd refuses the unit')];
}

function problemsOfService(service: LoadedService, { main, isPaired }: UnitFiles): Problem[] {
  const paired: Assumption = {
    kind: 'pairing',
    assumed: `this drop-in is for ${main?.name ?? ''}`,
    settle: 'check only the paths that go together, or give --host-root',
  };
  return service.problems.map((problem) =>
    isPaired && problem.code === 'second-command' && fileOf(problem.at) !== main
      ? { ...problem, assumes: [paired] }
      : problem,
  );
}

function settingsOf(service: LoadedService, { prefixes }: ExecCommand): Map<string, string> {
  const { settings } = service;
  const folder = settings.get('WorkingDirectory');
  if (folder) settings.set('WorkingDirectory', folder.replace(/^-/, ''));
  // These prefixes keep the command root's.
  if (/^[+!]$/.test(prefixes.replace(/[-@:|]/g, ''))) settings.delete('User');
  return settings;
}

function readUnit(files: UnitFiles, node: NodeFiles): Unit[] {
  const { name, main, dropIns } = files;
  // An empty file masks the unit.
  if (main?.text === '') return [];
  const service = new LoadedService(name, main, dropIns);
  const environment = new UnitEnvironment(service, node);
  const template = service.sources.find(({ text }) => TEMPLATE_LINE.test(text));
  // Of several commands for one program, a oneshot service never gets past the first. Any other meant the last.
  const commands = service.isOneshot ? service.meant : service.meant.toReversed();
  return distinct(commands, ({ program }) => program.text).map((written) => {
    const { command, problems: ofLines } = withLostLines(written, name);
    const { words, problems: ofWords } = withVariables(command, environment);
    const problems = [
      ...ofLines,
      ...ofWords,
      // A slip that spoils the command as well is the better account of it.
      ...problemsOfService(service, files).filter(
        ({ at }) => at !== written.flaw?.at || ![...ofWords, ...ofLines].some(({ severity }) => severity === 'error'),
      ),
      ...addsToUnseen(service, command),
      ...environment.problems,
    ];
    const hasVariables = command.args.some(({ text }) => text.includes('$'));
    const unread = (hasVariables ? environment.unread : []).map((path) => ({
      code: 'placeholder',
      what: `the variables of ${name}`,
      why: `its EnvironmentFile ${path} is not in the input`,
    }));
    const why = 'it is a template; check its rendered output';
    return {
      name,
      source: command.assignment.at.source,
      command: words,
      environment: new Map([...environment.variables].map(([key, { text }]) => [key, text])),
      settings: settingsOf(service, command),
      problems: template ? [] : distinct(problems, ({ code, message }) => `${code} ${message}`),
      gaps: template ? [{ code: 'template', what: `the syntax of ${template.name}`, why }, ...unread] : unread,
    };
  });
}

export const unitsIn = ({ sources, node }: Pick<Survey, 'sources' | 'node'>): Unit[] =>
  unitFilesIn(sources.filter(isUnit)).flatMap((files) => readUnit(files, node));
