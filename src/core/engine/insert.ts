// Works out what `render --into` changes: the config, the flags that bear on it, the wiring and the rights.
import { omit } from 'es-toolkit/object';
import { overlaid } from '../config/overlay.js';
import { withSetting } from '../config/presets.js';
import { CONFIG_HEADER } from '../config/schema.js';
import { readBaseConfig } from '../config/tuning.js';
import type { Plan, RenderedFile } from '../distributions/plan.js';
import { isWritten, type Edit } from '../documents/edit.js';
import { Field, formatPath } from '../documents/field.js';
import { describePlace, keyOfPlace } from '../documents/locate.js';
import { editsToward } from '../documents/toward.js';
import { SchedkitError } from '../errors.js';
import { authenticated, SCHEDULER_USER, type AccessRequest } from '../rbac/request.js';
import { ELECTION_FLAGS } from '../setup/flags.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { commentsOfFlag, moveFlagOut, silencedFlags, type SilencedFlag } from '../setup/silenced.js';
import { assuming } from '../statement.js';
import type { ChosenSite } from './sites.js';

export interface Inserted {
  readonly edits: readonly Edit[];
  readonly files: readonly RenderedFile[];
  /** What the scheduler needs now and did not before, and is not seen to have. */
  readonly lacking: { readonly user: string; readonly requests: readonly AccessRequest[] };
  readonly steps: readonly string[];
  readonly notes: readonly string[];
}

export interface InsertRequest {
  /** The config of `--config`, which is laid over the scheduler's own. */
  readonly given?: Field;
  /** A config that lies where a new one would go, and that nothing passes yet. */
  readonly unwired?: Field;
  readonly planFrom: (base: Field) => Plan;
}

/** The config that the scheduler has, or the place of an inline one. */
function configOf({ launch, configSource, configLookup, flags }: SchedulerSetup): Field | undefined {
  const [guess] = assuming(configLookup ?? {}, 'file-match');
  if (guess)
    throw new SchedkitError('usage', `it is only a guess that ${guess.assumed}, so it is left alone; ${guess.settle}`);
  if (configSource) return readBaseConfig(configSource);
  if (launch.givenConfig && 'inline' in launch.givenConfig) return launch.givenConfig.inline;
  if (!configLookup || configLookup.state === 'found') return undefined;
  const flag = flags.get('config');
  const way =
    configLookup.state === 'absent'
      ? 'Run schedkit check first.'
      : 'Put a copy beside the file that names it, or give --host-root.';
  throw new SchedkitError(
    'unreadable',
    `${describePlace(flag?.at ?? launch.at)}: the scheduler's config ${flag?.value ?? ''} cannot be changed, since ${configLookup.why}. ${way}`,
  );
}

/** Takes a flag out, whose field is at `at`, and carries its comments there. */
function flagEdits({ flag, path }: SilencedFlag, at: Field, plan: Plan): Edit[] {
  const [removal, lines] = [moveFlagOut(flag), commentsOfFlag(flag)];
  const why = `beside --config only ${formatPath(path)} of the file counts`;
  plan.notes.push(
    removal ? `--${flag.name} is removed: ${why}.` : `Remove --${flag.name} at ${describePlace(flag.at)}: ${why}.`,
  );
  if (!removal) return [];
  if (isWritten(at)) return [{ op: 'comment', at, lines }, ...removal];
  plan.comment(path, lines);
  return removal;
}

/** An election flag beats the file, so it must not stay where the change sets its field. */
function electionEdits({ flags, launch }: SchedulerSetup, before: Field, plan: Plan): Edit[] {
  return Object.entries(ELECTION_FLAGS).flatMap(([key, name]) => {
    const [flag, wanted] = [flags.get(name), plan.config.get('leaderElection', key).scalar];
    if (!flag || wanted === undefined || wanted === flag.value) return [];
    if (wanted === before.get('leaderElection', key).scalar) return [];
    // A distribution turns the election off only where there is one server.
    if (flag.byDistribution && flag.value === 'false') return [];
    const edits = launch.wiring?.flag(name, wanted).edits;
    if (edits) return [...edits];
    plan.notes.push(`--${name}=${flag.value ?? ''} beats leaderElection.${key}, and could not be changed.`);
    return [];
  });
}

/** What the scheduler's own server asks for, which no config changes. */
const DELEGATED = /^(tokenreviews|subjectaccessreviews|configmaps)$/;

function lackingRights({ setup, scope }: ChosenSite, plan: Plan): Inserted['lacking'] {
  const { launch, connection, needs } = setup;
  const keepsIdentity = !launch.ownKubeconfig || connection.kubeconfig !== undefined;
  const identity = (keepsIdentity ? connection.identity : undefined) ?? authenticated(SCHEDULER_USER);
  const keyOf = (request: AccessRequest) => JSON.stringify(request);
  const known = new Set(needs.map(({ request }) => keyOf(request)));
  const isNew = (request: AccessRequest) =>
    plan.options.grants.includes(request) || (!known.has(keyOf(request)) && !DELEGATED.test(request.resource));
  const policy = scope.policyFor(setup);
  const requests = plan.requests().filter((request) => isNew(request) && !policy.authorize(identity, request));
  return { user: identity.user, requests };
}

/** A launcher that takes the config inline supplies its header, so one that the user left out stays out. */
function configEdits(existing: Field, plan: Plan): Edit[] {
  const isInline = existing.parent !== undefined && existing.exists;
  const leftOut = Object.keys(CONFIG_HEADER).filter((key) => isInline && !existing.get(key).exists);
  return editsToward(existing, leftOut.length ? omit(plan.config.mapping, leftOut) : plan.config.value);
}

export function insert(chosen: ChosenSite, { given, unwired, planFrom }: InsertRequest): Inserted {
  const { site, setup, running } = chosen;
  const own = configOf(setup);
  const existing = own ?? unwired;
  const before = existing ?? Field.of(undefined, 'config', 'generated');
  // A config that was given to the pod by hand must not be lost to the one that replaces it.
  const byHand = !existing && running?.configSource ? readBaseConfig(running.configSource) : undefined;
  // A distribution's own flag is in effect only until there is a config.
  const silenced = silencedFlags(setup.flags).filter(
    ({ flag, value }) => value !== undefined && !(flag.byDistribution && own),
  );
  let start = overlaid((byHand ?? before).value ?? {}, given?.value);
  for (const { path, value } of silenced)
    if (!before.with(start).get(...path).exists) start = withSetting(start, path, value);

  const plan = planFrom((existing?.exists ? existing : (byHand ?? given ?? before)).with(start));
  if (byHand) plan.notes.push(`The new config starts from ${byHand.document.source.name}, which the pod reads now.`);
  const moved = silenced.flatMap((each) =>
    each.flag.byDistribution ? [] : flagEdits(each, before.get(...each.path), plan),
  );
  const { edits: wired, files = [], steps, holdsConfig } = site.wire(plan, own !== undefined);
  const text = plan.configText();
  const touched = new Set(wired.map(({ at }) => keyOfPlace(at)));
  const election = electionEdits(setup, before, plan).filter(
    ({ at, op }) => op === 'append' || !touched.has(keyOfPlace(at)),
  );
  return {
    edits: [...moved, ...(existing && !holdsConfig ? configEdits(existing, plan) : []), ...wired, ...election],
    files: files.filter(({ content }) => !unwired || content !== text),
    lacking: lackingRights(chosen, plan),
    steps,
    notes: plan.notes,
  };
}
