import type { Distribution } from '../distribution.js';

export const kops: Distribution = { recognise: () => [] };
