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
import { groupBy, Inventory, type KubeObject } from '../documents/objects.js';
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
import { launchesIn, releaseShownBy } from './launches.js';
import { withoutGuesses } from './node-files.js';
import { setupsOf, type Launches } from './pairs.js';
import { underlay, withImplied, withoutStrayCopies } from './scope-objects.js';
import type { FileSet } from './scopes.js';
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

function unreadRbacOf({ members, leftOut }: FileSet): UnreadRbac[] {
  return [
    ...[...members.map(({ part }) => part), ...leftOut].flatMap(({ source, hasUnreadRbac }) =>
      hasUnreadRbac ? { source } : [],
    ),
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
  readonly scope: Scope;
  readonly gaps: Gap[] = [];
  readonly survey: Survey;
  private readonly recognised: Launches = { launches: [], pairs: [] };
  /** The objects of the input and of the cluster. */
  private readonly present: Inventory;
  private readonly policies = new Map<string, Policy>();
  private readonly readings = new Map<string, Scope>();

  constructor(
    readonly files: FileSet,
    private readonly node: NodeFiles,
    private readonly session: Session,
    private readonly options: SurveyOptions,
  ) {
    const { cluster, namespace: given } = session;
    const parts = files.members.map(({ part }) => part);
    const local = parts.flatMap(({ objects }) => objects);
    const written = new Inventory(local, given);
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

  /** The scope of the same files, less some. */
  without(members: ReadonlySet<Member>): Scope {
    const key = this.files.members.map((member) => Number(members.has(member))).join('');
    return this.remembered(key, () => {
      const kept = this.files.members.filter((member) => !members.has(member));
      const leftOut = [...this.files.leftOut, ...[...members].map(({ part }) => part)];
      return new ScopeReader({ members: kept, leftOut }, this.node, this.session, this.options).scope;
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
    const policy =
      this.policies.get(key) ??
      new Policy(
        releaseNamed(release, this.session.learnt),
        isAlternative ? withImplied(this.present, namespace, true) : inventory,
        {
          namespace,
          reconciled: this.options.upgradeTo !== undefined,
          whole,
          gated,
        },
      );
    this.policies.set(key, policy);
    return policy;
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

  private read(reading: Otherwise): Scope {
    const { session, options, node } = this;
    const { inventory, workloads, sources } = this.survey;
    const { cluster, certificates, now, learnt } = session;
    const recognised = this.launchesUnder(reading);
    const { launches } = recognised;
    const stated = options.upgradeTo ?? session.clusterRelease;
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
    const { setups, lineages } = setupsOf(recognised, setupOptions, options.upgradeTo !== undefined);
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
      broken: this.files.members.flatMap(({ part }) => part.broken),
      failedRenders: session.input.failedRenders,
      unlisted: session.input.unlisted ?? [],
      runAs: (user) => byUser.get(user) ?? [],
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
        return this.policyOf(server ?? name, whole, gated, reading.alternative !== undefined);
      },
      unreadRbac: unreadRbacOf(this.files),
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
