// What kOps refuses, drops or overwrites.
import { CONFIG_KIND, configShape } from '../../config/schema.js';
import type { Edit } from '../../documents/edit.js';
import { formatPath, type Field } from '../../documents/field.js';
import type { ShapeFault } from '../../documents/shape.js';
import type { Severity } from '../../statement.js';
import type { Problem } from '../../setup/launch.js';
import { CONFIG, plainNumber, sectionShape } from './section.js';

/** The fields of spec.kubeScheduler that go into the config's clientConnection. */
export const RATE_FIELDS = ['qps', 'burst'];

export const IN_DOCUMENT = `a ${CONFIG_KIND}, as a further document of the Cluster's file`;
const removal = (at: Field): Edit[] => [{ op: 'remove', at }];

function problem(code: string, severity: Severity, at: Field, message: string, remedy: string): Problem {
  return { code, args: { path: formatPath(at.path) }, severity, at, message, remedy };
}

function judgeShapeFault(fault: ShapeFault, section: Field): Problem {
  const { at, code, args } = fault;
  if (code === 'wrong-type') {
    const isQuotable = args.expected === 'a string' && at.scalar !== undefined;
    const edits: Edit[] | undefined = isQuotable ? [{ op: 'set', at, value: at.scalar }] : undefined;
    return { ...fault, message: `kOps cannot read this Cluster: ${fault.message}`, edits };
  }
  const isOfConfig = at.parent?.key === section.key && configShape.child?.(String(at.key)) !== undefined;
  return {
    ...fault,
    severity: 'warning',
    message: `kOps has no field ${args.path}: kops create and kops replace drop it without a word.`,
    remedy: isOfConfig || at.key === 'config' ? `Move it into ${IN_DOCUMENT}.` : fault.remedy,
  };
}

/** Until 1.28 kOps passed --policy-configmap for it, a flag that went in 1.23. From 1.29 on it refuses any value. */
function judgePolicy(at: Field): Problem {
  const message = `${formatPath(at.path)} is refused by kOps 1.29 and later`;
  if (at.value !== true)
    return {
      ...problem('policy', 'error', at, `${message}, even when false.`, 'Remove it.'),
      since: 29,
      edits: removal(at),
    };
  const earlier = 'An earlier kOps passes --policy-configmap for it, on which the scheduler exits at start.';
  const remedy = `Remove usePolicyConfigMap, and write what the policy did in ${IN_DOCUMENT}.`;
  return { ...problem('policy', 'error', at, `${message}. ${earlier}`, remedy), since: 23, signal: 'flag' };
}

export function judgeSection(section: Field): Problem[] {
  const faults: ShapeFault[] = [];
  sectionShape.decode(section, faults);
  const problems = faults.map((fault) => judgeShapeFault(fault, section));
  const [policy, key] = [section.get('usePolicyConfigMap'), section.get('tlsPrivateKeyFile')];
  if (typeof policy.value === 'boolean') problems.push(judgePolicy(policy));
  if (key.nonEmpty && !section.get('tlsCertFile').exists) {
    const message = 'Without tlsCertFile, kOps issues a certificate and overwrites tlsPrivateKeyFile.';
    problems.push(problem('overwritten', 'warning', key, message, 'Set tlsCertFile too, or remove it.'));
  }
  return problems;
}

/** `configs` are the objects that kOps is given with the Cluster. */
export function judgeConfigs(section: Field, [config, ...more]: readonly Field[]): Problem[] {
  if (!config) return [];
  const several = `kOps takes one ${CONFIG_KIND} for a cluster, and kops update cluster fails on more.`;
  const problems = more.map((each) =>
    problem('two-configs', 'error', each.get('kind'), several, 'Merge them into one.'),
  );
  const kubeconfig = config.get('clientConnection', 'kubeconfig');
  if (kubeconfig.nonEmpty) {
    const message = `kOps refuses a ${CONFIG_KIND} with clientConnection.kubeconfig, since it sets that itself.`;
    problems.push({
      ...problem('refused-field', 'error', kubeconfig, message, 'Remove it.'),
      edits: removal(kubeconfig),
    });
  }
  for (const key of RATE_FIELDS) {
    const [at, winner] = [config.get('clientConnection', key), section.get(key)];
    if (!at.exists || !winner.value || plainNumber(winner) === at.value) continue;
    const message = `kOps overwrites clientConnection.${key} with ${formatPath(winner.path)}.`;
    problems.push({ ...problem('overwritten', 'warning', at, message, 'Keep one of the two.'), values: [winner.text] });
  }
  return problems;
}

/** A file asset at the config's path is written in place of the config that kOps makes. */
export function judgeAsset(asset: Field, section: Field, configs: readonly Field[]): Problem[] {
  const lost = [...RATE_FIELDS.map((key) => section.get(key)), ...configs.map((config) => config.get('kind'))];
  const problems = lost
    .filter(({ value }) => value)
    .map((at) => {
      const what = at.key === 'kind' ? `This ${CONFIG_KIND}` : formatPath(at.path);
      const message = `${what} has no effect: an entry of fileAssets replaces ${CONFIG}, where kOps would put it.`;
      return problem('replaced-by-asset', 'warning', at, message, "Move it into that entry's content.");
    });
  const content = asset.get('content');
  if (asset.get('isBase64').value !== true || !content.text?.trimEnd().endsWith('=')) return problems;
  const message =
    'kOps decodes a file asset as base64 without padding, so the node fails to set itself up on this one.';
  const padded = problem('base64-padding', 'error', content, message, 'Remove the = at its end.');
  return [...problems, { ...padded, edits: [{ op: 'set', at: content, value: content.text.replace(/[=\s]+$/, '') }] }];
}
