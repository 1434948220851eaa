import { lostComments, readBaseConfig } from '../core/config/tuning.js';
import type { RaisedFault } from '../core/diagnosis/rule.js';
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
import { EditableFiles } from '../node/input/editable.js';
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

/** Rights are added in a file of their own, so that those of an earlier run stay. */
function rbacFile({ user, requests }: Inserted['lacking'], disk: EditableFiles): RenderedFile[] {
  for (let count = 1; requests.length; count++) {
    const number = count > 1 ? `-${count}` : '';
    const objects = grantObjects(user, requests, (suffix) => grantName(user) + number + suffix);
    const file = yamlFile(`scheduler-rbac${number}.yaml`, ...objects);
    if ((disk.presentAt(file)?.text ?? file.content) === file.content) return [file];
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

/** A new file, as it is now and as it will be. */
function changeTo(file: RenderedFile, disk: EditableFiles): [Source, Source] {
  const { name, path } = disk.placeOf(file);
  const before = disk.presentAt(file) ?? { name, path: slashed(path), origin: 'file', text: '' };
  return [before, { ...before, text: file.content }];
}

const noteOn = ({ severity, at, message, remedy }: RaisedFault) =>
  `The result has ${severity === 'error' ? 'an error' : 'a warning'}${at ? ` at ${describePlace(at)}` : ''}. ${message} ${remedy}`;

/** Makes the change of `render` in the user's own files, and keeps all else that they hold. */
export async function renderInto(name: TargetName, options: RenderIntoOptions): Promise<RenderedInto> {
  const { into, hostRoot, cwd, kubernetesVersion, facts, projectConfig, diff = false, force = false } = options;
  const target = targetNamed(name);
  const disk = new EditableFiles(into, hostRoot, cwd);
  const opened = await openSession({ cwd, kubernetesVersion, facts, projectConfig, namespace: options.namespace });
  const [session, path] = [{ ...opened, input: disk.input }, slashed(disk.path)];
  const chosen = chooseSite(session, { target, targetName: name, path, shown: into, name: options.name });

  const given = options.config === undefined ? undefined : baseOf(options.config, cwd);
  const request = { given, planFrom: (base: Field) => planFor(chosen, options, base) };
  let inserted = insert(chosen, request);
  const unwired = inserted.files.flatMap((file) => disk.presentAt(file) ?? []).find(isSchedulerConfig);
  if (unwired && !force) inserted = insert(chosen, { ...request, unwired: readBaseConfig(unwired) });

  const rbac = rbacFile(inserted.lacking, disk);
  const files = [...inserted.files, ...rbac].filter((file) => disk.presentAt(file)?.text !== file.content);
  const [draft, added] = [draftOf(inserted.edits), files.map((file) => changeTo(file, disk))];
  const faults = faultsAfter(
    session,
    path,
    draft,
    added.map(([, after]) => after),
  );
  if (!diff) disk.write(draft, files, force);

  const changed = [...draft.edited, ...added];
  const texts = changed.map(([, { text }]) => text);
  const grant = (file: RenderedFile) =>
    `Give ${inserted.lacking.user} its extra rights, in the cluster that it schedules: kubectl apply -f ${quoted(disk.placeOf(file).name)}`;
  return {
    target: name,
    changes: changed.map(([before, after]) => ({
      file: before.name,
      diff: unifiedDiff(before, after),
      written: !diff,
    })),
    steps: changed.length ? [...rbac.map(grant), ...inserted.steps] : [],
    notes: [
      ...notesOn(name, { ...options, name: undefined }, chosen.setup.release),
      ...inserted.notes,
      ...(changed.length ? lostComments(given, texts) : []),
      ...faults.map(noteOn),
    ],
  };
}
