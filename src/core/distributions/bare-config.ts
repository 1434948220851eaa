import { CONFIG_GROUP, CONFIG_KIND } from '../config/schema.js';
import { Field } from '../documents/field.js';
import { firstRoot, isTemplate, parse } from '../documents/parse.js';
import { embeddedSource, type Source } from '../documents/source.js';
import { nodeView } from '../setup/files.js';
import type { Image } from '../setup/image.js';
import type { Launch } from '../setup/launch.js';
import { keysOf } from '../setup/volumes.js';
import type { Gap } from '../statement.js';
import type { Survey } from './distribution.js';
import { additionalConfigs } from './kops/objects.js';
import type { Target } from './plan.js';

const HEADER =
  /^[\s{,]*"?(kind"?\s*:\s*["']?KubeSchedulerConfiguration|apiVersion"?\s*:\s*["']?kubescheduler\.config)/im;
const hasHeader = (root: Field) =>
  root.get('kind').text === CONFIG_KIND || root.get('apiVersion').text?.startsWith(`${CONFIG_GROUP}/`);

/** Whether a text is meant as a scheduler's config, even if it cannot be read. */
export function isSchedulerConfig(source: Source): boolean {
  if (!/kubescheduler/i.test(source.text)) return false;
  const { documents, problems } = parse(source);
  const [broken] = problems;
  if (broken && broken.at.start < (documents[0]?.start ?? Infinity))
    return HEADER.test(broken.text) && !/^kind: (ConfigMap|Secret)/m.test(broken.text);
  return hasHeader(firstRoot(source)) === true;
}

export type BareConfig = { readonly file: Source } | { readonly document: Field };

/**
 * Every scheduler config in the input: files, keys of ConfigMaps and Secrets, and documents among API objects. One that
 * a launcher takes as an object of its own is that launcher's.
 */
export function configsIn(survey: Survey, isMeant: (source: Source) => boolean): (BareConfig | Gap)[] {
  const { sources, inventory } = survey;
  const taken = new Set(additionalConfigs(survey).map(({ document }) => document.source));
  const files = sources.filter((source) => !taken.has(source) && (isSchedulerConfig(source) || isMeant(source)));
  const keys = [...inventory.ofKind('ConfigMap', ''), ...inventory.ofKind('Secret', '')].flatMap(({ field }) =>
    [...keysOf(field).values()].map((key) => embeddedSource(key.field, key.base64)).filter(isSchedulerConfig),
  );
  const later = files
    .filter((file) => parse(file).documents.filter((each) => hasHeader(Field.root(each))).length > 1)
    .map(({ name }) => ({
      code: 'later-configs',
      what: `the later configs in ${name}`,
      why: 'a scheduler reads only the first document of its file',
    }));
  const documents = inventory
    .ofKind(CONFIG_KIND)
    .filter(({ field: { document } }) => !taken.has(document.source) && !files.includes(document.source));
  const configs = [...files, ...keys].map((file): BareConfig | Gap =>
    isTemplate(file) ? schedulerTemplate(file) : { file },
  );
  return [...configs, ...documents.map(({ field }) => ({ document: field })), ...later];
}

export const schedulerTemplate = ({ name }: Source): Gap => ({
  code: 'scheduler-template',
  what: name,
  why: 'a template with scheduler settings; check its rendered output',
});

/** A config that nothing in the input starts. */
export function bareLaunch(config: BareConfig, { node }: Survey, image: Image | undefined): Launch {
  const at = 'file' in config ? firstRoot(config.file) : config.document;
  const { source } = at.document;
  return {
    name: source.host ? String(source.host.field.key) : source.name,
    distribution: 'config',
    title: 'the launcher',
    at: at.exists ? at.get('kind') : { source, start: 0, end: 0 },
    args: [],
    build: image?.build ?? 'unknown',
    image,
    release: image?.release,
    files: nodeView(node, source),
    primary: false,
    onControlPlaneHost: false,
    givenConfig: 'file' in config ? config : { inline: config.document },
    bare: true,
    assumes: [
      {
        kind: 'launcher',
        assumed: 'this config is run with the files and rights that the input shows',
        settle: 'add what starts it to the input',
      },
    ],
  };
}

export const configTarget: Target = {
  summary: 'The config file alone',
  takes: ['image'],
  render: (plan) => ({
    files: [plan.configFile('scheduler-config.yaml')],
    steps: [
      'Pass the file with --config, and restart the scheduler.',
      'Unless it runs in a pod with its own ServiceAccount, set clientConnection.kubeconfig: with --config, --kubeconfig is ignored.',
    ],
  }),
};
