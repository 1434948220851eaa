// Which schedulers take part in each run.
import { isEqual } from 'es-toolkit/predicate';
import { loadConfig, type EffectiveConfig } from '../config/load.js';
import type { Binary } from '../config/registry.js';
import { requireValid, tunedConfig, type Tuning } from '../config/tuning.js';
import { configVersionOf } from '../config/version.js';
import { Field } from '../documents/field.js';
import { shownArgument } from '../documents/secrets/text.js';
import { listed } from '../documents/suggest.js';
import { causeOf, SchedkitError } from '../errors.js';
import { DEFAULT_SCHEDULER } from '../setup/setup.js';
import type { Gap } from '../statement.js';
import type { GivenScheduler } from './saved.js';

export interface PlannedScheduler extends GivenScheduler {
  /** Its config, with the presets and the settings. */
  readonly value: unknown;
  readonly binary: Binary;
  readonly effective: EffectiveConfig;
  readonly profiles: readonly string[];
}

export interface RunPlan {
  /** The first is the one that the run is about, and gives it its name. No two have a profile of one name. */
  readonly schedulers: readonly [PlannedScheduler, ...PlannedScheduler[]];
}

export interface Candidates extends Omit<Tuning, 'base'> {
  readonly configs: readonly { readonly name: string; readonly root: Field }[];
}

const STOCK: GivenScheduler = { name: 'stock', gates: {}, args: [], isOfCluster: false };
const UNTUNED = { presets: [], settings: [] };

const sharesProfile = (one: PlannedScheduler, other: PlannedScheduler) =>
  one.profiles.some((name) => other.profiles.includes(name));
const servesDefault = ({ profiles }: PlannedScheduler) => profiles.includes(DEFAULT_SCHEDULER);

export class RunPlanner {
  readonly gaps: Gap[] = [];

  /** `binaryFor` gives the gates that a scheduler will run with, and its binary under them. */
  constructor(
    private readonly binaryFor: (written: GivenScheduler['gates']) => Pick<PlannedScheduler, 'gates' | 'binary'>,
  ) {}

  private planned(given: GivenScheduler, tuning: Omit<Tuning, 'base'> = UNTUNED): PlannedScheduler {
    const { name, config: base } = given;
    const { gates, binary } = this.binaryFor(given.gates);
    const value = tunedConfig({ ...tuning, base });
    const version = base && configVersionOf(base);
    if (version?.startsWith('v1beta'))
      this.gaps.push({
        code: 'replaced',
        what: `the apiVersion of ${name}`,
        why: `it is ${version}, and was run as v1`,
      });
    try {
      const { effective } = requireValid(value, binary, base);
      return {
        ...given,
        value,
        gates,
        binary,
        effective,
        profiles: effective.profiles.map(({ schedulerName }) => schedulerName),
      };
    } catch (error) {
      const { faults } = loadConfig(Field.of(value, name, 'generated'), binary);
      const hint = faults.some(({ topic }) => topic === 'plugin')
        ? '\n  To simulate a build with more plugins, give it with --scheduler-binary.'
        : '';
      throw error instanceof SchedkitError ? new SchedkitError(error.code, `${name}: ${error.message}${hint}`) : error;
    }
  }

  /** The input's schedulers, of which those in the user's files come first. */
  private today(given: readonly GivenScheduler[]): PlannedScheduler[] {
    const chosen: PlannedScheduler[] = [];
    const rank = ({ isOfCluster, config }: GivenScheduler) => 2 * Number(!config) + Number(isOfCluster);
    for (const each of given.toSorted((a, b) => rank(a) - rank(b))) {
      const what = `the config of ${each.name}`;
      try {
        const scheduler = this.planned(each.config ? each : { ...each, name: STOCK.name });
        const rival = chosen.find((other) => sharesProfile(other, scheduler));
        if (!rival) chosen.push(scheduler);
        else if (rank(rival) === rank(each) && !isEqual(rival.value, scheduler.value))
          this.gaps.push({
            code: 'left-out',
            what,
            why: `${rival.name} has a profile of the same name, and is the baseline`,
          });
      } catch (error) {
        // The user cannot take a cluster's scheduler out of the input.
        if (!each.isOfCluster) throw error;
        this.gaps.push({ code: 'left-out', what, why: causeOf(error).replaceAll(/\n */g, ' ') });
      }
    }
    return chosen;
  }

  private planOf(lead: PlannedScheduler, today: readonly PlannedScheduler[]): RunPlan {
    const others = today.filter((other) => !sharesProfile(other, lead));
    const stock = [lead, ...others].some(servesDefault)
      ? []
      : [this.planned({ ...STOCK, gates: lead.gates, args: lead.args })];
    return { schedulers: [lead, ...others, ...stock] };
  }

  /** The baseline, and then each candidate. A candidate takes the place of each scheduler with which it shares a profile. */
  plans(given: readonly GivenScheduler[], { configs, ...tuning }: Candidates): RunPlan[] {
    const today = this.today(given);
    const written = today.filter(({ isOfCluster, config }) => !isOfCluster && config);
    const main = written.find(servesDefault) ?? written[0] ?? today.find(servesDefault) ?? this.planned(STOCK);
    const changes = [...tuning.presets, ...tuning.settings.map((setting) => shownArgument(setting))];
    const bases: GivenScheduler[] = configs.map(({ name, root }) => ({
      ...main,
      name: [name, ...changes].join(' + '),
      config: root,
    }));
    if (!configs.length && changes.length)
      bases.push({ ...main, name: [...(main.config ? [main.name] : []), ...changes].join(' + '), config: main.config });
    const names = [main.name];
    const candidates = bases.map((base) => {
      const copies = names.filter((name) => name === base.name).length;
      names.push(base.name);
      return this.planned({ ...base, name: copies ? `${base.name} (${copies + 1})` : base.name }, tuning);
    });
    return [main, ...candidates].map((lead) => this.planOf(lead, today));
  }
}

/** Where a pod goes that asks for a scheduler name. */
export interface Routing {
  readonly scheduler: PlannedScheduler;
  readonly profile: string;
}

/**
 * The route for each name. A config that no pod asks for would change nothing, which is not what its author wants to
 * learn, so its first profile then gets the pods of the default scheduler.
 */
export function routesOf({ schedulers }: RunPlan, asked: ReadonlySet<string>, gaps: Gap[]): Map<string, Routing> {
  const routes = new Map(
    schedulers.flatMap((scheduler) => scheduler.profiles.map((profile) => [profile, { scheduler, profile }])),
  );
  const [lead] = schedulers;
  const [profile = DEFAULT_SCHEDULER] = lead.profiles;
  if (asked.has(DEFAULT_SCHEDULER) && !lead.profiles.some((name) => asked.has(name))) {
    routes.set(DEFAULT_SCHEDULER, { scheduler: lead, profile });
    const why = `no pod asks for ${listed(lead.profiles)}, so those of ${DEFAULT_SCHEDULER} went to ${profile}; in a cluster they need that schedulerName`;
    gaps.push({ code: 'rerouted', what: `the schedulerName of the pods under ${lead.name}`, why });
  }
  for (const name of asked) {
    const what = `the pods of the scheduler ${name} under ${lead.name}`;
    if (!routes.has(name))
      gaps.push({ code: 'scheduler-name', what, why: 'no simulated profile has that name, so they stay pending' });
  }
  return routes;
}
