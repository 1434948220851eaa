// Names what configures a scheduler, or installs something, and was not understood, so that a pass does not cover it.
import { CONFIG_KIND } from '../config/schema.js';
import { everySetup, type Scope } from '../diagnosis/scope.js';
import { hasOwnFormat, isDistributionKind } from '../distributions/catalog.js';
import { editedDocument } from '../documents/edit.js';
import { Field } from '../documents/field.js';
import { toJson } from '../documents/json-values.js';
import { describeObject, type KubeObject } from '../documents/objects.js';
import { parse } from '../documents/parse.js';
import { isInstaller, keyOfInstaller, namesInstalledBy } from '../gitops/installers.js';
import { isStackSection } from '../setup/scrapes/chart-values.js';
import type { Gap } from '../statement.js';
import type { Part } from './parts.js';
import type { Input } from './session.js';

/** Words that stand in a text only where a kube-scheduler is configured. */
const SETTINGS =
  /KubeSchedulerConfiguration|kube[-_]?scheduler[-_]?(?:extra|arg|config|flag|feature|profile|polic)|kube-scheduler[ \t\\\r\n]+--\w|^[ \t]*(?:kube)?scheduler:[ \t]*\r?\n(?:.*\n){0,4}?[ \t]+(?:extraArgs|extraVolumes|config):/im;

export const mentionsSchedulerSettings = (text: string): boolean => SETTINGS.test(text);

const SCHEDULER_NAME = /(?<!de)scheduler|volcano|yunikorn/;

/** The configs of Volcano, kube-batch and YuniKorn, and the Policy that kube-scheduler read before 1.23. */
const OTHER_CONFIG =
  /^actions:[^]*^tiers:|^partitions:[^]*\bqueues:|\bkind"?\s*:\s*"?Policy\b[^]*\b(predicates|priorities|extenders)"?\s*:/m;

/** Keys under which launchers keep a scheduler's settings, in any spelling. */
const KUBE_SCHEDULER_KEY = /^(k8s|kube(adm)?)scheduler|^schedulerextra/;
const SCHEDULER_KEY = /^scheduler(config(uration)?|args|options|profiles?)?$/;
const SETTING_KEY = /^(extra(args|volumes|binds)|config(uration)?|args|featuregates|profiles?|plugins)$/;
/** These describe or watch a scheduler, and do not configure it. */
const DESCRIPTIVE_KINDS = /^(CustomResourceDefinition|Kustomization|Component|.*Monitor|PrometheusRule)$/;

const folded = (key: string) => key.toLowerCase().replace(/[-_]/g, '');

/** Whether a field holds scheduler settings. In an object with a kind, a plain `scheduler` key is enough. */
function holdsSettings(field: Field, hasKind: boolean): boolean {
  if (field.text !== undefined) return mentionsSchedulerSettings(field.text);
  const isSection = ([key, child]: [string, Field]) => {
    if (key === 'kubeScheduler' && isStackSection(child)) return false;
    const keys = child.entries.flatMap(([inner, { leaves }]) => (leaves.length ? folded(inner) : []));
    if (KUBE_SCHEDULER_KEY.test(folded(key)))
      return child.items.length > 0 || keys.some((inner) => inner !== 'enabled' && inner !== 'endpoints');
    return (
      SCHEDULER_KEY.test(folded(key)) && (hasKind ? keys.length > 0 : keys.some((inner) => SETTING_KEY.test(inner)))
    );
  };
  const { entries } = field;
  return (
    entries.some(isSection) ||
    [...field.items, ...entries.map(([, child]) => child)].some((child) => holdsSettings(child, hasKind))
  );
}

/** What the rest of the input shows. */
interface Known extends Pick<Scope, 'policy'>, Pick<Input, 'unfollowed'> {
  /** The documents and sources that start or configure a recognised scheduler. */
  readonly understood: ReadonlySet<unknown>;
}

const nameOf = (object: KubeObject) =>
  object.name ? describeObject(object) : `${object.kind} in ${object.field.document.source.name}`;

function gapOfInstaller(object: KubeObject, { unfollowed }: Known): Gap | undefined {
  const spec = object.field.get('spec');
  const open = unfollowed?.get(keyOfInstaller(object)) ?? [{}];
  if (!open.length) return undefined;
  const names = namesInstalledBy(object);
  const why =
    open.find((each) => each.why)?.why ?? 'the chart or folder that it installs was not rendered with its values';
  return names.some((name) => SCHEDULER_NAME.test(name)) || mentionsSchedulerSettings(toJson(spec.value))
    ? { code: 'scheduler-not-rendered', what: nameOf(object), why: `it may install a scheduler, and ${why}` }
    : { code: 'not-followed', what: nameOf(object), why };
}

function isOtherConfig({ kind, group, field }: KubeObject): boolean {
  if (kind === 'Policy')
    return !group && ['predicates', 'priorities', 'extenders'].some((key) => field.get(key).exists);
  return kind === 'ConfigMap' && field.get('data').entries.some(([, { text = '' }]) => OTHER_CONFIG.test(text));
}

function gapOfObject(object: KubeObject, known: Known): Gap | undefined {
  const { group, kind, field } = object;
  const hasSettings = () => holdsSettings(field, true) || (/(?<!de)scheduler/i.test(kind) && field.entries.length > 2);
  if (isInstaller(object)) return gapOfInstaller(object, known);
  if (isOtherConfig(object))
    return {
      code: 'other-config',
      what: nameOf(object),
      why: "it is a scheduler's config, but no KubeSchedulerConfiguration",
    };
  if (isDistributionKind(object) || DESCRIPTIVE_KINDS.test(kind) || kind === CONFIG_KIND) return undefined;
  const isBuiltInKind = known.policy.resources.all.some(
    (resource) => !resource.definedAt && resource.kind === kind && resource.group === group,
  );
  if (isBuiltInKind || !hasSettings()) return undefined;
  return {
    code: 'unknown-launcher',
    what: nameOf(object),
    why: 'it has scheduler settings, but schedkit does not know its kind',
  };
}

function gapsOfPart({ source, objects }: Part, known: Known): Gap[] {
  const { understood } = known;
  if (!/scheduler|Helm|Release|Application|fluxcd|Policy|tiers:|partitions:/i.test(source.text) || hasOwnFormat(source))
    return [];
  const gaps = objects.flatMap((object) =>
    understood.has(object.field.document) && !object.field.parent ? [] : (gapOfObject(object, known) ?? []),
  );
  const withObjects = new Set(objects.map(({ field }) => field.document));
  const hasSettings = parse(source).documents.some(
    (document) => !withObjects.has(document) && !understood.has(document) && holdsSettings(Field.root(document), false),
  );
  if (hasSettings && !understood.has(source))
    gaps.push({
      code: 'unknown-launcher',
      what: source.name,
      why: 'it has scheduler settings, but schedkit does not know the tool that reads it',
    });
  return gaps;
}

export function notUnderstood(parts: readonly Part[], scopes: readonly Scope[], { unfollowed }: Input): Gap[] {
  const setups = scopes.flatMap(everySetup);
  const places = setups.flatMap(({ launch }) => [
    launch.at,
    ...(launch.readFrom ?? []),
    ...launch.args.map(({ at }) => at),
  ]);
  const understood = new Set<unknown>([
    ...places.flatMap((at) => (at instanceof Field ? editedDocument(at) : at.source)),
    ...setups.map(({ configSource }) => configSource),
  ]);
  const [scope] = scopes;
  if (!scope) return [];
  const known = { policy: scope.policy, understood, unfollowed };
  return parts.flatMap((part) => (part.isRead ? gapsOfPart(part, known) : []));
}
