import type { Distribution } from '../distribution.js';
import { isTalosFile } from './documents.js';
import { recognise } from './survey.js';
import { isTalenv } from './talenv.js';
import { target } from './target.js';

export const talos: Distribution = {
  recognise,
  targets: { talos: target },
  hasOwnFormat: (source) => isTalenv(source) || isTalosFile(source),
  files: /(^|\/)talconfig\.ya?ml$/,
  stockImages: /(^|\/)siderolabs\/kube-scheduler$/,
};
