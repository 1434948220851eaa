// Random units with drop-ins: mostly sound ones, with the slips that people make.
import { UNIT_FOLDERS } from '../../src/core/distributions/systemd/drop-ins.js';
import type { Random } from './random.js';

export interface UnitInput {
  readonly name: string;
  /** By their paths on the node. */
  readonly files: Readonly<Record<string, string>>;
}

const PROGRAM = '/nowhere/kube-scheduler';
const PROGRAMS = [
  'no-such-program',
  'bin/x',
  './x',
  '/nowhere/',
  '"/no where/x"',
  '%E/none',
  '${BIN}/x',
  "/no'x",
  '',
  '..',
];
const PREFIXES = ['-', '@', ':', '+', '!', '!!', '-@', '@-:', '+!', '!+', '--', '!-!', '!!!', '- '];
const WORDS = ['--v=2', '--config=/etc/a.yaml', '--kubeconfig', '/etc/b', '$ARGS', '--a=${A}', '$$', 'é'];
const PIECES = [
  ...['a', '--b=', '#', ';', '=', '[', '""', '"c d"', "'e f'", `"g'h"`, `'i\\'j'`, '"k\\"l"', '" ; "', '\\;', '";"'],
  ...['\\\\', '\\n', '\\t', '\\s', '\\ ', '\\q', '\\x41', '\\x4', '\\x00', '\\101', '\\000', '\\400', '\\u00e9'],
  ...['\\U0001F600', '\\U00110000', '%%', '%n', '%N', '%p', '%i', '%j', '%t', '%S', '%C', '%L', '%E', '%-', '%%z'],
];
const FATAL_PIECES = ['"', "'", '%z', '%k', '%9'];
const GAPS = [
  ...[
    '\t',
    '  ',
    '\\\n',
    ' \\\n\t',
    ' \\ \n',
    ' \\\t\n',
    ' \\\\\n',
    ' \\\\\\\n',
    '\n  ',
    ' \\\n\n',
    ' \\\n  \n',
    ' \\\n\\\n',
  ],
  ...[
    ' \\\n# note\n',
    ' \\\n  ; note \\\n',
    ' \\\n#a\n\n',
    ' \\ # note\n',
    ' # note \\\n',
    ' ; ',
    ' \\\n;\n',
    ' \\\r',
    ' \\\n\r',
  ],
];
const HEADERS = [
  '[Unit]',
  '[Install]',
  '[service]',
  '[X-Own]',
  '[Service] # a',
  '[Service',
  ' [Service] ',
  '[ Service ]',
  '["a"]',
  '',
];
const OTHER_LINES = [
  ...['', '# note', '; note', '# note \\', '  # ExecStart=/nowhere/old', 'words', '=a', '--v=4', 'X-Own=1 \\'],
  ...['Type=oneshot', 'Type=oneshot', 'Type=simple', 'Type=Oneshot', 'Type=', 'Restart=always', 'Restart=on-failure'],
  ...['Restart=never', 'ExecStart=', 'ExecStart = ', 'execstart=/nowhere/y', 'Environment=', 'EnvironmentFile='],
  ...['User=kube', 'User=', 'User=%p'],
];
const PATHS = [
  '/etc/a',
  '-/etc/b',
  '/etc/%N',
  '-%E/c',
  'etc/d',
  '-e',
  '"/etc/f"',
  '/etc/../g',
  '/etc/h i',
  '/%z',
  '-/%z',
  '',
];

const mostly = <T>(random: Random, usual: T, others: readonly T[], rarely = 0.15) =>
  random.chance(rarely) ? random.pick(others) : usual;

function word(random: Random): string {
  if (random.chance(0.6)) return random.pick(WORDS);
  return random.several(1, 3, () => random.pick(random.chance(0.04) ? FATAL_PIECES : PIECES)).join('');
}

const joined = (random: Random, words: readonly string[]) =>
  words.reduce((line, next) => line + mostly(random, random.pick([' ', ' \\\n  ']), GAPS, 0.2) + next) +
  mostly(random, '', [' ', ' \\', ' \\ ', ' ;', ' \\\n'], 0.1);

function command(random: Random): string {
  const program = mostly(random, '', PREFIXES, 0.25) + mostly(random, PROGRAM, PROGRAMS, 0.1);
  return joined(random, [program, ...random.several(0, 5, () => word(random))]);
}

function variable(random: Random): string {
  const assignment = `${mostly(random, random.pick(['A=', 'B=', 'ARGS=']), ['1A=', 'a-b=', '', '='])}${word(random)}`;
  return random.pick([assignment, assignment, `"${assignment} x"`, `'${assignment}'`]);
}

function line(random: Random): string {
  return random.pick([
    () => random.pick(OTHER_LINES),
    () => random.pick(OTHER_LINES),
    () => mostly(random, '[Service]', HEADERS, 0.4),
    () =>
      `Environment=${joined(
        random,
        random.several(1, 3, () => variable(random)),
      )}`,
    () => `EnvironmentFile=${random.pick(PATHS)}`,
    () => `WorkingDirectory=${mostly(random, '/var/lib/a', PATHS, 0.4)}`,
    () => (random.chance(0.3) ? `${random.pick(['ExecStart', 'ExecStop', 'ExecReload'])}=${command(random)}` : ''),
  ])();
}

function file(random: Random, start: readonly string[]): string {
  const lines = () => random.several(0, 3, () => line(random));
  const text = [mostly(random, '[Service]', HEADERS, 0.05), ...lines(), ...start, ...lines()].join('\n');
  return (text + mostly(random, '\n', [''])).replaceAll('\n', mostly(random, '\n', ['\r\n']));
}

export function randomUnit(random: Random): UnitInput {
  const name = mostly(random, 'kube-scheduler.service', ['a-b-c.service', 'kube-scheduler@one.service']);
  const start = () => `${mostly(random, 'ExecStart=', ['  ExecStart = ', 'ExecStart=\\\n'])}${command(random)}`;
  const owners = ['service', 'kube-.service', 'a-.service', 'a-b-.service', 'kube-scheduler@.service', 'other.service'];
  const units = random.several(1, 2, () => [`${random.pick(UNIT_FOLDERS)}/${name}`, file(random, [start()])] as const);
  const dropIns = random.several(0, random.pick([0, 2, 5]), () => {
    const fileName = random.pick(['10-a.conf', '9-b.conf', 'Z.conf', 'override.conf', 'override.conf', '.hidden.conf']);
    const text = file(random, random.pick([[], [], ['ExecStart=', start()], ['ExecStart=', start()], [start()]]));
    return [
      `${random.pick(UNIT_FOLDERS)}/${mostly(random, name, owners, 0.4)}.d/${fileName}`,
      mostly(random, text, [''], 0.05),
    ] as const;
  });
  return { name, files: Object.fromEntries([...units, ...dropIns]) };
}
