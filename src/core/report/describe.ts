import { writtenConfig } from '../config/written.js';
import type { RaisedFault } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { isInFile } from '../documents/edit.js';
import { toYamlDocuments } from '../documents/emit.js';
import { isList, isMapping } from '../documents/field.js';
import { positionOf, spanOf, type Place } from '../documents/locate.js';
import { lineText, offsetOfLine, type Source } from '../documents/source.js';
import type { LogEvent } from '../logs/events.js';
import { isWritten } from '../rbac/repair.js';
import type { Step } from '../setup/files.js';
import { profileNames, type SchedulerSetup } from '../setup/setup.js';
import { assuming, isCertainError, type Args, type Assumption } from '../statement.js';
import { HIDDEN, redactLines, redactText } from './redact.js';
import type { Finding, Location, Related, Scheduler } from './report.js';

/** Whether a line is a credential is judged by this many lines around it. */
const SURROUNDINGS = 200;
const MAX_LINE = 2000;

export function locationOf(place: Place): Location {
  const { file, line, column } = positionOf(spanOf(place));
  return { file, line, column };
}

const relatedOf = ({ at, text }: Step): Related => ({ ...(at && locationOf(at)), message: redactText(text) });

function excerptOf(source: Source, line: number): string[] | undefined {
  if (!source.text || source.text.includes('\0') || lineText(source, line).length > MAX_LINE) return undefined;
  let [from, to] = [line, line];
  while (from > Math.max(1, line - SURROUNDINGS) && (from === line || !lineText(source, from).startsWith('---')))
    from--;
  while (
    to < line + SURROUNDINGS &&
    offsetOfLine(source, to + 1) < source.text.length &&
    !lineText(source, to + 1).startsWith('---')
  )
    to++;
  const lines = Array.from({ length: to - from + 1 }, (_, index) => lineText(source, from + index).slice(0, MAX_LINE));
  return redactLines(lines).slice(Math.max(0, line - from - 1), line - from + 1);
}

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

const redactArgs = (args: Args): Args =>
  Object.fromEntries(
    Object.entries(args).flatMap(([key, value]) =>
      value === undefined
        ? []
        : [
            [
              key,
              typeof value === 'string' ? redactText(value) : typeof value === 'object' ? value.map(redactText) : value,
            ],
          ],
    ),
  );

function describeAssumptions(assumes: readonly Assumption[]): Assumption[] | undefined {
  return assumes.length
    ? assumes.map((assumption) => ({ ...assumption, assumed: redactText(assumption.assumed) }))
    : undefined;
}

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
    ...assuming(launch, 'static-pod'),
    ...(launch.alternatives ?? []).map(({ unless }) => unless),
    ...assuming(configLookup ?? {}, 'file-match'),
  ];
}

/** `elsewhere` names the log, or the proof, for a finding that has no place in the input. */
export function describeFinding(finding: RaisedFault, elsewhere = ''): Finding {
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
  const lines = span?.end === 0 ? undefined : span && excerptOf(span.source, position.line);
  return {
    rule: rule.name,
    code,
    args: redactArgs(args),
    severity,
    message: redactText(message),
    remedy: redactText(remedy),
    ...position,
    related: chain.map(relatedOf),
    assumptions: describeAssumptions(assumes),
    scheduler: setup?.launch.name,
    excerpt: lines && { lines, label },
    fix: fix?.edits.every((edit) => isWritten(edit.at))
      ? { summary: fix.summary, widensAccess: fix.widens ?? false, inPlace: fix.edits.every(isInFile) }
      : undefined,
    grant: grant && toYamlDocuments(grant),
    log,
  };
}

function withoutCredentials(value: unknown): unknown {
  if (isList(value)) return value.map(withoutCredentials);
  if (!isMapping(value))
    return typeof value === 'string' ? value.replace(/(?<=:\/\/[^\s/:@]*:)[^\s/@]+(?=@)/, HIDDEN) : value;
  const secret = /^keyData$|(token|password|secret|apiKey)$/i;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, item && secret.test(key) ? HIDDEN : withoutCredentials(item)]),
  );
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
    identity: { user: identity?.user ?? null, source, assumed, cluster, server: server && redactText(server) },
    profiles: configKnown ? profileNames(setup) : [],
    ...locationOf(launch.at),
    chain: chain.map(relatedOf),
    assumptions: describeAssumptions(guessesAbout(setup, scope)),
    config: shown ? withoutCredentials(writtenConfig(config)) : undefined,
  };
}
