import type { Distribution } from '../distribution.js';

export const k3d: Distribution = { recognise: () => [] };
