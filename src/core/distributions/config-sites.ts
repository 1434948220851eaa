import { isGap } from '../statement.js';
import { bareLaunch, configsIn } from './bare-config.js';
import type { Survey } from './distribution.js';
import type { Site } from './plan.js';

/** Every config, whatever starts it. */
export const configSites = (survey: Survey): Site[] =>
  configsIn(survey, () => false).flatMap((config) =>
    isGap(config)
      ? []
      : {
          launch: bareLaunch(config, survey, undefined),
          wire: () => ({ edits: [], steps: ['Restart the scheduler, which reads its config only at start.'] }),
        },
  );
