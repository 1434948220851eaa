import { releaseIn } from '../../releases/version.js';
import { innermostCommand, isSchedulerProgram, quoted } from '../../setup/argv.js';
import { nodeView } from '../../setup/files.js';
import type { Launch } from '../../setup/launch.js';
import type { Gap } from '../../statement.js';
import type { Distribution, Survey } from '../distribution.js';
import { withoutSwallowed } from './swallowed.js';
import { isUnit, UNIT_FILE, UNIT_FOLDERS, unitsIn, type Unit } from './unit-file.js';

const NAME = 'kube-scheduler.service';

const releaseNamedIn = (text: string) => releaseIn(/\bv1\.\d+\.\d+/.exec(text)?.[0]);

function launchOf({ name, source, command, environment, settings, problems, gaps }: Unit, { node }: Survey): Launch[] {
  const [program, ...words] = innermostCommand(command, (variable) => environment.get(variable)) ?? [];
  if (!program || !isSchedulerProgram(program.text)) return [];
  const { args, problems: ofWords } = withoutSwallowed(words);
  const folder = settings.get('WorkingDirectory') ?? '/';
  return [
    {
      name,
      distribution: 'systemd',
      title: 'the unit',
      at: program.at,
      args,
      // Nothing in a unit shows how its binary was built.
      build: 'unknown',
      release: releaseNamedIn(program.text),
      likelyRelease: releaseNamedIn(settings.get('Description') ?? ''),
      files: nodeView(node, source),
      workingDirectory: /^~|%/.test(folder) ? undefined : folder,
      primary: name === NAME,
      onControlPlaneHost: true,
      isProcess: true,
      wiring: {
        flag: (flag, value) => ({ summary: `Pass ${quoted(`--${flag}=${value}`)} in the ExecStart of ${source.name}` }),
      },
      problems: [...problems, ...ofWords],
      gaps,
    },
  ];
}

export const systemd: Distribution = {
  locations: UNIT_FOLDERS,
  files: UNIT_FILE,
  hasOwnFormat: isUnit,
  recognise(survey): (Launch | Gap)[] {
    const launches = unitsIn(survey).flatMap((unit) => launchOf(unit, survey));
    const file = survey.sources.find((source) => source.path?.includes(`/${NAME}`) && isUnit(source));
    if (!file || launches.some(({ name }) => name === NAME)) return launches;
    const why = 'it is masked, or has no ExecStart that runs kube-scheduler itself or in a plain script';
    return [...launches, { code: 'script', what: file.name, why }];
  },
};
