import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { lostComments, readBaseConfig } from '../core/config/tuning.js';
import { isSchedulerConfig } from '../core/distributions/bare-config.js';
import { readImage } from '../core/distributions/catalog.js';
import { Plan, yamlFile, type RenderedFile } from '../core/distributions/plan.js';
import { applyEdits, type Edit } from '../core/documents/edit.js';
import type { Field } from '../core/documents/field.js';
import { describePlace, fileOf } from '../core/documents/locate.js';
import type { Source } from '../core/documents/source.js';
import { faultsAfter } from '../core/engine/aftermath.js';
import { Draft } from '../core/engine/draft.js';
import { insert, type Inserted } from '../core/engine/insert.js';
import { chooseSite, type ChosenSite } from '../core/engine/sites.js';
import { SchedkitError } from '../core/errors.js';
import { grantName, grantObjects } from '../core/rbac/grant.js';
import { unifiedDiff } from '../core/report/diff.js';
import type { Change } from '../core/report/report.js';
import { quoted } from '../core/setup/argv.js';
import { placeFiles } from '../node/files/write-rendering.js';
import { readEditable, type EditableInput } from '../node/input/editable.js';
import { slashed } from '../node/input/file-store.js';
import { openSession } from '../node/session.js';
import { baseOf, notesOn, planOf, targetNamed, type RenderOptions, type TargetName } from './render.js';

export interface RenderIntoOptions extends RenderOptions {
  /** The user's file that describes the scheduler, or a folder with one such file. */
  readonly into: string;
  /** A folder that stands for the node's `/`. Default: the tree that `into` lies in, if it lies in one. */
  readonly hostRoot?: string;
  /** Only say what would change. */
  readonly diff?: boolean;
  /** Replace a file that is in the way of a new one. */
  readonly force?: boolean;
}

export interface RenderedInto {
  readonly target: TargetName;
  /** None, if the files already have all that was asked for. */
  readonly changes: readonly Change[];
  readonly steps: readonly string[];
  readonly notes: readonly string[];
}

/** The scheduler's own release and build stand, unless an image replaces them. */
function planFor({ setup }: ChosenSite, options: RenderOptions, base: Field): Plan {
  const ofImage = options.image === undefined ? undefined : readImage(options.image).release;
  const kubernetesVersion = options.kubernetesVersion ?? (ofImage ? undefined : setup.release.name);
  const planned = planOf({ ...options, kubernetesVersion, config: undefined }).options;
  const binary = options.image ? planned.binary : setup.binary;
  return new Plan({ ...planned, binary, tuning: { ...planned.tuning, base } });
}

const nameOf = ({ path }: RenderedFile, { places }: EditableInput) =>
  join(path.startsWith('/') ? places.node : places.folder, path);

/** Rights are added in a file of their own, so that those of an earlier run stay. */
function rbacFile({ user, requests }: Inserted['lacking'], isFree: (file: RenderedFile) => boolean): RenderedFile[] {
  for (let count = 1; requests.length; count++) {
    const number = count > 1 ? `-${count}` : '';
    const objects = grantObjects(user, requests, (suffix) => grantName(user) + number + suffix);
    const file = yamlFile(`scheduler-rbac${number}.yaml`, ...objects);
    if (isFree(file)) return [file];
  }
  return [];
}

function draftOf(edits: readonly Edit[]): Draft {
  const texts = applyEdits(edits);
  if (texts) return new Draft().withTexts(new Map([...texts].filter(([source, text]) => source.text !== text)));
  const at = (edits.find((edit) => !applyEdits([edit])) ?? edits[0])?.at;
  const why = /\r(?!\n)/.test(at ? fileOf(at).text : '')
    ? 'while its lines end in a bare carriage return'
    : 'without changing something else, as where an anchor is shared';
  throw new SchedkitError(
    'unwritable',
    `${at ? describePlace(at) : 'a file'} cannot be changed ${why}; nothing was written`,
  );
}

/** Makes the change of `render` in the user's own files, and keeps all else that they hold. */
export async function renderInto(name: TargetName, options: RenderIntoOptions): Promise<RenderedInto> {
  const { into, hostRoot, cwd = '.', kubernetesVersion, facts, namespace, diff = false, force = false } = options;
  const target = targetNamed(name);
  const input = readEditable(into, hostRoot, cwd);
  const session = { ...(await openSession({ cwd, kubernetesVersion, facts, namespace })), input };
  const path = slashed(resolve(cwd, into));
  const chosen = chooseSite(session, { target, targetName: name, path, shown: into, name: options.name });
  const present = (file: RenderedFile): Source | undefined => {
    const entry = { name: nameOf(file, input), path: resolve(cwd, nameOf(file, input)) };
    return existsSync(entry.path) ? input.files.read(entry) : undefined;
  };
  const isFree = (file: RenderedFile) => (present(file)?.text ?? file.content) === file.content;

  const given = options.config === undefined ? undefined : baseOf(options.config, cwd);
  const request = { given, planFrom: (base: Field) => planFor(chosen, options, base) };
  let inserted = insert(chosen, request);
  const unwired = inserted.files.flatMap((file) => present(file) ?? []).find(isSchedulerConfig);
  if (unwired && !force) inserted = insert(chosen, { ...request, unwired: readBaseConfig(unwired) });

  const rbac = rbacFile(inserted.lacking, isFree);
  const files = [...inserted.files, ...rbac].filter((file) => present(file)?.text !== file.content);
  const draft = draftOf(inserted.edits);
  const added = files.map((file): [Source, Source] => {
    const name = nameOf(file, input);
    const before = present(file) ?? { name, path: slashed(resolve(cwd, name)), origin: 'file', text: '' };
    return [before, { ...before, text: file.content }];
  });
  const faults = faultsAfter(
    session,
    path,
    draft,
    added.map(([, after]) => after),
  ).map(
    ({ severity, at, message, remedy }) =>
      `The result has ${severity === 'error' ? 'an error' : 'a warning'}${at ? ` at ${describePlace(at)}` : ''}. ${message} ${remedy}`,
  );
  if (!diff) {
    const placed = files.map((file) => ({ ...file, privateFrom: undefined, path: resolve(cwd, nameOf(file, input)) }));
    placeFiles(resolve(cwd, input.places.node), placed, force);
    input.files.write(draft);
  }
  const changed = [...draft.edited, ...added];
  const texts = changed.map(([, { text }]) => text);
  const changes = changed.map(([before, after]) => ({
    file: before.name,
    diff: unifiedDiff(before, after),
    written: !diff,
  }));
  const grant = (file: RenderedFile) =>
    `Give ${inserted.lacking.user} its extra rights, in the cluster that it schedules: kubectl apply -f ${quoted(nameOf(file, input))}`;
  return {
    target: name,
    changes,
    steps: changes.length ? [...rbac.map(grant), ...inserted.steps] : [],
    notes: [
      ...notesOn(name, { ...options, name: undefined }, chosen.setup.release),
      ...inserted.notes,
      ...(texts.length ? lostComments(given, texts) : []),
      ...faults,
    ],
  };
}
