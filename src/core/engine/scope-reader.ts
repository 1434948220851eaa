import type { RaisedFault } from '../diagnosis/rule.js';
import type { Scope, UnreadRbac } from '../diagnosis/scope.js';
import {
  asStaticPod,
  isCreatedOnNodes,
  isRootOnly,
  isWellKnownKubeconfig,
  readImage,
} from '../distributions/catalog.js';
import type { Survey } from '../distributions/distribution.js';
import type { Field } from '../documents/field.js';
import { cached, groupBy, Inventory, type KubeObject } from '../documents/objects.js';
import { fileOf } from '../documents/locate.js';
import type { Source } from '../documents/source.js';
import { releaseIn } from '../releases/version.js';
import type { Launch } from '../setup/launch.js';
import { literally, placeholderIn } from '../documents/placeholders.js';
import { RBAC_GROUP } from '../rbac/objects.js';
import { Policy } from '../rbac/policy.js';
import { serviceAccountOf } from '../rbac/request.js';
import { serverGates } from '../releases/features.js';
import { defaultRelease, releaseNamed } from '../releases/release.js';
import type { NodeFiles } from '../setup/files.js';
import type { SetupOptions } from '../setup/setup.js';
import { impliedNamespace, workloadsIn } from '../setup/workload.js';
import type { Assumption, Gap } from '../statement.js';
import type { Draft } from './draft.js';
import type { FileSet } from './file-set.js';
import { launchesIn, releaseShownBy } from './launches.js';
import { WatchedPolicy, type Narrowing } from './narrowing.js';
import { withoutGuesses } from './node-files.js';
import { setupsOf, type Launches } from './pairs.js';
import type { Part } from './parts.js';
import type { CheckedScope } from './run-rules.js';
import { underlay, withImplied, withoutStrayCopies } from './scope-objects.js';
import type { Session } from './session.js';
import type { Member } from './variants.js';

export interface SurveyOptions {
  /** The files as they would be after some edits. */
  readonly draft?: Draft;
  /** As after an upgrade of everything to this release. */
  readonly upgradeTo?: string;
  /** Users that a log names, which show where objects without a namespace were applied. */
  readonly users?: readonly string[];
  /** Only the policy is wanted, as `kubectl apply` would leave it. */
  readonly rbacOnly?: boolean;
  /** The objects of the files that are wanted. Default: all. */
  readonly keeps?: (object: KubeObject) => boolean;
}

/** Another way to settle what the input leaves open. */
export interface Otherwise {
  /** Schedulers that state no release are of this one. */
  readonly release?: string;
  /** The cluster is not the one whose own scheduler is in the input. */
  readonly otherCluster?: boolean;
  /** No file is a node's by its name alone. */
  readonly noFileGuesses?: boolean;
  /** Each launch is its alternative at this index. */
  readonly alternative?: number;
}

/** How a scope does without common objects that others check. */
export interface Narrowed {
  readonly narrowing: Narrowing;
  /** The same for fewer files, unless common ones are among those that went. */
  readonly among: (files: FileSet) => Narrowed | undefined;
}

function unreadRbacOf(parts: readonly Part[], leftOut: readonly Part[]): UnreadRbac[] {
  return [
    ...[...parts, ...leftOut].flatMap(({ source, hasUnreadRbac }) => (hasUnreadRbac ? { source } : [])),
    ...leftOut.map(({ source, objects }) => ({ source, objects: objects.filter(({ group }) => group === RBAC_GROUP) })),
  ];
}

const UNKNOWN_CLUSTER: Assumption = {
  kind: 'cluster-release',
  assumed: 'the cluster has a current release, though the input states none',
  settle: 'give --kubernetes-version',
};
const PARTLY_READ: Assumption = {
  kind: 'unread-rbac',
  assumed: 'the RBAC that could not be read from the cluster gives no more rights',
  settle: 'use credentials that may list roles and bindings',
};

/** Makes the scope of one set of files: as it is most likely meant, and on demand as it may be meant otherwise. */
export class ScopeReader {
  readonly scope: CheckedScope;
  readonly gaps: Gap[] = [];
  readonly survey: Survey;
  /** Of a narrow scope, the one whose faults it has at the objects that it does not look at. */
  model: ScopeReader | undefined;
  private readonly parts: readonly Part[];
  private readonly recognised: Launches = { launches: [], pairs: [] };
  /** The objects of the input and of the cluster. */
  private readonly present: Inventory;
  private readonly policies = new Map<string, Policy>();
  private readonly memberIds = new Map<Member, number>();
  private readonly readings = new Map<string, Scope>();

  constructor(
    readonly files: FileSet,
    private readonly node: NodeFiles,
    private readonly session: Session,
    private readonly options: SurveyOptions,
    private readonly narrowed?: Narrowed,
  ) {
    const { cluster, namespace: given } = session;
    const parts = (this.parts = narrowed?.narrowing.parts ?? files.parts);
    const local = parts.flatMap(({ objects }) => objects);
    const written = narrowed?.narrowing.inventoryOf(local) ?? new Inventory(local, given);
    const accounts = (options.users ?? []).flatMap((user) => serviceAccountOf(user) ?? []);
    const implied = given !== undefined || options.rbacOnly ? undefined : impliedNamespace(written, accounts);
    const namespace = given ?? implied ?? 'default';
    if (implied && implied !== 'default') {
      const why = `${implied} was assumed, where their account is expected; give -n if it differs`;
      this.gaps.push({ code: 'namespace', what: 'the namespace of objects that name none', why });
    }
    this.present = cluster
      ? new Inventory(
          [...underlay(options.draft?.currentObjects(cluster.objects) ?? cluster.objects, local, namespace), ...local],
          given,
        )
      : written;
    const inventory = withImplied(this.present, namespace, false);
    const workloads = options.rbacOnly ? [] : withoutStrayCopies(workloadsIn(inventory, namespace, asStaticPod), node);
    const sources = parts.flatMap(({ source, isRead }) => (isRead ? source : []));
    this.survey = { inventory, workloads, sources, node, namespace, readImage, isCreatedOnNodes, isRootOnly };
    if (!options.rbacOnly) {
      const { gaps, ...recognised } = launchesIn(this.survey, session);
      this.recognised = recognised;
      this.gaps.push(...gaps);
    }
    this.scope = this.read({});
  }

  /** The scope under another reading. */
  otherwise(reading: Otherwise): Scope {
    return this.remembered(JSON.stringify(reading), () => this.read(reading));
  }

  /** Whether an operator adds objects to it, under some reading. */
  get hasImplied(): boolean {
    const { inventory, namespace } = this.survey;
    return inventory !== this.present || withImplied(this.present, namespace, true) !== this.present;
  }

  /** Whether this scope has a fault of its model without raising it. */
  leavesToModel({ at }: RaisedFault): boolean {
    return at !== undefined && (this.narrowed?.narrowing.leavesOut(at) ?? false);
  }

  /** The scope of the same files, less some, in which to look for a fault. */
  without(members: readonly Member[], fault: RaisedFault): Scope {
    const isWhole = this.leavesToModel(fault);
    const ids = members.map((member) => cached(this.memberIds, member, () => this.memberIds.size));
    return this.remembered(`${isWhole} ${ids.join()}`, () => {
      const files = this.files.without(members);
      const narrowed = isWhole ? undefined : this.narrowed?.among(files);
      return new ScopeReader(files, this.node, this.session, this.options, narrowed).scope;
    });
  }

  private remembered(key: string, read: () => Scope): Scope {
    const scope = this.readings.get(key) ?? read();
    this.readings.set(key, scope);
    return scope;
  }

  private policyOf(release: string, whole: boolean, gated = false, isAlternative = false): Policy {
    const { inventory, namespace } = this.survey;
    const key = `${release} ${whole} ${gated} ${isAlternative}`;
    return cached(this.policies, key, () => {
      const given = [
        releaseNamed(release, this.session.learnt),
        isAlternative ? withImplied(this.present, namespace, true) : inventory,
        { namespace, reconciled: this.options.upgradeTo !== undefined, whole, gated },
      ] as const;
      return this.narrowed ? new WatchedPolicy(this.narrowed.narrowing, ...given) : new Policy(...given);
    });
  }

  private launchesUnder({ noFileGuesses, alternative }: Otherwise): Launches {
    if (noFileGuesses) return launchesIn({ ...this.survey, node: withoutGuesses(this.node) }, this.session);
    const { launches, pairs } = this.recognised;
    return { launches: launches.map((launch) => launch.alternatives?.[alternative ?? -1]?.launch ?? launch), pairs };
  }

  private namespaceAssumed(object: Field): Assumption[] {
    const { namespace: ofSource, renderer } = object.document.source;
    const written = object.get('metadata', 'namespace').nonEmpty ?? ofSource;
    const placeholder = placeholderIn(written);
    if (placeholder) return [literally(placeholder)];
    // A chart that is rendered without -n lands in default, which says nothing of where it is installed.
    const isStated =
      ofSource !== undefined || (written !== undefined && !(written === 'default' && renderer === 'helm'));
    if (isStated || this.session.namespace !== undefined) return [];
    return [
      {
        kind: 'namespace',
        assumed: `what names no namespace is installed in ${written ?? this.survey.namespace}`,
        settle: 'give -n',
      },
    ];
  }

  private read(reading: Otherwise): CheckedScope {
    const { session, options, node, narrowed } = this;
    const { inventory, workloads, sources, namespace } = this.survey;
    const { cluster, certificates, now, learnt } = session;
    const recognised = this.launchesUnder(reading);
    const { launches } = recognised;
    // The project file may state a release for the path of each scheduler. A live cluster shows its own.
    const ofPath = ({ kubernetesVersion }: Source) =>
      options.upgradeTo ? undefined : releaseIn(kubernetesVersion ?? '');
    const serverOf = ({ at }: Launch) => (cluster ? undefined : ofPath(fileOf(at)));
    const ofPaths = new Set(launches.length ? launches.map(serverOf) : sources.flatMap((each) => ofPath(each) ?? []));
    const [ofAll] = ofPaths.size === 1 && !cluster ? ofPaths : [];
    const stated = options.upgradeTo ?? ofAll ?? session.clusterRelease;
    const shown = stated !== undefined || reading.otherCluster ? undefined : releaseShownBy(launches, node);
    const clusterRelease = stated ?? shown?.release;
    const setupOptions: SetupOptions = {
      release: options.upgradeTo ?? session.release,
      clusterRelease: shown?.assumes.length ? undefined : clusterRelease,
      likelyRelease: launches.find(({ primary, release }) => primary && release)?.release,
      readAs: reading.release,
      plugins: session.project.plugins,
      now,
      learnt,
      certificates,
      isWellKnownKubeconfig,
    };
    const optionsOf = (launch: Launch) => ({
      ...setupOptions,
      release: ofPath(fileOf(launch.at)) ?? setupOptions.release,
      clusterRelease: serverOf(launch) ?? setupOptions.clusterRelease,
    });
    const { setups, lineages } = setupsOf(recognised, optionsOf, options.upgradeTo !== undefined);
    const statedByScheduler = setups.find(({ releaseChoice }) => !releaseChoice.assumption)?.release.name;
    const release = releaseNamed(clusterRelease ?? statedByScheduler ?? defaultRelease(learnt), learnt);
    const whole = cluster?.wholeRbac ?? false;
    const byUser = groupBy(workloads, ({ user }) => user);
    return {
      sources,
      inventory,
      node,
      workloads,
      setups,
      lineages,
      release,
      learnt,
      certificates,
      now: cluster?.time ?? now,
      broken: this.parts.flatMap((part) => part.broken),
      failedRenders: session.input.failedRenders,
      unlisted: session.input.unlisted ?? [],
      runAs: (user) => {
        narrowed?.narrowing.askWorkloads(user);
        return byUser.get(user) ?? [];
      },
      others: narrowed && {
        walkers: narrowed.narrowing.ground.walkers,
        allWorkloads: () => narrowed.narrowing.allWorkloads(workloads, namespace),
      },
      clusterRelease: clusterRelease === undefined ? undefined : release,
      policy: this.policyOf(release.name, whole),
      policyFor: ({ launch, release: { name }, binary }) => {
        const gated = serverGates(binary.features).length > 0;
        if (launch.account?.inManagementCluster) return this.policyOf(name, false, gated);
        // A cluster's own scheduler shows the release of its API server, as do settings that are ahead of their pod.
        const isAhead = lineages.some(
          ({ running, generated }) => generated.launch === launch && running.release.name !== name,
        );
        const server = launch.primary ? (isAhead ? name : stated) : clusterRelease;
        return this.policyOf(serverOf(launch) ?? server ?? name, whole, gated, reading.alternative !== undefined);
      },
      unreadRbac: unreadRbacOf(this.parts, this.files.leftOut),
      live: cluster && (whole ? 'whole' : 'partial'),
      hasAllDefinitions: cluster?.wholeDefinitions ?? false,
      assumes: [
        ...(shown?.assumes ?? ((clusterRelease ?? statedByScheduler) ? [] : [UNKNOWN_CLUSTER])),
        ...(cluster && !whole ? [PARTLY_READ] : []),
      ],
      namespaceAssumed: (object) => this.namespaceAssumed(object),
    };
  }
}
