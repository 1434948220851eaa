import type { Field } from '../../documents/field.js';
import type { KubeObject } from '../../documents/objects.js';

/** One of k0smotron's objects, or a template for one. */
export interface K0smotronPlane {
  readonly object: KubeObject;
  readonly spec: Field;
  readonly name: string;
  readonly namespace: string;
  /** A ClusterClass may patch it. */
  readonly isTemplate: boolean;
  readonly release?: string;
  readonly likelyRelease?: string;
}
