// One run of audit: what to keep of a log, and what follows from it for each state of the input.
import { shortNameOf } from '../diagnosis/rights.js';
import type { RaisedFault } from '../diagnosis/rule.js';
import { distinct, groupBy, Inventory } from '../documents/objects.js';
import { listedFew, plural } from '../documents/suggest.js';
import type { Draft } from '../engine/draft.js';
import type { Examination } from '../engine/judge.js';
import { keyOfFault } from '../engine/run-rules.js';
import type { Session } from '../engine/session.js';
import { survey, type Surveyed } from '../engine/survey.js';
import { againstTestFolders } from '../engine/test-folders.js';
import { describePlace } from '../documents/locate.js';
import { SchedkitError } from '../errors.js';
import { Policy } from '../rbac/policy.js';
import { describeTarget, type AccessRequest } from '../rbac/request.js';
import { defaultRelease, releaseNamed } from '../releases/release.js';
import { leastRole } from '../rules/least-role.js';
import type { Gap } from '../statement.js';
import { REQUEST_CLASSES } from './checks.js';
import { busiestUsers, followerOf, isBound, requireUser, usersOfInput, usersOfInterest } from './identities.js';
import type { Inspection } from './inspection.js';
import { leastObjects, leastRoleFault } from './least-role.js';
import { AuditLedger } from './ledger.js';
import { gapsOfLog, gapsOfUsage, wholeLogAssumed } from './limits.js';
import { AuditLines } from './lines.js';
import type { AuditedIdentity, AuditReport } from './report.js';
import { deniedRequests, ungrantedFaults } from './ungranted.js';
import { unusedFaults } from './unused.js';
import { usageOf, type Usage } from './usage.js';
import { wideBindingFaults } from './wide-bindings.js';

const MOST_LISTED = 100;
const MOST_SUGGESTED = 20;

const named = (requests: readonly AccessRequest[]) =>
  distinct(requests.map((request) => `${request.verb} ${describeTarget(request)}`));

export class Auditor {
  /** Takes the log. */
  readonly lines: AuditLines;
  private readonly ledger: AuditLedger;
  private readonly builtIn: Policy;
  private cutShort: string | undefined;

  constructor(
    private readonly session: Session,
    name: string,
    private readonly as: string | undefined,
  ) {
    const release = releaseNamed(session.clusterRelease ?? defaultRelease(session.learnt), session.learnt);
    this.builtIn = new Policy(release, new Inventory([]), { namespace: 'default' });
    const { scopes } = survey(session);
    const [broken] = scopes
      .flatMap((scope) => scope.broken)
      .filter(({ at }) => session.input.named.has(at.source.path));
    if (broken) throw new SchedkitError('unreadable', `${describePlace(broken.at)}: ${broken.cause}. ${broken.remedy}`);
    this.ledger = new AuditLedger(name, followerOf(as, usersOfInput(scopes), this.builtIn));
    this.lines = new AuditLines((record, line) => this.ledger.add(record, line));
  }

  /** Closes the log. `cutShort` is why it was not read to its end. */
  endLog(cutShort: string | undefined): void {
    const { ledger, lines } = this;
    this.cutShort = cutShort;
    lines.end();
    if (!ledger.events) {
      const size = lines.line ? `of which ${plural(lines.line, 'line')} could be read` : 'which is empty';
      throw new SchedkitError(
        'nothing-recognised',
        `found no audit event in ${ledger.name}, ${size}. Give the JSON that kube-apiserver writes to --audit-log-path`,
      );
    }
    if (this.as !== undefined) requireUser(this.as, ledger);
  }

  private inspect(draft: Draft): Surveyed & { inspection: Inspection; ofInput: ReadonlySet<string> } {
    const { ledger, as, cutShort } = this;
    const conducts = [...ledger.users.values()].flatMap(({ conduct }) => conduct ?? []);
    const surveyed = survey(this.session, { draft, users: as === undefined ? conducts.map(({ user }) => user) : [as] });
    const { scopes } = surveyed;
    const ofInput = usersOfInput(scopes);
    const chosen =
      as === undefined ? (ofInput.size ? ofInput : new Set(usersOfInterest(ledger, this.builtIn))) : new Set([as]);
    const usages = new Map(
      conducts
        .filter(({ user }) => chosen.has(user) || ofInput.has(user))
        .map((conduct) => [conduct.user, usageOf(conduct, scopes, this.builtIn, ledger.showsWatchStarts)]),
    );
    const inspection: Inspection = {
      scopes,
      usages,
      audited: new Map([...usages].filter(([user]) => chosen.has(user))),
      unshown: REQUEST_CLASSES.filter((kind) => !ledger.shows[kind]),
      period: ledger.period.describe(),
      assumes: wholeLogAssumed(ledger.name, this.lines, cutShort),
    };
    return { ...surveyed, inspection, ofInput };
  }

  /** Where no one is audited, whom one could ask about. */
  private choiceOfUser(period: string, hasAccounts: boolean): RaisedFault {
    const users = busiestUsers(this.ledger).map(({ user, requests }) => `${user} (${requests})`);
    const count = `${this.ledger.hasMoreUsers ? 'more than ' : ''}${plural(users.length, 'user')}`;
    return {
      rule: leastRole,
      code: 'choose-user',
      args: {},
      severity: 'info',
      message: `The log has requests of ${count} ${period}${users.length ? ': ' : ''}${listedFew(users, MOST_SUGGESTED)}.${hasAccounts ? ' It has none of any account of the input, so no right is called unused.' : ''}`,
      remedy: `Choose one with --as USER, or give the manifests of one${hasAccounts ? ' with the namespace and the release name that it was installed under' : ''}.`,
    };
  }

  private gapsOfAbsent(users: readonly string[], { scopes, usages }: Inspection): Gap[] {
    const logged = groupBy(this.ledger.users.keys(), shortNameOf);
    return users
      .filter((user) => !usages.has(user) && isBound(user, scopes))
      .map((user) => {
        const [namesake] = logged.get(shortNameOf(user)) ?? [];
        const hint = namesake ? `; it has ${namesake}, so give -n if that is the same account` : '';
        return { code: 'not-in-log', what: `the rights of ${user}`, why: `the log has no request of that user${hint}` };
      });
  }

  private describe(usage: Usage, taken: Set<string>): AuditedIdentity {
    const { user } = usage.identity;
    return {
      user,
      requests: this.ledger.users.get(user)?.requests ?? 0,
      objects: leastObjects(usage, taken),
      kept: [...groupBy(usage.kept, ({ why }) => why)].map(([why, rights]) => ({ why, rights: named(rights) })),
      denied: named(deniedRequests(usage.conduct)[1]),
    };
  }

  examine(draft: Draft): Examination & Pick<AuditReport, 'identities'> {
    const { inspection, ofInput, ...surveyed } = this.inspect(draft);
    const { audited, period } = inspection;
    const taken = new Set<string>();
    const results = [...audited.values()].map((usage) => ({ usage, identity: this.describe(usage, taken) }));
    const faults = [
      ...unusedFaults(inspection),
      ...results.flatMap(({ usage, identity }) => [
        ...wideBindingFaults(usage, inspection),
        ...ungrantedFaults(usage, inspection),
        leastRoleFault(usage, identity.objects, identity.requests, period),
      ]),
      ...(audited.size ? [] : [this.choiceOfUser(period, ofInput.size > 0)]),
    ];
    return {
      ...surveyed,
      read: { ...surveyed.read, logLines: this.lines.line },
      faults: distinct(faults, keyOfFault).map(againstTestFolders(this.session.input)),
      gaps: [
        ...surveyed.gaps,
        ...surveyed.scopes.flatMap(({ broken }) =>
          broken.map(({ at, cause }) => ({ code: 'invalid-yaml', what: describePlace(at), why: cause })),
        ),
        ...gapsOfLog(this.ledger.name, this.lines, this.cutShort, inspection),
        ...this.gapsOfAbsent(this.as === undefined ? [...ofInput] : [], inspection),
        ...results.flatMap(({ usage }) => gapsOfUsage(usage, inspection, this.builtIn)),
      ],
      identities: results.map(({ identity }) => identity),
    };
  }

  get summary(): Pick<AuditReport, 'period' | 'log'> {
    const { ledger, lines } = this;
    const { name, events, period } = ledger;
    const skippedLines = lines.damaged.count + lines.foreign.count;
    return {
      period: period.bounds ?? null,
      log: { name, events, skippedLines, users: busiestUsers(ledger).slice(0, MOST_LISTED) },
    };
  }
}
