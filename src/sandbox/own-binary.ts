import type { RaisedFault } from '../core/diagnosis/rule.js';
import { keyOfPlace } from '../core/documents/locate.js';
import { distinct } from '../core/documents/objects.js';
import { predictorsOf } from '../core/engine/diagnose.js';
import type { Examination } from '../core/engine/judge.js';
import { SchedkitError } from '../core/errors.js';
import { processExited } from '../core/rules/process-exited.js';
import type { Launch } from '../core/setup/launch.js';
import { configRootOf, type SchedulerSetup } from '../core/setup/setup.js';
import { releaseOfBinary } from '../node/binaries/binaries.js';
import { isExecutable } from '../node/binaries/executables.js';
import { inWorkspace } from '../node/processes/workspace.js';
import { askBinary, type Verdict } from './ask-binary.js';
import { sanitizedLaunch, secretsGiven } from './sanitized-launch.js';

export async function releaseOfScheduler(binary: string): Promise<string | undefined> {
  if (!isExecutable(binary)) throw new SchedkitError('missing-tool', `${binary} is not an executable file`);
  return releaseOfBinary(binary);
}

/** What stands of an examination once the user's own build has loaded a scheduler's config. */
export function afterLoading(examination: Examination, { launch }: SchedulerSetup): Examination {
  return {
    ...examination,
    faults: examination.faults.filter((fault) => !(fault.disprovedByLoading && isAbout(fault, launch))),
    gaps: examination.gaps.filter(({ code, scheduler }) => !(code === 'plugin' && scheduler === launch.name)),
  };
}

export const isAbout = ({ setup }: RaisedFault, launch: Launch) =>
  setup !== undefined && keyOfPlace(setup.launch.at) === keyOfPlace(launch.at);

/** A refusal proves the faults that predict it. If none does, the binary's own words are the fault. */
function afterRefusal(
  examination: Examination,
  setup: SchedulerSetup,
  binary: string,
  { message, symptom }: Verdict & { accepted: false },
): Examination {
  const { launch } = setup;
  const proven = symptom
    ? predictorsOf(
        symptom,
        examination.faults.filter((fault) => isAbout(fault, launch)),
      )
    : [];
  const refusal: RaisedFault = {
    rule: processExited,
    code: 'binary-refuses',
    args: { scheduler: launch.name },
    severity: 'error',
    at: configRootOf(setup)?.get('kind') ?? launch.at,
    setup,
    message: `${binary} refuses this setup: ${message}`,
    remedy: 'Correct what it names.',
  };
  return {
    ...examination,
    faults: [
      ...examination.faults.map((fault) => (proven.includes(fault) ? { ...fault, isProven: true } : fault)),
      ...(proven.length ? [] : [refusal]),
    ],
    gaps: afterLoading(examination, setup).gaps,
  };
}

/** Has the user's own build load each config, and lets its word stand over what was only assumed of it. */
export function withBinaryVerdicts(start: Examination, binary: string): Promise<Examination> {
  return inWorkspace(async (folder) => {
    let examination = start;
    for (const setup of distinct(
      start.scopes.flatMap(({ setups }) => setups),
      ({ launch, loaded }) => keyOfPlace(launch.at) + keyOfPlace(loaded?.root),
    )) {
      const { config, args } = sanitizedLaunch(setup, undefined, true) ?? {};
      if (config === undefined) continue;
      const verdict = await askBinary(binary, config, folder, { args, secrets: secretsGiven(config, args) });
      if (verdict.accepted) examination = afterLoading(examination, setup);
      else if (!verdict.needsCluster) examination = afterRefusal(examination, setup, binary, verdict);
      else {
        const why = `it needs a cluster to start (${verdict.message}); use schedkit verify`;
        examination = {
          ...examination,
          gaps: [...examination.gaps, { code: 'needs-cluster', what: `${setup.launch.name} with ${binary}`, why }],
        };
      }
    }
    return examination;
  });
}
