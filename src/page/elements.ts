// Every text reaches the page through `append`, which never reads it as markup.

export type Content = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  contents: readonly Content[] = [],
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  for (const content of contents) made.append(content);
  return made;
}

/** The first row has the heads of the columns, and the first cell of each other row the head of that row. */
export function tableOf([heads = [], ...rows]: readonly (readonly Content[])[]): HTMLElement {
  const head = element(
    'tr',
    {},
    heads.map((text) => (text ? element('th', { scope: 'col' }, [text]) : element('td'))),
  );
  const rowOf = (cells: readonly Content[]) =>
    element(
      'tr',
      {},
      cells.map((cell, index) => (index ? element('td', {}, [cell]) : element('th', { scope: 'row' }, [cell]))),
    );
  return element('div', { className: 'scrolls' }, [
    element('table', {}, [element('thead', {}, [head]), element('tbody', {}, rows.map(rowOf))]),
  ]);
}

export const link = (text: string, onclick: () => void): HTMLElement =>
  element('button', { className: 'link', onclick }, [text]);

const PAGE_SIZE = 100;

/** Draws the first items, and a button that adds more. */
export function paged<T>(items: readonly T[], draw: (some: readonly T[]) => HTMLElement): HTMLElement {
  let count = PAGE_SIZE;
  const holder = element('div', {}, [draw(items.slice(0, count))]);
  const label = () => `Show more (${Math.min(count, items.length)} of ${items.length} shown)`;
  const more = element('button', { hidden: items.length <= count }, [label()]);
  more.onclick = () => {
    count *= 2;
    holder.replaceChildren(draw(items.slice(0, count)));
    more.textContent = label();
    more.ariaDisabled = String(count >= items.length);
  };
  return element('div', {}, [holder, more]);
}

/** Nothing, if there is no item. */
export function listOf(title: string, lines: readonly string[]): HTMLElement[] {
  const draw = (some: readonly string[]) =>
    element(
      'ul',
      {},
      some.map((line) => element('li', {}, [line])),
    );
  return lines.length ? [element('h3', {}, [title]), paged(lines, draw)] : [];
}
