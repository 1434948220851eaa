import { range } from 'es-toolkit/math';
import { SchedkitError } from '../../core/errors.js';
import type { ReleaseData } from '../../core/releases/data-format.js';
import { runCommand } from '../../node/processes/command.js';

/** How Go's parsers word a value that they refuse, by the type that `--help` would print. */
const PARSERS = { int: /ParseU?[Ii]nt/, float32: /ParseFloat/, duration: /invalid duration/ };

const VERSION_FLAGS = ['emulated-version', 'min-compatibility-version'];
const NO_CONFIG = '/dev/null/none';

/** A config that is not there stops it once it has validated and logged its flags. */
const wordsOn = async (binary: string, argument: string) =>
  (await runCommand(binary, [`--config=${NO_CONFIG}`, argument])).stderr;

/** The range that `--help` prints is wrong in 1.32. */
async function acceptedReleases(binary: string, flag: string, newest: number): Promise<string[]> {
  const releases = range(newest - 5, newest + 1).map((minor) => `1.${minor}`);
  const said = await Promise.all(releases.map((release) => wordsOn(binary, `--${flag}=${release}`)));
  return releases.filter((_, index) => said[index]?.includes(NO_CONFIG));
}

/** `--help` lists only the flags that a build has added to the scheduler's own sections. Its log lists them all. */
async function unlistedFlags(binary: string, listed: ReleaseData['flags']): Promise<[string, string][]> {
  const said = (argument: string) => wordsOn(binary, argument);
  const names = (await said('-v=1')).match(/(?<=FLAG: --)[\w.-]+(?==)/g) ?? [];
  const typeOf = async (name: string): Promise<[string, string]> => {
    if (!(await said(`--${name}`)).includes('needs an argument')) return [name, ''];
    const refusal = await said(`--${name}=x`);
    return [name, Object.entries(PARSERS).find(([, words]) => words.test(refusal))?.[0] ?? 'string'];
  };
  return Promise.all(names.filter((name) => !(name in listed)).map(typeOf));
}

/** A scheduler's flags, and the values that its `--help` names for some. */
export async function readFlags(binary: string): Promise<Pick<ReleaseData, 'flags' | 'flagValues'>> {
  const { stdout } = await runCommand(binary, ['--help']);
  const lines = [...stdout.matchAll(/^\s+(?:-\w, )?--([\w.-]+)(?: (\S+))?(?: {2,}|$)/gm)];
  const flags = Object.fromEntries(lines.map(([, name = '', type = '']) => [name, type.includes('[=') ? '' : type]));
  if (!('write-config-to' in flags))
    throw new SchedkitError('usage', `${binary} is no kube-scheduler: its --help does not list --write-config-to`);
  const listed = (pattern: RegExp, text = stdout) => [...new Set(text.match(pattern))];
  const newest = Number(/kube=1\.\d+\.\.1\.(\d+)/.exec(stdout)?.[1]);
  const versions = VERSION_FLAGS.filter((flag) => newest && flag in flags).map(
    async (flag) => [flag, await acceptedReleases(binary, flag, newest)] as const,
  );
  const flagValues = {
    'logging-format': listed(/(?<=")\w+(?=")/g, /Permitted formats: .*/.exec(stdout)?.[0] ?? '"text"'),
    'tls-cipher-suites': listed(/\bTLS_\w+/g),
    'tls-min-version': listed(/\bVersionTLS\d+/g),
    ...Object.fromEntries(await Promise.all(versions)),
  };
  return { flags: { ...flags, ...Object.fromEntries(await unlistedFlags(binary, flags)) }, flagValues };
}
