import type { Distribution } from './distribution.js';

export const openshift: Distribution = { recognise: () => [] };
