import { maxBy } from 'es-toolkit/array';
import { groupBy } from '../documents/objects.js';
import type { ScoredNodes, Scoring } from './simulation.js';

const SHOWN = 5;

type NodeScores = Map<string, Record<string, number>>;

/** An attempt's nodes, grouped by their scores: all that tie for the first place, and a few after them. */
interface Ranking {
  readonly scored: number;
  readonly groups: readonly (Omit<ScoredNodes, 'node' | 'count'> & { readonly nodes: readonly string[] })[];
}

function rankingOf(scores: NodeScores): Ranking {
  const groups = [...groupBy(scores, ([, plugins]) => Object.values(plugins).join()).values()]
    .map((same) => {
      const plugins = same[0]?.[1] ?? {};
      return {
        plugins,
        total: Object.values(plugins).reduce((a, b) => a + b, 0),
        nodes: same.map(([node]) => node).sort(),
      };
    })
    .sort((a, b) => b.total - a.total);
  const tied = groups.filter(({ total }) => total === groups[0]?.total).length;
  return { scored: scores.size, groups: groups.slice(0, tied + SHOWN) };
}

const valueIn = (line: string, key: string) => {
  const start = line.indexOf(` ${key}="`) + key.length + 3;
  return line.slice(start, line.indexOf('"', start));
};

/** Reads each pod's scores from what one scheduler logs at level 10. */
export class ScoreLog {
  private readonly rankings = new Map<string, Ranking>();
  private attempt: { readonly pod: string; readonly scores: NodeScores } | undefined;

  read(line: string): void {
    if (line.includes('"Plugin scored node for pod"')) {
      const [node, scores] = [valueIn(line, 'node'), this.attempt?.scores];
      const plugins = scores?.get(node) ?? {};
      plugins[valueIn(line, 'plugin')] = Number(/ score=(-?\d+)/.exec(line)?.[1]);
      if (valueIn(line, 'pod') === this.attempt?.pod) scores?.set(node, plugins);
    } else if (line.includes('"Attempting to schedule pod"')) {
      this.endAttempt();
      this.attempt = { pod: valueIn(line, 'pod'), scores: new Map() };
    } else if (/"(Unable to schedule pod|Error scheduling pod)/.test(line)) {
      const pod = valueIn(line, 'pod');
      if (pod === this.attempt?.pod) this.attempt = undefined;
      this.rankings.delete(pod);
    }
  }

  private endAttempt(): void {
    if (this.attempt) this.rankings.set(this.attempt.pod, rankingOf(this.attempt.scores));
    this.attempt = undefined;
  }

  /** Why a pod got its node, once the log has ended. Nothing, if the attempt that bound it was not logged. */
  scoringOf(pod: string, node: string): Scoring | undefined {
    this.endAttempt();
    const ranking = this.rankings.get(pod);
    if (!ranking?.scored) return ranking && { scored: 0, tied: 0, best: [] };
    const chosen = ranking.groups.find(({ nodes }) => nodes.includes(node));
    if (!chosen) return undefined;
    const tied = ranking.groups.filter(({ total }) => total === chosen.total);
    const lower = ranking.groups.filter(({ total }) => total < chosen.total);
    const shown = [chosen, ...tied.filter((group) => group !== chosen).slice(0, SHOWN - 2), ...lower].slice(0, SHOWN);
    const [next] = lower;
    const leads = Object.entries(chosen.plugins).map(([plugin, score]) => ({
      plugin,
      lead: score - (next?.plugins[plugin] ?? 0),
    }));
    const largest = maxBy(leads, ({ lead }) => lead);
    return {
      scored: ranking.scored,
      tied: tied.reduce((sum, { nodes }) => sum + nodes.length, 0),
      best: shown.map(({ nodes, total, plugins }, index) => ({
        node: index ? (nodes[0] ?? '') : node,
        count: nodes.length,
        total,
        plugins,
      })),
      decidedBy: next && largest && { ...largest, over: next.nodes[0] ?? '' },
    };
  }
}
