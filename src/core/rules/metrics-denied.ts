import { anyOf, denialsOf, symptom, type Prediction } from '../diagnosis/failure.js';
import { fixByRules } from '../diagnosis/granting-fix.js';
import { deniedError } from '../diagnosis/grants.js';
import { ownBindings, rightsAssumed } from '../diagnosis/rights.js';
import type { Fault, LogContext, Rule } from '../diagnosis/rule.js';
import type { Scope } from '../diagnosis/scope.js';
import { failedScrapeWithout, schedulersAsked, scrapedIn, type ScrapedScheduler } from '../diagnosis/scraped.js';
import { distinct } from '../documents/objects.js';
import { repair } from '../rbac/repair.js';
import {
  ANONYMOUS,
  authenticated,
  describeRequests,
  isSameAction,
  requestFor,
  type AccessRequest,
} from '../rbac/request.js';
import { METRICS_PATH, type Scrape } from '../setup/scrapes/scrape.js';
import {
  DELEGATED_CHECKS,
  isForMetrics,
  isOpenPath,
  lacksReviewer,
  reviewerOf,
  undelegatedBy,
  type DelegatedCheck,
} from '../setup/scrapes/serving.js';
import type { SchedulerSetup } from '../setup/setup.js';
import { unmatchedUrl } from './unmatched-url.js';

type ScrapeRefusal = Omit<Fault, 'severity'>;

const REVIEWS: Record<DelegatedCheck, AccessRequest> = {
  authentication: requestFor('create', 'tokenreviews.authentication.k8s.io'),
  authorization: requestFor('create', 'subjectaccessreviews.authorization.k8s.io'),
};
const SEND_TOKEN = `Send the token of an account that may get the non-resource URL ${METRICS_PATH}`;
const BIND_DELEGATOR = 'Bind the built-in ClusterRole system:auth-delegator to';

const getting = (path: string): AccessRequest => ({ verb: 'get', group: '', resource: '', path });

const forbidden = (user?: string): Prediction =>
  anyOf(
    symptom('scrape-forbidden'),
    (failure) => failure.kind === 'denial' && isForMetrics(failure.request) && (user ?? failure.user) === failure.user,
  );

function undelegated(check: DelegatedCheck, setup?: SchedulerSetup): Pick<Fault, 'at' | 'message' | 'remedy'> {
  const lacking = DELEGATED_CHECKS.filter((each) => !setup || lacksReviewer(setup, each));
  const path = setup?.connection.kubeconfig?.path ?? '<its kubeconfig>';
  const effect =
    check === 'authentication'
      ? `it checks no token, and takes every scraper for ${ANONYMOUS}`
      : 'it cannot ask what a scraper may do';
  return {
    at: setup?.launch.at,
    message: `The scheduler has neither --${check}-kubeconfig nor a pod's token, so ${effect}. It answers 403 whatever RBAC allows.`,
    remedy: `Pass ${lacking.map((each) => `--${each}-kubeconfig=${path}`).join(' and ')}. Neither --kubeconfig nor clientConnection stands in for that.`,
  };
}

/** What the main identity lacks is left to missing-permission. */
function unreviewed(check: DelegatedCheck, setup: SchedulerSetup, scope: Scope): ScrapeRefusal | undefined {
  const { identity, cluster, chain } = reviewerOf(setup, check) ?? {};
  const policy = scope.policyFor(setup);
  const lacks = DELEGATED_CHECKS.filter((each) => reviewerOf(setup, each)?.identity?.user === identity?.user)
    .map((each) => REVIEWS[each])
    .filter((request) => !setup.needs.some((need) => isSameAction(need.request, request)));
  const denied = identity && cluster === 'own' ? lacks.filter((request) => !policy.authorize(identity, request)) : [];
  if (!identity || !denied.includes(REVIEWS[check])) return undefined;
  const { user } = identity;
  return {
    code: 'review-denied',
    args: { user },
    at: setup.flags.get(`${check}-kubeconfig`)?.at ?? setup.launch.account?.at,
    message: `The scheduler checks its scrapers as ${user}, which lacks: ${describeRequests(denied)}. It answers them ${check === 'authentication' ? 401 : 500}.`,
    remedy: `${BIND_DELEGATOR} that user, or give --authentication-kubeconfig and --authorization-kubeconfig the scheduler's own kubeconfig.`,
    chain: chain?.slice(1),
    assumes: rightsAssumed(scope, policy, user),
    predicts: anyOf(
      ...denied.map(failedScrapeWithout),
      denialsOf(user, (request) => denied.some((each) => isSameAction(each, request))),
    ),
  };
}

function ofScraper({ name, credentials }: Scrape, path: string, scope: Scope): ScrapeRefusal | undefined {
  if (credentials?.kind === 'none')
    return {
      code: 'no-token',
      args: { scrape: name },
      at: credentials.at,
      message: `No token is sent by ${name}, so the scheduler takes it for ${ANONYMOUS} and answers 403.`,
      remedy: `${SEND_TOKEN}: in a job with authorization.credentials_file, and in a monitor with authorization or bearerTokenFile.`,
      predicts: forbidden(ANONYMOUS),
    };
  const user = credentials?.kind === 'token' ? credentials.account : undefined;
  const { policy } = scope;
  if (!user || policy.authorize(authenticated(user), getting(path))) return undefined;
  const [binding] = ownBindings(policy, user);
  return {
    code: 'no-right',
    args: { user, path },
    at: binding?.at.get('roleRef') ?? credentials?.at,
    message: `${user}, whose token ${name} sends, may not get ${path}, so the scheduler answers 403.`,
    remedy: `Allow get on nonResourceURLs: [${path}], in a ClusterRole that a ClusterRoleBinding gives it.`,
    assumes: rightsAssumed(scope, policy, user),
    fix: fixByRules(new Map([[user, repair(policy, authenticated(user), [getting(path)])]])),
    predicts: forbidden(user),
  };
}

function refusalsOf(scrape: Scrape, { setup, port }: ScrapedScheduler, scope: Scope): (ScrapeRefusal | undefined)[] {
  const path = scrape.path?.value ?? METRICS_PATH;
  // A request that does not arrive is a fault of metrics-unreachable.
  if ((scrape.port?.value ?? port) !== port || port === 0 || scrape.scheme?.value === 'http' || !isForMetrics({ path }))
    return [];
  const kind = scrape.credentials?.kind;
  const isPublic = scope.policy.authorize(authenticated(ANONYMOUS), getting(path)) !== undefined;
  const own = isPublic ? undefined : ofScraper(scrape, path, scope);
  if (!setup) return [own];
  // A token is reviewed even where the path is open.
  const ofToken = kind === 'none' || kind === 'certificate' ? undefined : unreviewed('authentication', setup, scope);
  if (isOpenPath(setup, path)) return [kind && ofToken];
  const needsNoReview = isPublic || (kind === 'certificate' && setup.flags.get('client-ca-file') !== undefined);
  const check = DELEGATED_CHECKS.slice(Number(needsNoReview)).find((each) => lacksReviewer(setup, each));
  if (!check) return [ofToken ?? unreviewed('authorization', setup, scope), own];
  const chain = [{ at: scrape.at, text: `${scrape.name} asks for ${path}` }];
  return [{ code: `no-${check}`, args: {}, ...undelegated(check, setup), chain, predicts: forbidden() }, own];
}

/** The check that the log, or each scheduler that may be meant, shows to have no client. */
function shownUndelegated(subject: string, { facts, setups }: LogContext) {
  const asked = schedulersAsked(subject, setups);
  const lacking = asked.filter((setup) => undelegatedBy(setup));
  const [setup] = lacking;
  const check = facts.undelegated ?? (setup && lacking.length === asked.length ? undelegatedBy(setup) : undefined);
  return { wording: check && undelegated(check, setup), isRuledOut: asked.length > 0 && !setup };
}

export const metricsDenied = {
  name: 'metrics-denied',
  summary: 'The scheduler refuses a scraper',
  about:
    "The scheduler asks the API server who a scraper is and whether it may get `/metrics`. For that it uses `--authentication-kubeconfig` and `--authorization-kubeconfig`, or else its pod's token, and never its main kubeconfig. This reports a scheduler with neither, a client of those checks that may not create the reviews, and a [scraper](metrics.md) without a token or without the right. A path in `--authorization-always-allow-paths` needs no right. `check` is silent unless the input has something that scrapes.",
  traits: { leavesSchedulingAlone: true },
  supersedes: [unmatchedUrl],
  check: (scope) =>
    scrapedIn(scope).flatMap((scheduler) => {
      const faults = scheduler.scrapes.flatMap((scrape) =>
        refusalsOf(scrape, scheduler, scope).flatMap((refusal): Fault[] =>
          refusal
            ? [
                {
                  ...refusal,
                  severity: 'error',
                  setup: scheduler.setup,
                  assumes: [...scheduler.assumedOf(scrape), ...(refusal.assumes ?? [])],
                },
              ]
            : [],
        ),
      );
      return distinct(faults, ({ code, args }) => JSON.stringify([code, args]));
    }),
  causes: {
    scrape(cause) {
      const { wording, isRuledOut } = shownUndelegated('', {
        facts: cause.log.facts,
        setups: cause.scope.setups,
        scopes: [cause.scope],
      });
      if (wording) return { ...wording, ...deniedError(cause, wording.message), at: wording.at };
      if (cause.identity.user !== ANONYMOUS)
        return {
          ...deniedError(
            cause,
            'The input allows this. Either it is not applied, or the scheduler that was asked has no --authorization-kubeconfig.',
          ),
          remedy: 'Apply the manifests, and pass that flag.',
        };
      const other = isRuledOut
        ? ''
        : ', or it asked a scheduler that has no --authentication-kubeconfig, and so checks none';
      return {
        ...deniedError(cause, `The request had no token, as that of a browser has none${other}.`),
        remedy: `${SEND_TOKEN}.${isRuledOut ? '' : ' Give a scheduler outside a pod --authentication-kubeconfig and --authorization-kubeconfig.'} Grant ${ANONYMOUS} nothing.`,
      };
    },
  },
  signals: {
    'scrape-forbidden'({ subject }, context) {
      const fact = `The scheduler forbids a scrape: ${subject}.`;
      const { wording, isRuledOut } = shownUndelegated(subject, context);
      if (wording) return { ...wording, message: `${fact} ${wording.message}` };
      return {
        message: `${fact} Either the scraper sends no token, or its account may not get that path${isRuledOut ? '' : ', or the scheduler lacks --authentication-kubeconfig or --authorization-kubeconfig'}.`,
        remedy: `${SEND_TOKEN} (nonResourceURLs in a ClusterRole). The body of the answer names the user that the scheduler saw.`,
      };
    },
    'scrape-unauthorized': ({ subject }) => ({
      message: `The scheduler does not accept a scraper's credentials: ${subject}. Either they have expired or are of another cluster, or the scheduler may not create tokenreviews. Its own log says which.`,
      remedy: `Send a current token of this cluster. ${BIND_DELEGATOR} the user of --authentication-kubeconfig, or else to the pod's account.`,
    }),
    'scrape-unreviewed': ({ subject }) => ({
      message: `The scheduler fails on a scrape: ${subject}. Likely it may not create subjectaccessreviews, or cannot reach the API server to do so. Its own log says which.`,
      remedy: `${BIND_DELEGATOR} the user of --authorization-kubeconfig, or else to the pod's account.`,
    }),
  },
} satisfies Rule;
