// A Go template, line by line: what each line prints, and the blocks that it opens and closes.
import { actionsIn, opensBlock, type TemplateAction } from './go-template.js';

/** A line, which goes on through any line end within an action. */
export interface TemplateRow {
  /** Of what it prints. */
  readonly start: number;
  readonly end: number;
  readonly indent: number;
  /** Its own text, with a break wherever an action may print something. */
  readonly pieces: readonly string[];
  /** The code of those actions. */
  readonly code: string;
  /** The other actions, before and after what it prints. */
  readonly before: readonly TemplateAction[];
  readonly after: readonly TemplateAction[];
}

/** A block that ends on the line where it starts prints a part of that line, as one action would. */
function withInlineBlocks(actions: readonly TemplateAction[], text: string): TemplateAction[] {
  const result: TemplateAction[] = [];
  const open: number[] = [];
  for (const action of actions) {
    if (opensBlock(action)) open.push(result.length);
    const from = action.kind === 'end' ? open.pop() : undefined;
    const [opening = action] = from === undefined ? [] : result.splice(from);
    const kind = opening.kind === 'define' ? 'silent' : 'output';
    const { start } = opening;
    result.push(opening === action ? action : { start, end: action.end, kind, code: text.slice(start, action.end) });
  }
  return result;
}

function rowOf(text: string, from: number, to: number, written: readonly TemplateAction[]): TemplateRow {
  const pieces = [''];
  const [before, after, printing]: [TemplateAction[], TemplateAction[], string[]] = [[], [], []];
  let [start, end, reached] = [-1, from, from];
  const mark = (first: number, last: number) => ([start, end] = [start < 0 ? first : start, last]);
  const addText = (until: number) => {
    const own = text.slice(reached, until);
    if (own.trim()) mark(reached + own.search(/\S/), reached + own.trimEnd().length);
    pieces.push(`${pieces.pop() ?? ''}${own}`);
  };
  for (const action of withInlineBlocks(written, text)) {
    addText(action.start);
    reached = action.end;
    if (action.kind === 'output') {
      mark(action.start, action.end);
      printing.push(action.code);
    } else (start < 0 ? before : after).push(action);
    if (start >= 0) pieces.push('');
  }
  addText(to);
  const indent = text.slice(from, to).search(/\S|$/);
  return { start, end, indent, pieces: pieces.map((each) => each.trim()), code: printing.join(' '), before, after };
}

/** The rows of a range of a template. One that prints nothing has a `start` below zero. */
export function rowsOf(whole: string, from: number, to: number): TemplateRow[] {
  const text = whole.slice(0, to);
  const actions = actionsIn(text.slice(from)).map((each) => ({
    ...each,
    start: each.start + from,
    end: each.end + from,
  }));
  const endOfLine = (at: number) => (text.indexOf('\n', at) + 1 || to + 1) - 1;
  const rows: TemplateRow[] = [];
  for (let [start, next] = [from, 0]; start < to;) {
    const first = next;
    let end = endOfLine(start);
    for (let action; (action = actions[next]) && action.start < end; next++)
      if (action.end > end) end = endOfLine(action.end);
    rows.push(rowOf(text, start, end, actions.slice(first, next)));
    start = end + 1;
  }
  return rows;
}
