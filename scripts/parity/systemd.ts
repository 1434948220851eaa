// Compares schedkit's reading of a unit and its drop-ins with what `systemd-analyze verify` loads. Nothing is started.
import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { unitFilesIn, UNIT_FOLDERS } from '../../src/core/distributions/systemd/drop-ins.js';
import { UnitEnvironment } from '../../src/core/distributions/systemd/environment.js';
import { LoadedService } from '../../src/core/distributions/systemd/service.js';
import type { NodeFiles } from '../../src/core/setup/files.js';
import { inWorkspace } from '../../src/node/processes/workspace.js';
import type { Comparison } from './comparison.js';
import { randomUnit, type UnitInput } from './systemd-units.js';

interface Answer {
  /** It loads the unit, and has a command to start. */
  readonly accepted: boolean;
  readonly loaded?: {
    /** Without the first word, which `@` replaces. */
    readonly args: readonly (readonly string[])[];
    /** That of the first command. */
    readonly program?: string;
    readonly environment: readonly string[];
    readonly environmentFiles: readonly string[];
    readonly workingDirectory: string;
    readonly user?: string;
  };
}

const ESCAPED: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** The dump quotes a word as a shell would need it, with C escapes for control characters. */
function wordsOfDump(line: string): string[] {
  return [...line.matchAll(/"((?:[^"\\]|\\.)*)"|[^ ]+/g)].map(
    ({ 0: plain, 1: quoted }) =>
      quoted?.replace(/\\([0-7]{3}|.)/g, (_, escape: string) =>
        escape.length > 1 ? String.fromCharCode(parseInt(escape, 8)) : (ESCAPED[escape] ?? escape),
      ) ?? plain,
  );
}

function answerOf(dump: string, log: string): Answer {
  const valuesOf = (key: string, text = dump) =>
    [...text.matchAll(new RegExp(`^\t+${key}: ([^]*?)\n(?=\t\t[A-Z-]|\t\t\tC|$(?![^]))`, 'gm'))].map(
      ([, value = '']) => value,
    );
  const commands = valuesOf('Command Line', /-> ExecStart:\n((?:\t{3}.*\n)*)/.exec(dump)?.[1] ?? '');
  if (!commands.length) return { accepted: false };
  return {
    accepted: true,
    loaded: {
      args: commands.map((line) => wordsOfDump(line).slice(1)),
      program: /Command (.*) is not executable/.exec(log)?.[1],
      environment: valuesOf('Environment').sort(),
      environmentFiles: valuesOf('EnvironmentFile'),
      workingDirectory: valuesOf('WorkingDirectory')[0] ?? '',
      user: valuesOf('User')[0],
    },
  };
}

async function ask(binary: string, { name, files }: UnitInput, root: string): Promise<Answer> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(root, path)), { recursive: true });
    await writeFile(join(root, path), text);
  }
  const env = {
    SYSTEMD_LOG_LEVEL: 'debug',
    SYSTEMD_UNIT_PATH: UNIT_FOLDERS.map((folder) => join(root, folder)).join(':'),
    SYSTEMD_ENVIRONMENT_GENERATOR_PATH: join(root, 'none'),
    TMPDIR: root,
  };
  // It fails on every unit here, since neither the program nor sysinit.target is there.
  const { dump, log } = await new Promise<{ dump: string; log: string }>((resolve) =>
    execFile(binary, ['verify', '--man=no', name], { env, cwd: root }, (_, dump, log) => resolve({ dump, log })),
  );
  if (!log.includes(`Handling ${name}`)) throw new Error(`systemd-analyze did not read the unit:\n${log}`);
  return answerOf(dump, log);
}

const NO_NODE: NodeFiles = { read: () => ({ state: 'unknown', why: 'there is no node' }), pathOf: () => undefined };

function ownAnswer({ name, files }: UnitInput): Answer {
  const sources = Object.entries(files).map(([path, text]) => ({ name: path, path, text, origin: 'file' as const }));
  const { main, dropIns = [] } = unitFilesIn(sources).find((unit) => unit.name === name) ?? {};
  const service = new LoadedService(name, main, dropIns);
  const { commands, settings, problems } = service;
  if (!commands.length || problems.some(({ severity }) => severity === 'error')) return { accepted: false };
  const { variables, paths } = new UnitEnvironment(service, NO_NODE);
  return {
    accepted: true,
    loaded: {
      args: commands.map(({ args }) => args.map(({ text }) => text)),
      program: commands[0]?.prefixes.includes('-') ? undefined : commands[0]?.program.text,
      environment: [...variables].map(([key, { text }]) => `${key}=${text}`).sort(),
      environmentFiles: paths,
      workingDirectory: settings.get('WorkingDirectory')?.replace(/^-/, '') ?? '/',
      user: settings.get('User'),
    },
  };
}

export const UNITS: Comparison<UnitInput, Answer> = {
  draw: randomUnit,
  ask: (binary, input) => inWorkspace((root) => ask(binary, input, root)),
  differ(_, input, real) {
    const own = ownAnswer(input);
    // With the prefix -, systemd-analyze does not look for the program, and so does not name it.
    const expected = real.loaded && { ...real.loaded, program: own.loaded?.program && real.loaded.program };
    const said = `systemd has ${JSON.stringify(real)}, and schedkit ${JSON.stringify(own)}`;
    return Promise.resolve(isDeepStrictEqual(own.loaded, expected) ? undefined : said);
  },
  kept: (answer) => answer,
};
