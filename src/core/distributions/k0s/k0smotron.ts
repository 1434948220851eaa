import type { Distribution } from '../distribution.js';

export const k0smotron: Distribution = { recognise: () => [] };
