import type { Field } from '../documents/field.js';

/** What Flux or Argo CD adds to a folder when it builds it: fields of a kustomization, each where the user wrote it. */
export type Overlay = Readonly<
  Partial<Record<'namespace' | 'namePrefix' | 'nameSuffix' | 'patches' | 'images' | 'components', Field>>
>;

/** Those fields of an overlay that say something. */
export const givenIn = (overlay: Overlay): [string, Field][] =>
  Object.entries(overlay).filter(([, field]) => field.nonEmpty ?? field.items.length);

/** The same as plain values, by which two overlays are compared. */
export const writtenIn = (overlay: Overlay): [string, unknown][] =>
  givenIn(overlay).map(([key, { value }]) => [key, value]);
