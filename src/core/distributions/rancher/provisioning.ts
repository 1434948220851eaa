import type { Distribution } from '../distribution.js';

export const provisioning: Distribution = { recognise: () => [] };
