import { everySetup, type Scope } from '../diagnosis/scope.js';
import { fileOf } from '../documents/locate.js';
import { outermost, type Source } from '../documents/source.js';
import { listed } from '../documents/suggest.js';
import { RBAC_GROUP } from '../rbac/objects.js';
import { releaseNamed, whyNotExact, type Release } from '../releases/release.js';
import type { Coverage } from '../report/report.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { runsPods } from '../setup/workload.js';
import type { Gap } from '../statement.js';
import { Draft } from './draft.js';
import type { FileSet } from './file-set.js';
import type { Fleet } from './fleet.js';
import { originOf } from './launches.js';
import { nodeFilesOf } from './node-files.js';
import { notUnderstood } from './not-understood.js';
import { partsOf, type Part } from './parts.js';
import { ScopeReader, type Narrowed, type SurveyOptions } from './scope-reader.js';
import { fileSetsOf } from './scopes.js';
import type { Session } from './session.js';

/** A scope, with the means to read its files otherwise. */
export interface SurveyedScope extends Scope {
  readonly reader: ScopeReader;
}

/** The input, understood. */
export interface Surveyed {
  readonly scopes: readonly SurveyedScope[];
  readonly gaps: readonly Gap[];
  readonly read: Coverage;
}

/** What is not known of a release, or was not seen when it was learnt. */
function gapsOfFacts(release: Release): Gap[] {
  const why = whyNotExact(release);
  if (why) return [{ code: 'release-facts', what: `what is particular to ${release.name}`, why }];
  return release.data.notObserved.map((gap) => ({
    code: 'not-observed',
    what: gap.what,
    why: `schedkit learn could not see it: ${gap.why}`,
  }));
}

function gapsOfRelease({ release, releaseChoice, launch: { name } }: SchedulerSetup): Gap[] {
  if (!releaseChoice.assumption) return gapsOfFacts(release);
  const why = `the input states none, so ${release.name} was assumed; give --kubernetes-version`;
  return [{ code: 'release', what: `the release of ${name}`, why, scheduler: name }];
}

/** The facts of a custom build that no scheduler in the input runs. */
function unusedBuilds({ learnt }: Session, setups: readonly SchedulerSetup[]): Gap[] {
  const isCustom = ({ launch, release }: SchedulerSetup) => launch.build !== 'stock' && !release.data.custom;
  return learnt.flatMap((data) =>
    data.custom && setups.some(isCustom) && !setups.some(({ release }) => release.data === data)
      ? {
          code: 'unused-facts',
          what: `the facts of ${listed(data.custom.images) || 'a custom build'} at ${data.version}`,
          why: 'no scheduler in the input has that image and release',
        }
      : [],
  );
}

function coverageOf(parts: readonly Part[], scopes: readonly Scope[], { cluster }: Session): Coverage {
  const sources = new Set(parts.flatMap(({ source, objects }) => (objects.length ? source : [])));
  for (const { launch, configSource } of scopes.flatMap(everySetup)) {
    for (const source of [
      ...[launch, ...launch.args].map(({ at }) => fileOf(at)),
      configSource && outermost(configSource),
    ])
      if (source?.text) sources.add(source);
  }
  const renderedBy = (tool: Source['renderer']) => [...sources].filter(({ renderer }) => renderer === tool).length;
  const objects = [...parts.flatMap((part) => part.objects), ...(cluster?.objects ?? [])];
  return {
    files: renderedBy(undefined),
    charts: renderedBy('helm'),
    kustomizations: renderedBy('kustomize'),
    cluster: cluster !== undefined,
    objects: objects.length,
    workloads: objects.filter(runsPods).length,
    rbacObjects: objects.filter(({ group }) => group === RBAC_GROUP).length,
  };
}

/**
 * Understands what a session has read: one scope for each cluster that the input describes. With a fleet, a scope may
 * lack the objects that others have too.
 */
export function survey(session: Session, options: SurveyOptions = {}, fleet?: Fleet): Surveyed {
  const { input, cluster } = session;
  const { draft = new Draft(), rbacOnly, keeps } = options;
  const { parts: whole, gaps } = partsOf(input, draft);
  const parts = keeps ? whole.map((part) => ({ ...part, objects: part.objects.filter(keeps) })) : whole;
  const node = nodeFilesOf(input.files, draft);
  // A node's files belong together, whatever copies it has.
  const isOnNode = ({ source }: Part) => node.pathOf(source) !== undefined;
  const sets = fileSetsOf(
    parts.filter((part) => !isOnNode(part)),
    parts.filter(isOnNode),
    { splitFiles: !rbacOnly, namespace: session.namespace ?? 'default' },
  );
  const read = (files: FileSet, narrowed?: Narrowed) => new ScopeReader(files, node, session, options, narrowed);
  const readers = fleet?.readersOf(sets, parts, session, read) ?? sets.map((files) => read(files));

  // A config that several clusters have in sight is not unused if one of them reads it.
  const started = new Set(
    readers.flatMap(({ scope }) =>
      everySetup(scope).flatMap(({ launch, configSource }) => (launch.bare ? [] : (originOf(configSource) ?? []))),
    ),
  );
  const scopes = readers.map((reader) => ({
    ...reader.scope,
    setups: reader.scope.setups.filter(
      ({ launch, configSource }) => !launch.bare || !started.has(originOf(configSource) ?? ''),
    ),
    reader,
  }));
  const setups = scopes.flatMap((scope) => scope.setups);
  return {
    scopes,
    read: coverageOf(whole, scopes, session),
    gaps: [
      ...(rbacOnly ? [] : notUnderstood(parts, scopes, input)),
      ...readers.flatMap((reader) => reader.gaps),
      ...input.gaps,
      ...gaps,
      ...(cluster?.unread ?? []),
      ...setups.flatMap(gapsOfRelease),
      ...unusedBuilds(session, setups),
      ...(options.upgradeTo ? gapsOfFacts(releaseNamed(options.upgradeTo, session.learnt)) : []),
    ],
  };
}
