import type { Distribution } from './distribution.js';

export const vcluster: Distribution = { recognise: () => [] };
