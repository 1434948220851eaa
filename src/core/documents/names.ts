// Kubernetes' rules for names.

const LABEL = /^[a-z\d]([-a-z\d]*[a-z\d])?$/;
const NAME_PART = /^[A-Za-z\d]([-\w.]*[A-Za-z\d])?$/;

export const isDnsLabel = (text: string): boolean => text.length <= 63 && LABEL.test(text);

export const isDnsSubdomain = (text: string): boolean =>
  text.length <= 253 && text.split('.').every((part) => LABEL.test(part));

export const isLabelValue = (text: string): boolean => text === '' || (text.length <= 63 && NAME_PART.test(text));

/** A label key or resource name: an optional domain and a slash, then a short name. */
export function isQualifiedName(text: string): boolean {
  const [name = '', prefix, ...more] = text.split('/').reverse();
  return !more.length && name !== '' && isLabelValue(name) && (prefix === undefined || isDnsSubdomain(prefix));
}

/** The first of `stem`, `stem-2`, `stem-3` and so on that is not taken, each followed by `ending`. */
export function freeName(stem: string, isTaken: (name: string) => unknown, ending = ''): string {
  let name = stem + ending;
  for (let count = 2; isTaken(name); count++) name = `${stem}-${count}${ending}`;
  return name;
}
