import { flagsToCome, handEdits } from '../diagnosis/drift.js';
import type { Fault, IsExplained, Rule } from '../diagnosis/rule.js';
import type { Lineage } from '../diagnosis/scope.js';
import { describePlace } from '../documents/locate.js';
import { distinct } from '../documents/objects.js';
import { hasPlaceholder } from '../documents/placeholders.js';
import { listed } from '../documents/suggest.js';
import type { Gap } from '../statement.js';

function* judge(lineage: Lineage, isExplained: IsExplained): Generator<Fault | Gap> {
  const { running, generated, assumes } = lineage;
  const { generation, title, at: settings } = generated.launch;
  if (!generation) return;
  const { name: scheduler } = running.launch;
  const [differences, coming] = [handEdits(lineage, generation), flagsToCome(lineage, generation)];
  const edits = differences.filter(
    ({ name, values = [] }) =>
      !generation.isPartial &&
      !values.some(hasPlaceholder) &&
      !isExplained({ kind: 'file-missing', subject: name }, generated),
  );
  const open = differences.filter(({ values = [] }) => generation.isPartial === true || values.some(hasPlaceholder));
  if (open.length) {
    const what = `whether ${scheduler} keeps ${listed(open.map(({ name }) => name))}`;
    yield { code: 'drift', what, why: `not all that ${title} writes it from is in the input`, scheduler };
  }
  const [first] = edits;
  if (first) {
    const ways = distinct(edits.map(({ keep }) => (keep ? `${keep}.` : generation.otherwise)));
    yield {
      code: 'erased',
      args: { scheduler, edits: edits.map(({ name }) => name) },
      severity: 'warning',
      assumes,
      setup: running,
      at: first.at,
      message: `The scheduler has ${listed(edits.map(({ text }) => text))}, which ${title}'s settings at ${describePlace(settings)} do not give it, so ${generation.when} erases ${edits.length > 1 ? 'them' : 'that'}.`,
      remedy: ways.join(' '),
      chain: [
        ...edits.slice(1).map(({ at, text }) => ({ at, text: `${text} is erased too` })),
        { at: settings, text: `${title} writes the pod from here` },
      ],
    };
  }
  if (!coming[0] || generation.isPartial) return;
  yield {
    code: 'not-applied',
    args: { scheduler, flags: coming.map(({ name }) => name) },
    severity: 'info',
    assumes,
    setup: running,
    at: coming[0].at,
    message: `${title} passes ${listed(coming.map(({ text }) => text))}, which ${scheduler} does not have before ${generation.when}.`,
    remedy: generation.rewrite,
    chain: [{ at: running.launch.at, text: 'the pod as it is now' }],
  };
}

export const handEditLost = {
  name: 'hand-edit-lost',
  summary: 'The next upgrade or reconcile erases an edit of a generated pod',
  about:
    "A tool such as kubeadm, kOps or Kamaji writes the scheduler's pod from its own settings, and writes it again at each upgrade or reconcile. Where the input has both, the pod's flags, mounts, image and config are compared with what the tool would write. `--upgrade-to` reports this too. A flag that the tool's settings have and the pod does not have yet is a note. There is no automatic fix, since either side may be the newer one.",
  traits: { strikesAtUpgrade: true, leavesSchedulingAlone: true },
  check: ({ lineages }, isExplained) => lineages.flatMap((lineage) => [...judge(lineage, isExplained)]),
} satisfies Rule;
