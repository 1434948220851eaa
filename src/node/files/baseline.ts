// A baseline on the disk, and the paths by which it knows the files of the input.
import { existsSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { partition } from 'es-toolkit/array';
import type { RaisedFault } from '../../core/diagnosis/rule.js';
import { cached } from '../../core/documents/objects.js';
import { SchedkitError } from '../../core/errors.js';
import { formatBaseline, parseBaseline, whyNoBaseline } from '../../core/report/baseline-file.js';
import { matchBaseline } from '../../core/report/baseline.js';
import { PIPED, type PathNamer } from '../../core/report/identity.js';
import type { BaselineEntry, BaselineOutcome } from '../../core/report/report.js';
import { readNamedFile, slashed } from '../input/file-store.js';
import { isAtOrUnder, repositoryOf } from '../input/repository.js';
import type { SessionOptions } from '../session.js';
import { writeAtomically } from './atomic-write.js';

const real = (path: string) => (existsSync(path) ? realpathSync.native(path) : path);

/** The files and folders that the user named. */
const namedPaths = ({ paths = [], hostRoot, cwd = '.' }: SessionOptions) =>
  [...paths.filter((name) => name !== '-'), ...(hostRoot === undefined ? [] : [hostRoot])].map((name) =>
    real(resolve(cwd, name)),
  );

const checkoutOf = (options: SessionOptions) =>
  repositoryOf(namedPaths(options)[0] ?? real(resolve(options.cwd ?? '.')));

/** A folder may be reached through a link in one run and not in the next. */
function namerFrom(base: string, cwd = '.'): PathNamer {
  const names = new Map<string, string>();
  return (name) =>
    cached(names, name, () => {
      const path = resolve(cwd, name);
      const isFolder = existsSync(path) && statSync(path).isDirectory();
      return slashed(relative(base, isFolder ? real(path) : join(real(dirname(path)), basename(path)))) || '.';
    });
}

/** Names paths from the top of the input's git checkout, or else from the working directory. */
export const namerInCheckout = (options: SessionOptions): PathNamer =>
  namerFrom(checkoutOf(options) ?? real(resolve(options.cwd ?? '.')), options.cwd);

export class BaselineFile {
  private readonly path: string;
  /** The folder that its paths start from: its own, unless it is kept outside the input's checkout. */
  private readonly base: string;
  private readonly named: readonly string[];
  private readonly nameOf: PathNamer;
  private readonly entries: readonly BaselineEntry[];

  constructor(
    private readonly name: string,
    private readonly purpose: 'read' | 'write',
    private readonly options: SessionOptions,
  ) {
    if (!name || name === '-') throw new SchedkitError('usage', 'give the path of a file as the baseline');
    this.path = resolve(options.cwd ?? '.', name);
    const [folder, checkout] = [real(dirname(this.path)), checkoutOf(options)];
    this.base = checkout === undefined || isAtOrUnder(folder, checkout) ? folder : checkout;
    this.named = namedPaths(options);
    this.nameOf = namerFrom(this.base, options.cwd);
    this.entries = purpose === 'read' ? this.read() : this.readBeforeWriting();
  }

  /** One that is being written holds nothing back yet. */
  held(faults: readonly RaisedFault[]): ReadonlySet<RaisedFault> {
    return matchBaseline(this.purpose === 'read' ? this.entries : [], faults, this.nameOf).held;
  }

  /** The faults that are left to report, after the file has been written if that is its purpose. */
  settle(faults: readonly RaisedFault[]): { faults: readonly RaisedFault[]; baseline: BaselineOutcome } {
    const { found, fresh, heldBack, unused } = matchBaseline(this.entries, faults, this.nameOf);
    const [notFound, elsewhere] = partition(unused, (entry) => this.wasChecked(entry));
    const written = this.purpose === 'write';
    if (written) this.write([...elsewhere, ...found]);
    return {
      faults: written ? [] : fresh,
      baseline: { file: this.name, written, heldBack: written ? found.length : heldBack, notFound },
    };
  }

  /** A run over a part of a repository says nothing of the entries for the rest. */
  private wasChecked({ file, args }: BaselineEntry): boolean {
    if (file === PIPED) return this.options.paths?.includes('-') ?? false;
    const paths = [file ?? args?.folders ?? []].flat().map((name) => resolve(this.base, name));
    if (!paths.length) return this.options.live !== undefined;
    return paths.every((path) => !existsSync(path) || this.named.some((named) => isAtOrUnder(path, named)));
  }

  private read(): BaselineEntry[] {
    if (!existsSync(this.path))
      throw new SchedkitError(
        'unreadable',
        `the baseline ${this.name} does not exist; make it with --write-baseline, or give --no-baseline`,
      );
    return parseBaseline(readNamedFile(this.name, this.options.cwd));
  }

  /** It fails before any fix is made. A damaged baseline is replaced, and any other file is left alone. */
  private readBeforeWriting(): BaselineEntry[] {
    const refuse = (why: string) => new SchedkitError('unwritable', `cannot write the baseline ${this.name}: ${why}`);
    if (!existsSync(dirname(this.path))) throw refuse('its folder does not exist');
    if (!existsSync(this.path)) return [];
    if (!statSync(this.path).isFile()) throw refuse('it is not a regular file');
    const source = readNamedFile(this.name, this.options.cwd);
    const why = source.text.trim() && whyNoBaseline(source);
    if (why) throw refuse(`${why}. The file was left as it is.`);
    try {
      return parseBaseline(source);
    } catch {
      return [];
    }
  }

  private write(entries: readonly BaselineEntry[]): void {
    const path = real(this.path);
    const owner = statSync(path, { throwIfNoEntry: false });
    writeAtomically([{ path, content: formatBaseline(entries), mode: owner ? owner.mode & 0o7777 : 0o644, owner }]);
  }
}
