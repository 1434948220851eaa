import { Field, isList, isMapping } from '../documents/field.js';

/** What tells an item of a config's lists from the others. A profile without a name is the default one. */
function keyOf(item: unknown, list: string): string | undefined {
  const field = Field.of(item, list, 'generated');
  if (list === 'profiles') return field.get('schedulerName').text ?? 'default-scheduler';
  return field.get('name').text ?? field.get('urlPrefix').text;
}

/** One config laid over another. Profiles, plugins and extenders are matched by name, and any other list is replaced. */
export function overlaid(below: unknown, above: unknown, key = ''): unknown {
  if (isMapping(below) && isMapping(above)) {
    const keys = [...new Set([...Object.keys(below), ...Object.keys(above)])];
    return Object.fromEntries(keys.map((each) => [each, overlaid(below[each], above[each], each)]));
  }
  if (!isList(below) || !isList(above) || !above.length || [...below, ...above].some((item) => !keyOf(item, key)))
    return above === undefined ? below : above;
  const match = (item: unknown, items: unknown[]) => items.find((other) => keyOf(other, key) === keyOf(item, key));
  return [...below.map((item) => overlaid(item, match(item, above))), ...above.filter((item) => !match(item, below))];
}
