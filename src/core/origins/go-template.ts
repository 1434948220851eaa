// The actions of a Go template, as text/template's lexer finds them.

export interface TemplateAction {
  readonly start: number;
  readonly end: number;
  /** What stands between the braces, without the marks that trim white space. */
  readonly code: string;
  /** An assignment and a comment are `silent`. */
  readonly kind: 'if' | 'with' | 'range' | 'define' | 'block' | 'else' | 'end' | 'silent' | 'output';
}

const ACTION = /\{\{(?:-\s+)?(\/\*[^]*?\*\/|(?:"(?:\\.|[^"\\\n])*"|`[^`]*`|'"'|[^"`{])*?)(?:\s-)?\}\}/g;
const KEYWORD = /^(if|with|range|define|block|else|end)\b/;
const SILENT = /^(\/\*|\$\w*\s*:?=|(fail|break|continue)\b)/;

export function actionsIn(text: string): TemplateAction[] {
  return [...text.matchAll(ACTION)].map(({ 0: written, 1: inner = '', index }) => {
    const code = inner.trim();
    const keyword = KEYWORD.exec(code)?.[1] as TemplateAction['kind'] | undefined;
    return {
      start: index,
      end: index + written.length,
      code,
      kind: keyword ?? (SILENT.test(code) ? 'silent' : 'output'),
    };
  });
}

export const opensBlock = ({ kind }: TemplateAction): boolean => !['else', 'end', 'silent', 'output'].includes(kind);

/** A named template, with the actions that open and close it. */
export interface NamedTemplate {
  readonly name: string;
  readonly opening: TemplateAction;
  readonly closing: TemplateAction;
}

export function namedTemplatesIn(text: string): NamedTemplate[] {
  const found: NamedTemplate[] = [];
  const open: TemplateAction[] = [];
  for (const action of /\b(define|block)\s*["`]/.test(text) ? actionsIn(text) : []) {
    if (opensBlock(action)) open.push(action);
    const opening = action.kind === 'end' ? open.pop() : undefined;
    const name = /^(?:define|block)\s*["`]([^"`]+)/.exec(opening?.code ?? '')?.[1];
    if (opening && name !== undefined) found.push({ name, opening, closing: action });
  }
  return found;
}

/** The named templates that the code of an action calls. */
export const callsIn = (code: string): string[] =>
  [...code.matchAll(/\b(?:include|template)\s+"([^"]+)"/g)].map(([, name = '']) => name);

export const variablesIn = (code: string): string[] => code.match(/\$\w+/g) ?? [];

/** A template that prints nothing, and still defines what other templates may call. */
export const onlyDefinitionsOf = (text: string): string =>
  namedTemplatesIn(text)
    .flatMap(({ opening, closing }) => (opening.kind === 'define' ? text.slice(opening.start, closing.end) : []))
    .join('');
