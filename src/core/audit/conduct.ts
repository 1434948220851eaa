// What one user asked for, in memory that does not grow with the objects or the namespaces.
import { overLimit } from '../documents/limits.js';
import { cached } from '../documents/objects.js';
import { MAX_NAMES } from '../logs/events.js';
import { isSameAction, type AccessRequest } from '../rbac/request.js';
import type { AuditOutcome } from './checks.js';

/** Who does one thing in more namespaces than this is taken to do it in all. */
const MAX_NAMESPACES = 50;
const MAX_ACTIONS = 30_000;
/** So many namespaces, and so many names, are held for all users together. */
const MAX_DETAILS = 40_000;

/** A substring keeps its whole block of the log alive, and a clone does not. */
export const detached = <T>(value: T): T => structuredClone(value);

/** The objects of an action in one namespace. A request without a name has the empty one. */
export interface Targets {
  readonly names: string[];
  hasMore: boolean;
}

/** One verb on one resource, or on the paths that have one first segment. Those paths are then its names. */
export interface Action {
  readonly request: AccessRequest;
  /** The cluster scope is the empty namespace. */
  readonly namespaces: Map<string, Targets>;
  hasMore: boolean;
  readonly line: number;
  count: number;
}

/** What is left of the memory that all users share. */
export class Room {
  private actions = MAX_ACTIONS;
  private readonly details = { namespace: MAX_DETAILS, name: MAX_DETAILS };

  constructor(private readonly log: string) {}

  takeAction(): void {
    if (this.actions-- > 0) return;
    throw overLimit(
      this.log,
      `more than the limit of ${MAX_ACTIONS} kinds of request; give --as, or a part of the log`,
    );
  }

  take(detail: keyof Room['details']): boolean {
    return this.details[detail]-- > 0;
  }
}

export class Conduct {
  /** `passed-on` are those that it made as another user. */
  readonly actions: Record<AuditOutcome | 'passed-on', Map<string, Action>> = {
    allowed: new Map(),
    denied: new Map(),
    unknown: new Map(),
    'passed-on': new Map(),
  };
  /** The allowed actions by resource. Most events find theirs here, without the cost of making its key. */
  private readonly allowedOn = new Map<string, Action[]>();
  /** The user agent, if that of a build of kube-scheduler was seen. */
  schedulerAgent: string | undefined;

  constructor(
    readonly user: string,
    readonly groups: readonly string[],
    private readonly room: Room,
  ) {}

  private actionFor(outcome: keyof Conduct['actions'], request: AccessRequest, line: number): Action {
    const { verb, group, resource, subresource } = request;
    const path = request.path?.split('/', 2).join('/');
    const key = `${verb}\0${group}\0${path ?? resource}\0${subresource ?? ''}`;
    let action = this.actions[outcome].get(key);
    if (!action) {
      this.room.takeAction();
      const bare = detached({ verb, group, resource, subresource, path });
      action = { request: bare, namespaces: new Map(), hasMore: false, line, count: 0 };
      this.actions[outcome].set(detached(key), action);
      if (outcome === 'allowed' && path === undefined) cached(this.allowedOn, bare.resource, () => []).push(action);
    }
    return action;
  }

  add(outcome: keyof Conduct['actions'], request: AccessRequest, line: number, count: number): void {
    const { namespace = '', name = request.path ?? '' } = request;
    const usual = outcome === 'allowed' ? this.allowedOn.get(request.resource) : undefined;
    const action = usual?.find((each) => isSameAction(each.request, request)) ?? this.actionFor(outcome, request, line);
    action.count += count;
    const { namespaces } = action;
    const targets = namespaces.get(namespace);
    // Of these it only matters that there were some.
    if (outcome === 'unknown' || outcome === 'passed-on') action.hasMore = true;
    else if (!targets) {
      if (!namespaces.size || (namespaces.size < MAX_NAMESPACES && this.room.take('namespace')))
        namespaces.set(detached(namespace), { names: [detached(name)], hasMore: false });
      else action.hasMore = true;
    } else if (!targets.hasMore && !targets.names.includes(name)) {
      if (targets.names.length < MAX_NAMES && this.room.take('name')) targets.names.push(detached(name));
      else targets.hasMore = true;
    }
  }

  /** The actions that the log shows received, and never answered. */
  get unanswered(): Action[] {
    const { unknown, ...answered } = this.actions;
    return [...unknown].flatMap(([key, action]) =>
      Object.values(answered).some((each) => each.has(key)) ? [] : action,
    );
  }
}

/** The requests that were kept of an action, each of which was really made. */
export const samplesOf = ({ request, namespaces }: Action): AccessRequest[] =>
  [...namespaces].flatMap(([namespace, { names }]) =>
    names.map((name) =>
      request.path === undefined
        ? { ...request, namespace: namespace || undefined, name: name || undefined }
        : { ...request, path: name },
    ),
  );
