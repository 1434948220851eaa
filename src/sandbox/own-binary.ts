import type { RaisedFault } from '../core/diagnosis/rule.js';
import type { Judgement } from '../core/engine/judge.js';
import { SchedkitError } from '../core/errors.js';
import { processExited } from '../core/rules/process-exited.js';
import { configRootOf } from '../core/setup/setup.js';
import { releaseOfBinary } from '../node/binaries/binaries.js';
import { isExecutable } from '../node/binaries/executables.js';
import { inWorkspace } from '../node/processes/workspace.js';
import { askBinary } from './ask-binary.js';
import { sanitizedLaunch } from './sanitized-launch.js';

/** What a binary that starts has disproved. Lease timing and the flags that were left out are not among it. */
const SETTLED = ['unknown-plugin', 'config-version', 'feature-gate'];

export async function releaseOfScheduler(binary: string): Promise<string | undefined> {
  if (!isExecutable(binary)) throw new SchedkitError('missing-tool', `${binary} is not an executable file`);
  return releaseOfBinary(binary);
}

/** Has the user's own build load each config, and lets its word stand over what was only assumed of it. */
export function withBinaryVerdicts(judged: Judgement, binary: string): Promise<Judgement> {
  return inWorkspace(async (folder) => {
    let { findings, notChecked } = judged;
    for (const setup of judged.contexts.flatMap(({ setups }) => setups)) {
      const sanitized = sanitizedLaunch(setup, undefined, true);
      if (sanitized?.config === undefined) continue;
      const verdict = await askBinary(binary, sanitized.config, folder, sanitized.args);
      const own = (finding: RaisedFault) => finding.setup === setup;
      // A plugin that reads from the API server while it is built cannot be judged without one.
      if (!verdict.accepted && /127\.0\.0\.1:1\b|no answer in/.test(verdict.message)) {
        notChecked = [
          ...notChecked,
          {
            what: `${setup.launch.name} with ${binary}`,
            why: `it needs a cluster to start (${verdict.message}); use schedkit verify`,
          },
        ];
        continue;
      }
      notChecked = notChecked.filter(
        ({ what }) => !(what.startsWith('the plugin ') && what.endsWith(setup.launch.name)),
      );
      if (verdict.accepted) {
        const disproved = ({ rule, message, severity }: RaisedFault) =>
          SETTLED.includes(rule.name) &&
          !(rule.name === 'config-version' && severity === 'warning' && message.includes(' works on '));
        const newField = ({ rule, message }: RaisedFault) =>
          rule.name === 'config-invalid' && /^Unknown field (?!extenders)/.test(message);
        findings = findings.filter((finding) => !own(finding) || !(disproved(finding) || newField(finding)));
      } else if (
        !findings.some(
          (finding) =>
            own(finding) &&
            finding.severity === 'error' &&
            /^(config|flag)-|^(unknown-plugin|feature-gate|lease-timing)$/.test(finding.rule.name),
        )
      ) {
        const at = configRootOf(setup)?.get('kind') ?? setup.launch.at;
        const message = `${binary} refuses this setup: ${verdict.message}`;
        findings = [
          ...findings,
          { rule: processExited, severity: 'error', at, setup, message, remedy: 'Correct what it names.' },
        ];
      }
    }
    return { ...judged, findings, notChecked };
  });
}
