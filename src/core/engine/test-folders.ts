// A program's tests keep manifests that are broken on purpose, or that the test completes before it applies them.
import type { RaisedFault } from '../diagnosis/rule.js';
import { fileOf } from '../documents/locate.js';
import type { Input } from './session.js';

const TEST_DATA = /\/(test[-_]?data|(test[-_])?fixtures|__fixtures__)$/;
/** These may also be the name of an environment, so they count only if they hold code. */
const TESTS = /\/(tests?|testing|e2e|integration|vendor)$/;
const CODE = /\.(go|py|rs|java|[jt]s|bats)$/;

function foldersOf(path: string): string[] {
  const segments = path.split('/');
  return segments.map((_, index) => segments.slice(0, index + 1).join('/'));
}

/** Makes a note, with an assumption, of each fault in a folder of tests that the user did not name, but only met. */
export function againstTestFolders({ files, named }: Input): (fault: RaisedFault) => RaisedFault {
  let withCode: Set<string> | undefined;
  const holdsCode = (folder: string) =>
    (withCode ??= new Set(files.entries.flatMap(({ path }) => (CODE.test(path) ? foldersOf(path) : [])))).has(folder);
  return (fault) => {
    if (!fault.at) return fault;
    const folders = foldersOf(fileOf(fault.at).path ?? '');
    const start = folders.findLastIndex((folder) => named.has(folder));
    const folder = folders
      .slice(start + 1)
      .find((each) => TEST_DATA.test(each) || (TESTS.test(each) && holdsCode(each)));
    if (start < 0 || folder === undefined) return fault;
    const assumed = `this is applied as it stands, though it lies in a folder named ${folder.split('/').at(-1) ?? ''}`;
    const assumption = { kind: 'test-folder', assumed, settle: 'give its file or folder as a path' } as const;
    return { ...fault, severity: 'info', assumes: [...(fault.assumes ?? []), assumption] };
  };
}
