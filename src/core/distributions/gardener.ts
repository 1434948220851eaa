import type { Distribution } from './distribution.js';

export const gardener: Distribution = { recognise: () => [] };
