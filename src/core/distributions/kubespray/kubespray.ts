import type { Distribution } from '../distribution.js';

export const kubespray: Distribution = { recognise: () => [] };
