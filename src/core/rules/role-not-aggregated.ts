import type { Fault, Rule } from '../diagnosis/rule.js';
import { isWritten } from '../documents/edit.js';
import type { Field } from '../documents/field.js';
import { addTo, cached, describeObject, groupBy } from '../documents/objects.js';
import { listedFew } from '../documents/suggest.js';
import { isTypo, TypoIndex } from '../documents/typos.js';
import { selectorsOf } from '../rbac/aggregation.js';
import { isBuiltIn, type Role } from '../rbac/objects.js';
import type { Policy } from '../rbac/policy.js';

/** A label that an aggregated role selects by. */
interface WantedLabel {
  readonly key: string;
  readonly at: Field;
  readonly by: Role;
}

/** Without the ways in which people vary a key and still mean it. */
const plain = (key: string) =>
  key
    .toLowerCase()
    .replaceAll('_', '-')
    .replace(/^rbac\.(authorization\.)?(k8s|kubernetes)\.io\//, '')
    .replace(/(?<=-to-)(view|edit)(er|or)$/, '$1');

class WantedLabels {
  private readonly byKey = new Map<string, WantedLabel[]>();
  private readonly near = new Map<string, WantedLabel[]>();
  private readonly pairs = new Set<string>();
  private readonly index: TypoIndex<WantedLabel[]>;

  constructor({ roles }: Policy) {
    for (const by of roles.values())
      for (const [key, at] of selectorsOf(by).flatMap((selector) => selector.get('matchLabels').entries)) {
        addTo(this.byKey, key, { key, at, by });
        this.pairs.add(`${key}=${at.text ?? ''}`);
      }
    this.index = new TypoIndex(
      [...this.byKey].flatMap(([key, same]) => [[key, same] as const, [plain(key), same] as const]),
    );
  }

  selects(key: string, value: string | undefined): boolean {
    return this.pairs.has(`${key}=${value ?? ''}`);
  }

  /** The wanted label that this one is, or is a slip for. */
  meantBy(key: string, value = ''): WantedLabel | undefined {
    const same = this.byKey.get(key) ?? cached(this.near, key, () => this.index.closest([key, plain(key)]).flat());
    const isSlipFor = (wanted = '') =>
      wanted.toLowerCase() === value.toLowerCase() ||
      isTypo(wanted, value) ||
      (wanted === 'true' && /^(yes|1)$/i.test(value));
    return same.slice(0, 20).find(({ at }) => isSlipFor(at.text));
  }
}

function missesOf(role: Role, wanted: WantedLabels): { role: Role; at: Field; meant: WantedLabel }[] {
  const labels = role.at.get('metadata', 'labels');
  return [labels, role.at.get('metadata', 'annotations')].flatMap((holder) =>
    holder.entries.flatMap(([key, at]) => {
      const meant = holder === labels && wanted.selects(key, at.text) ? undefined : wanted.meantBy(key, at.text);
      return meant && meant.by !== role && labels.get(meant.key).text !== meant.at.text ? { role, at, meant } : [];
    }),
  );
}

export const roleNotAggregated = {
  name: 'role-not-aggregated',
  summary: "A ClusterRole's label narrowly misses the selector of an aggregated role",
  about:
    'An aggregated ClusterRole, such as the built-in `view`, takes the rules of the ClusterRoles whose labels it selects. A misspelt key, a value such as `"True"`, or an annotation in place of the label leaves the rules out, and nothing reports that. There is no fix, since it would widen the rights of everyone who holds the aggregated role.',
  check({ policy }) {
    const roles = [...policy.roles.values()].filter(({ kind, at }) => kind === 'ClusterRole' && isWritten(at));
    if (!roles.length) return [];
    const wanted = new WantedLabels(policy);
    const labelOf = (at: Field) => `${String(at.key)}: ${JSON.stringify(at.text)}`;
    // If the slip is in the selector, every role misses it in the same way.
    const misses = groupBy(
      roles.flatMap((role) => missesOf(role, wanted)),
      ({ at }) => `${String(at.parent?.key)} ${labelOf(at)}`,
    );
    return [...misses.values()].flatMap((same): Fault[] => {
      if (!same[0]) return [];
      const { role, at, meant } = same[0];
      const isLabel = at.parent?.key === 'labels';
      const isOwn = !isBuiltIn(meant.by);
      return [
        {
          code: isLabel ? 'near-label' : 'annotation',
          args: { role: describeObject(role), into: meant.by.name, label: String(at.key) },
          severity: 'warning',
          at,
          message: `The ${isLabel ? 'label' : 'annotation'} ${labelOf(at)} does not put the rules of ${listedFew(same.map((each) => each.role.name))} into ${describeObject(meant.by)}, which selects the label ${labelOf(meant.at)}.`,
          remedy: `Write that label${isOwn && isLabel ? ', or correct the selector' : ''}.`,
          chain: isOwn ? [{ at: meant.at, text: 'the selector' }] : undefined,
          values: [at.text, String(at.key)],
        },
      ];
    });
  },
} satisfies Rule;
