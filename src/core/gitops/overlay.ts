import type { Field } from '../documents/field.js';

/** What Flux or Argo CD adds to a folder when it builds it: fields of a kustomization, each where the user wrote it. */
export type Overlay = Readonly<
  Partial<Record<'namespace' | 'namePrefix' | 'nameSuffix' | 'patches' | 'images' | 'components', Field>>
>;
