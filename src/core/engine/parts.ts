import { holdsRbac } from '../diagnosis/rights.js';
import type { BrokenFile, FailedRender, Unlisted } from '../diagnosis/scope.js';
import { schedulerTemplate } from '../distributions/bare-config.js';
import { hasDistributionMarker, hasOwnFormat, isDistributionFile } from '../distributions/catalog.js';
import { Field, type Document } from '../documents/field.js';
import { describePlace, spanOf } from '../documents/locate.js';
import { cached, distinct, groupBy, objectsIn, type KubeObject } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import { isTemplateProblem } from '../documents/placeholders.js';
import type { Source } from '../documents/source.js';
import { SchedkitError } from '../errors.js';
import { isBaseline } from '../report/baseline-file.js';
import { isGap, type Gap } from '../statement.js';
import { Draft } from './draft.js';
import { mentionsSchedulerSettings } from './not-understood.js';
import type { Input } from './session.js';

/** A file, or a tool's output, with what could be read of it. */
export interface Part {
  readonly source: Source;
  readonly objects: readonly KubeObject[];
  readonly broken: readonly BrokenFile[];
  /** Distributions and rules may look at its text. */
  readonly isRead: boolean;
  /** It has RBAC that is not among its objects. */
  readonly hasUnreadRbac: boolean;
}

const YAML_FILE = /\.(ya?ml|json)$/i;
const TEMPLATE_FILE = /\.(j2|jinja2?|tpl|tmpl|gotmpl|tftpl|template|erb|envsubst|ya?ml\.in)$/i;
/** Programs that may start a scheduler or write its config. */
const SCRIPT_FILE = /\.(sh|bash|tf|tfvars|hcl|nix|jsonnet|libsonnet|cue|toml|bu)$/i;

/** Whether a file that is only met on the way is worth reading. */
export const isWorthReading = (path: string): boolean =>
  [YAML_FILE, TEMPLATE_FILE, SCRIPT_FILE].some((pattern) => pattern.test(path)) || isDistributionFile(path);

const looksLikeManifest = (text: string): boolean =>
  /(^|[{,\s])["']?(apiVersion["']?\s*:|kind["']?\s*:\s*["']?[A-Z])/.test(text) ||
  (hasDistributionMarker(text) && text.includes('scheduler'));

/** A paste that lost its indentation may still be YAML, but nothing in it is where it belongs. */
function isFlattened(document: Document): boolean {
  const root = Field.root(document);
  return root.get('metadata').value === null && root.get('name').exists;
}

function flattenedFile(document: Document): BrokenFile {
  const { source, start, end } = document;
  const [cause, remedy] = ['the text has lost its indentation', 'Copy it again from its raw source.'];
  return {
    code: 'flattened',
    at: spanOf(Field.root(document).get('metadata')),
    cause,
    remedy,
    text: source.text.slice(start, end),
    others: [],
  };
}

/** One slip in saving or copying spoils many documents, and is one fault. Each plain syntax error is its own. */
function byCause(files: readonly BrokenFile[]): BrokenFile[] {
  const hasLostIndentation = files.some(({ code }) => code === 'flattened' || code === 'lost-indentation');
  const inOrder = files.toSorted((a, b) => a.at.start - b.at.start);
  const groups = groupBy(inOrder, (file) => (hasLostIndentation ? '' : file.code === 'syntax' ? file : file.code));
  return [...groups.values()].flatMap((same) => {
    const lead = same.find(({ code }) => code !== 'syntax') ?? same[0];
    const others = same.filter((file) => file !== lead).map(({ at }) => at);
    return lead ? { ...lead, others, text: same.map(({ text }) => text).join('') } : [];
  });
}

const unreadPart = (source: Source, broken: readonly BrokenFile[] = []): Part => ({
  source,
  objects: [],
  broken,
  isRead: false,
  hasUnreadRbac: holdsRbac(source.text),
});

function readBinary(source: Source): (Part | Gap)[] {
  const text = source.text.replaceAll('\0', '');
  if (!looksLikeManifest(text)) return [{ code: 'binary', what: source.name, why: 'it is a binary file' }];
  const [cause, remedy] = ['it holds NUL bytes, as UTF-16 without a byte order mark does', 'Save it as UTF-8.'];
  return [
    unreadPart(source, [{ code: 'nul-bytes', at: { source, start: 0, end: 0 }, cause, remedy, text, others: [] }]),
  ];
}

function readTemplate(source: Source): (Part | Gap)[] {
  if (mentionsSchedulerSettings(source.text)) return [unreadPart(source), schedulerTemplate(source)];
  const gap = { code: 'template', what: source.name, why: 'it is a template or an excerpt; check its rendered output' };
  return looksLikeManifest(source.text) ? [unreadPart(source), gap] : [];
}

function readYaml(source: Source, isGiven: boolean): (Part | Gap)[] {
  const { name, text, path } = source;
  const { documents, problems } = parse(source);
  if (problems.some(isTemplateProblem) || (problems.length && TEMPLATE_FILE.test(name))) return readTemplate(source);

  const isMeant = (isGiven && YAML_FILE.test(name)) || looksLikeManifest(text) || isDistributionFile(path);
  const flattened = /^metadata:/m.test(text) ? documents.filter(isFlattened) : [];
  const sound = flattened.length ? documents.filter((document) => !flattened.includes(document)) : documents;
  const broken = isMeant
    ? byCause([...problems.map((problem) => ({ ...problem, others: [] })), ...flattened.map(flattenedFile)])
    : [];
  const part = {
    source,
    objects: sound.flatMap(objectsIn),
    broken,
    isRead: sound.length > 0 || !flattened.length,
    hasUnreadRbac: broken.some((file) => holdsRbac(file.text)),
  };
  const [problem] = isMeant ? [] : problems;
  if (!problem || !(isGiven || mentionsSchedulerSettings(text))) return [part];
  return [part, { code: 'not-yaml', what: name, why: `it is neither a manifest nor YAML (${problem.cause})` }];
}

function readSource(source: Source, isGiven: boolean): (Part | Gap)[] {
  const { name, text, path } = source;
  // A baseline names a scheduler's settings, and has none.
  if (isBaseline(source)) return [];
  const isOwn = isGiven || isDistributionFile(path);
  if (text.includes('\0')) return isOwn || YAML_FILE.test(name) ? readBinary(source) : [];
  if (hasOwnFormat(source)) return [{ source, objects: [], broken: [], isRead: true, hasUnreadRbac: false }];
  if (SCRIPT_FILE.test(name) && source.origin === 'file' && mentionsSchedulerSettings(text))
    return [{ code: 'script', what: name, why: 'a script or program with scheduler settings; check what it writes' }];
  if (SCRIPT_FILE.test(name) && !isOwn) return [];
  const mayMatter = isOwn || /kind|apiVersion|scheduler|job_name/i.test(text) || hasDistributionMarker(text);
  return mayMatter ? readYaml(source, isGiven) : [];
}

/** A render that failed hides its files' objects, but a syntax error in one of them is seen without the tool. */
function partsOfFailedRenders(renders: readonly FailedRender[]): Part[] {
  return distinct(
    renders.flatMap(({ files }) => files),
    (source) => source,
  ).map((source) => {
    const { problems } = parse(source);
    const broken = problems.some(isTemplateProblem) ? [] : problems.map((problem) => ({ ...problem, others: [] }));
    return unreadPart(source, byCause(broken));
  });
}

/** Its objects are not applied with the build. If that is a slip, the rights that the build lacks may be in it. */
function readUnlisted({ source, kustomization, reading }: Unlisted): (Part | Gap)[] {
  const { broken } = readSource(source, false).find((result): result is Part => !isGap(result)) ?? {};
  const part = unreadPart(source, broken);
  const gap = { code: 'unlisted', what: source.name, why: `${kustomization.name} does not list it` };
  return reading === 'slip' ? [part] : [{ ...part, hasUnreadRbac: false }, gap];
}

const known = new WeakMap<Source, (Part | Gap)[]>();

/** Sorts the input into what can be checked, what is broken, and what cannot be read as it stands. */
export function partsOf(input: Input, draft = new Draft()): { parts: Part[]; gaps: Gap[] } {
  const { sources, named, failedRenders } = input;
  const unlisted = input.unlisted?.filter(({ reading }) => reading !== 'apart') ?? [];
  const leftOut = new Set(unlisted.map(({ source }) => source));
  const results = sources
    .filter((source) => !leftOut.has(source))
    .map((source) => draft.current(source))
    .flatMap((source) =>
      cached(known, source, () => readSource(source, named.has(source.path) || source.origin !== 'file')),
    )
    .concat(unlisted.flatMap(readUnlisted));
  const unrendered = failedRenders.map(({ name, code, why }) => ({
    code: 'not-rendered',
    what: name,
    why: code === 'tool-failed' ? 'its chart or kustomization failed to render' : why,
  }));
  return {
    parts: [...results.filter((result): result is Part => !isGap(result)), ...partsOfFailedRenders(failedRenders)],
    gaps: [...unrendered, ...results.filter(isGap)],
  };
}

/** The objects of the input, for a command whose answer would be wrong if a broken file were passed over. */
export function allObjectsIn(input: Input): KubeObject[] {
  const { parts } = partsOf(input);
  const [broken] = parts.flatMap((part) => part.broken);
  if (broken) throw new SchedkitError('unreadable', `${describePlace(broken.at)}: ${broken.cause}. ${broken.remedy}`);
  return parts.flatMap(({ objects }) => objects);
}
