import { omitBy } from 'es-toolkit/object';
import { isUndefined } from 'es-toolkit/predicate';
import { writtenConfig } from '../config/written.js';
import { widensAccess, type Fix, type RaisedFault } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { canPropose, isInFile } from '../documents/edit.js';
import { toYamlDocuments } from '../documents/emit.js';
import { Field } from '../documents/field.js';
import { positionOf, spanOf, type Place } from '../documents/locate.js';
import { shownValue } from '../documents/secrets/fields.js';
import { withoutSecrets } from '../documents/secrets/text.js';
import { hasFile, type Span } from '../documents/source.js';
import type { LogEvent } from '../logs/events.js';
import type { Step } from '../setup/files.js';
import { profileNames, type SchedulerSetup } from '../setup/setup.js';
import { assuming, isCertainError, type Assumption } from '../statement.js';
import { excerptOf } from './excerpt.js';
import { findingIdentity, fingerprintOf, type PathNamer } from './identity.js';
import { replacementsOf } from './replacements.js';
import type { Finding, Location, Related, Scheduler } from './report.js';

const unlessInFile = ({ source }: Span): Pick<Location, 'inFile'> => (hasFile(source) ? {} : { inFile: false });

export function locationOf(place: Place): Location {
  const span = spanOf(place);
  const { file, line, column } = positionOf(span);
  return { file, line, column, ...unlessInFile(span) };
}

const relatedOf = ({ at, text }: Step): Related => ({ ...(at && locationOf(at)), message: text });

function tallyOf(evidence: readonly LogEvent[]): Finding['log'] {
  const [head] = evidence;
  if (!head) return undefined;
  const first = evidence.reduce((moment, event) => (event.first.line < moment.line ? event.first : moment), head.first);
  const last = evidence.reduce((moment, event) => (event.last.line > moment.line ? event.last : moment), head.last);
  return {
    count: evidence.reduce((sum, { count }) => sum + count, 0),
    line: first.line,
    first: first.time,
    last: last.time,
  };
}

const unlessEmpty = (assumes: readonly Assumption[]) => (assumes.length ? assumes : undefined);

/** What was guessed in reading a scheduler, whether or not a finding rests on it. */
function guessesAbout(
  { launch, release, releaseChoice, configLookup, connection }: SchedulerSetup,
  scope: Scope,
): Assumption[] {
  const builtInRoles: Assumption = {
    kind: 'cluster-release',
    assumed: `the cluster has the built-in roles of ${release.name}`,
    settle: 'give --cluster-version',
  };
  const ofCluster = scope.clusterRelease ? assuming(scope, 'cluster-release') : [builtInRoles];
  return [
    ...(releaseChoice.assumption
      ? [releaseChoice.assumption]
      : launch.primary || !connection.identity
        ? []
        : ofCluster),
    ...assuming(launch, 'static-pod', 'pairing'),
    ...(launch.alternatives ?? []).map(({ unless }) => unless),
    ...assuming(configLookup ?? {}, 'file-match'),
  ];
}

export interface FindingContext {
  /** Names the log, or the proof, for a finding that has no place in the input. */
  readonly elsewhere?: string;
  /** For the paths in a fingerprint. Default: they are taken as the finding shows them. */
  readonly nameOf?: PathNamer;
  /** The fixes to give as replacements. */
  readonly spelledOut?: ReadonlySet<Fix>;
}

export function describeFinding(
  finding: RaisedFault,
  { elsewhere = '', nameOf, spelledOut }: FindingContext = {},
): Finding {
  const {
    rule,
    code,
    args,
    assumes = [],
    setup,
    severity,
    message,
    remedy,
    at,
    label,
    chain = [],
    fix,
    grant,
    evidence = [],
  } = finding;
  const span = at && spanOf(at);
  const log = tallyOf(evidence);
  const position = span ? positionOf(span) : { file: elsewhere, line: log?.line ?? 1, column: 1, endColumn: 2 };
  // An empty span at the start stands for the whole file.
  const excerpt = span && span.end > 0 && hasFile(span.source) ? excerptOf(span.source, position) : undefined;
  return {
    rule: rule.name,
    code,
    args: omitBy(args, isUndefined),
    severity,
    message,
    remedy,
    ...position,
    ...(span && unlessInFile(span)),
    related: chain.map(relatedOf),
    assumptions: unlessEmpty(assumes),
    scheduler: setup?.launch.name,
    excerpt: excerpt && { ...excerpt, label },
    fix: fix?.edits.every(canPropose)
      ? {
          summary: fix.summary,
          widensAccess: widensAccess(fix),
          inPlace: fix.edits.every(isInFile),
          ...(spelledOut?.has(fix) && { replacements: replacementsOf(fix.edits) }),
        }
      : undefined,
    grant: grant && toYamlDocuments(grant),
    log,
    fingerprint: fingerprintOf(findingIdentity(finding, nameOf)),
  };
}

export function describeScheduler(setup: SchedulerSetup, scope: Scope, showConfig: boolean): Scheduler {
  const { launch, release, releaseChoice, connection, loaded, config, configKnown } = setup;
  const { identity, source, assumed = false, cluster, chain } = connection;
  const server = connection.kubeconfig?.credentials?.server?.text;
  const shown = showConfig && configKnown && !loaded?.faults.some(isCertainError);
  return {
    name: launch.name,
    distribution: launch.distribution,
    kubernetesVersion: release.name,
    versionFrom: releaseChoice.from,
    identity: { user: identity?.user ?? null, source, assumed, cluster, server: server && withoutSecrets(server) },
    profiles: configKnown ? profileNames(setup) : [],
    ...locationOf(launch.at),
    chain: chain.map(relatedOf),
    assumptions: unlessEmpty(guessesAbout(setup, scope)),
    config: shown ? shownValue(Field.of(writtenConfig(config), launch.name, 'generated')) : undefined,
  };
}
