import posix from 'path-browserify';
import type { Unlisted } from '../../core/diagnosis/scope.js';
import type { Source } from '../../core/documents/source.js';
import type { Kustomization } from './kustomization.js';

/** The manifests that lie beside a kustomization. `plain` are those that nothing lists or asks for. */
export function unlistedAmong(plain: readonly Source[], kustomizations: readonly Kustomization[]): Unlisted[] {
  const byFolder = new Map(kustomizations.map(({ source }) => [posix.dirname(source.path ?? ''), source]));
  return plain.flatMap((source) => {
    const kustomization = byFolder.get(posix.dirname(source.path ?? ''));
    return kustomization ? { source, kustomization } : [];
  });
}
