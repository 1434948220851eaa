// Applies a folder of patches to the scheduler's pod, as kubeadm does.
import posix from 'path-browserify';
import { Field, isList, isMapping } from '../../../documents/field.js';
import type { Place } from '../../../documents/locate.js';
import { isTemplate, parse } from '../../../documents/parse.js';
import type { ShapeFault } from '../../../documents/shape.js';
import type { Source } from '../../../documents/source.js';
import type { Problem } from '../../../setup/launch.js';
import { orRefusal, PatchRefusal } from '../../../documents/assembled.js';
import type { PatchFile, PatchFolder } from './files.js';
import { jsonPatched } from '../../../documents/json-patch.js';
import { mergePatched, strategicPatched } from './merge.js';
import { POD } from './pod-shape.js';

export interface PatchedPod {
  readonly pod: Field;
  /** The files that were applied, in order. */
  readonly applied: readonly PatchFile[];
  readonly problems: readonly Problem[];
  /** Why the pod may be patched further. */
  readonly unknown?: string;
}

const NAME = /^kube-scheduler[^.+]*(\+)?(json|merge|strategic)?/;
const NAMING = 'Name it kube-scheduler[suffix][+strategic|+merge|+json].yaml, or the same with .json.';
const TEMPLATE_NAME = /\.(j2|jinja2?|tpl|tmpl|gotmpl|tftpl|template|erb|envsubst|in)$/;

const lineAt = (source: Source, start = 0): Place => ({
  source,
  start,
  end: start + source.text.slice(start).search(/\r?\n|$/),
});

function refused(name: string, at: Place, cause: string, remedy: string): Problem {
  const message = `kubeadm refuses the patch ${name}, and writes no pod: ${cause}.`;
  const values = at instanceof Field ? [at.text] : [];
  return { code: 'patch-refused', args: { file: name }, severity: 'error', at, message, remedy, values };
}

/** Where a document starts that has only comments. */
function emptyDocumentIn({ text }: Source): number | undefined {
  let start = 0;
  for (const part of text.split(/^(?=---)/m)) {
    if (/^\s*#/m.test(part) && !/^(?!---)[ \t]*[^\s#]/m.test(part)) return start + part.search('#');
    start += part.length;
  }
  return undefined;
}

function patchedBy(pod: Field, patch: Field, type: string): Field {
  if (type === 'json') return jsonPatched(pod, patch);
  if (isMapping(patch.value)) return (type === 'merge' ? mergePatched : strategicPatched)(pod, patch);
  const remedy = isList(patch.value) ? 'For a JSON patch, put +json before the extension.' : 'Write a part of a Pod.';
  throw new PatchRefusal(patch, `its name makes it a ${type} patch, which must be a mapping`, remedy);
}

function applyFile(pod: Field, { path, source }: PatchFile): Field | Problem {
  const name = posix.basename(path);
  const [matched, plus, type] = NAME.exec(name) ?? [];
  if (!matched || !/\.(yaml|json)$/.test(name)) {
    const why = matched ? 'ends in neither .yaml nor .json' : 'does not start with kube-scheduler';
    const message = `kubeadm ignores the patch ${name}, since its name ${why}.`;
    const at = lineAt(source);
    return { code: 'patch-ignored', args: { file: name }, severity: 'warning', at, message, remedy: NAMING };
  }
  if (plus && !type) return refused(name, lineAt(source), 'its name has no known type after the +', NAMING);
  const { documents, problems } = parse(source);
  if (problems[0]) return refused(name, problems[0].at, problems[0].cause, problems[0].remedy);
  const empty = type === 'merge' ? emptyDocumentIn(source) : undefined;
  if (empty !== undefined)
    return refused(name, lineAt(source, empty), 'a document of it has only comments', 'Remove them, or their ---.');
  const patched = orRefusal(() =>
    documents.reduce((before, document) => patchedBy(before, Field.root(document), type ?? 'strategic'), pod),
  );
  return patched instanceof PatchRefusal ? refused(name, patched.at, patched.message, patched.remedy) : patched;
}

/** kubeadm refuses a value of the wrong type, and drops a field that it does not know. */
export const asKubeadmReads = (fault: ShapeFault): Problem =>
  fault.code === 'unknown-field'
    ? { ...fault, severity: 'warning', message: `${fault.message} kubeadm ignores it.` }
    : { ...fault, message: `${fault.message} kubeadm refuses that, and writes no pod.` };

/** A walk of the folder takes the entries of each folder by name, so a separator sorts first. */
const inWalkOrder = (a: PatchFile, b: PatchFile) =>
  a.path.replaceAll('/', '\0') < b.path.replaceAll('/', '\0') ? -1 : 1;

export function applyPatches(written: Field, folder: PatchFolder): PatchedPod {
  let [pod, unknown] = [written, folder.unknown];
  const applied: PatchFile[] = [];
  const problems: Problem[] = [];
  for (const file of folder.files.toSorted(inWalkOrder)) {
    if (TEMPLATE_NAME.test(file.path) || isTemplate(file.source)) {
      unknown = `${file.source.name} is a template`;
      break;
    }
    const result = applyFile(pod, file);
    if (result instanceof Field) {
      pod = result;
      applied.push(file);
    } else problems.push(result);
    // A later patch may build on the refused one, so its faults would only follow from that.
    if (problems.at(-1)?.severity === 'error')
      return { pod, applied, problems, unknown: 'kubeadm refuses one of them' };
  }
  const faults: ShapeFault[] = [];
  POD.decode(pod, faults);
  const own = faults.filter(({ at }) => applied.some(({ source }) => source === at.document.source));
  return { pod, applied, problems: [...problems, ...own.map(asKubeadmReads)], unknown };
}
