// Finds the run through a template that best explains one document of its output, as the Viterbi algorithm does.
import type { TemplateStep } from './template-steps.js';

/** A line that its step prints word for word costs nothing. */
const COST = { unlikely: 0.05, action: 0.6, block: 1, otherIndent: 1.5, stepSkipped: 5, lineUnexplained: 9 };
/** A run that is this much worse than the best is given up, which keeps the work linear in a long document. */
const BEAM = 40;

interface Trail {
  readonly step: TemplateStep | undefined;
  readonly before: Trail | undefined;
}

/** The best run that has come to each step. */
type Runs = Map<number, { readonly cost: number; readonly trail?: Trail }>;

function keep(runs: Runs, index: number, cost: number, trail: Trail | undefined): boolean {
  const isBetter = cost < (runs.get(index)?.cost ?? Infinity);
  if (isBetter) runs.set(index, { cost, trail });
  return isBetter;
}

function hasPieces(text: string, pieces: readonly string[]): boolean {
  if (pieces.length === 1) return text === pieces[0];
  let reached = 0;
  for (const [index, piece] of pieces.entries()) {
    const at = index === pieces.length - 1 ? text.length - piece.length : index && text.indexOf(piece, reached);
    if (at < reached || !text.startsWith(piece, at)) return false;
    reached = at + piece.length;
  }
  return true;
}

function costOf({ kind, pieces = [], indent: expected = 0, isUnlikely }: TemplateStep, text: string, indent: number) {
  const doubt = isUnlikely ? COST.unlikely : 0;
  if (kind === 'block') return doubt + COST.block + (indent < expected ? COST.lineUnexplained - COST.block : 0);
  if (kind !== 'line' || !hasPieces(text, pieces)) return Infinity;
  const printed = 1 - pieces.join('').length / text.length;
  return doubt + printed * COST.action + (indent === expected ? 0 : COST.otherIndent);
}

/** Where the runs can go without printing a line. */
function advanced(from: Runs, steps: readonly TemplateStep[]): Runs {
  const limit = [...from.values()].reduce((least, { cost }) => Math.min(least, cost), Infinity) + BEAM;
  const runs: Runs = new Map([...from].filter(([, { cost }]) => cost <= limit));
  const open = [...runs].sort(([, a], [, b]) => b.cost - a.cost).map(([index]) => index);
  for (let index; (index = open.pop()) !== undefined;) {
    const [step, run] = [steps[index], runs.get(index)];
    if (!step || !run) continue;
    const cost = run.cost + (step.kind === 'line' ? COST.stepSkipped : 0);
    const goesOn = step.kind !== 'jump' && step.kind !== 'separator';
    for (const next of [goesOn ? index + 1 : undefined, step.target])
      if (next !== undefined && cost <= limit && keep(runs, next, cost, run.trail)) open.push(next);
  }
  return runs;
}

/** The step that printed each line. A blank line has none. */
export function stepsOfLines(lines: readonly string[], steps: readonly TemplateStep[]): (TemplateStep | undefined)[] {
  const starts = steps.flatMap(({ kind }, index) => (kind === 'separator' ? index + 1 : []));
  let runs: Runs = new Map([0, ...starts].map((index) => [index, { cost: 0 }]));
  for (const line of lines) {
    const [text, indent] = [line.trim(), line.search(/\S/)];
    if (!text) continue;
    const next: Runs = new Map();
    for (const [index, { cost, trail: before }] of advanced(runs, steps)) {
      const step = steps[index];
      const own = step ? costOf(step, text, indent) : Infinity;
      if (own < Infinity) keep(next, step?.kind === 'block' ? index : index + 1, cost + own, { step, before });
      keep(next, index, cost + COST.lineUnexplained, { step: undefined, before });
    }
    runs = next;
  }
  const isEnd = (index: number) => (steps[index]?.kind ?? 'separator') === 'separator';
  const [best] = [...advanced(runs, steps)]
    .map(([index, { cost, trail }]) => ({ trail, cost: cost + (isEnd(index) ? 0 : BEAM) }))
    .sort((a, b) => a.cost - b.cost);
  const backwards: (TemplateStep | undefined)[] = [];
  for (let trail = best?.trail; trail; trail = trail.before) backwards.push(trail.step);
  return lines.map((line) => (line.trim() ? backwards.pop() : undefined));
}
