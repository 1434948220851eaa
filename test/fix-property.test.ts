// After any fix, the effective rights differ only by what its summary states. The summary is read as a person would.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { accessReviewer } from '../src/index.js';
import { checkFiles, explainText, folder } from './support/files.js';
import { account, binding, crd, denial, klog, role, workload } from './support/manifests.js';

const RBAC = 'rbac.authorization.k8s.io';
const NAMESPACES = ['lab', 'shop', 'c', 'd'];
const NAMES = ['one', 'two'];
const VERBS = ['get', 'list', 'watch', 'create', 'patch', 'delete'];
const USERS = ['lab:batch', 'lab:other', 'old:batch'].map((name) => `system:serviceaccount:${name}`);
/** Each with its group, and whether it is cluster-scoped. */
const RESOURCES = {
  pods: [''],
  'pods/exec': [''],
  secrets: [''],
  events: [''],
  'serviceaccounts/token': [''],
  deployments: ['apps'],
  nodes: ['', true],
  'nodes/proxy': ['', true],
  clusterrolebindings: [RBAC, true],
  zones: ['example.com', true],
};
const ESCALATING =
  /^(\w+ secrets|(create|patch|delete) clusterrolebindings|(get|create) (nodes\/proxy|pods\/exec)|create serviceaccounts\/token)$/;

/** Every request that a client can send. */
const REQUESTS = Object.entries(RESOURCES).flatMap(([written, [group, isClusterScoped]]) =>
  VERBS.flatMap((verb) => {
    const isCollection = ['list', 'watch'].includes(verb) || (verb === 'create' && !written.includes('/'));
    if (isCollection && written.includes('/')) return [];
    const namespaces = isClusterScoped
      ? [undefined]
      : [...NAMESPACES, 'unseen', ...(isCollection && verb !== 'create' ? [undefined] : [])];
    return namespaces.flatMap((namespace) =>
      (isCollection ? [undefined] : NAMES).map((name) => ({ verb, written, group, namespace, name })),
    );
  }),
);

const oneOf = (...values) => fc.constantFrom(...values);
const rules = fc.array(
  fc
    .record({
      resources: fc.uniqueArray(oneOf(...Object.keys(RESOURCES), 'zones', 'pod'), { minLength: 1, maxLength: 3 }),
      group: oneOf(undefined, undefined, undefined, '', 'extensions'),
      verbs: fc.oneof(
        { arbitrary: fc.subarray(VERBS, { minLength: 1 }), weight: 8 },
        { arbitrary: fc.constant(['*']), weight: 1 },
      ),
      resourceNames: oneOf(undefined, undefined, undefined, ['one'], NAMES),
    })
    .map(({ group, ...rest }) => ({ apiGroups: [group ?? RESOURCES[rest.resources[0]]?.[0] ?? ''], ...rest })),
  { maxLength: 3 },
);
const subject = oneOf(
  {},
  {},
  {},
  { name: 'other' },
  { namespace: 'old' },
  { kind: 'Group', name: 'system:serviceaccounts:lab', apiGroup: RBAC },
);
const bound = fc.record({
  subject,
  namespace: oneOf(undefined, undefined, 'lab', 'shop'),
  typo: oneOf('', '', '', '', 's'),
});
const roles = fc.array(
  fc.record({
    namespace: oneOf(undefined, 'lab'),
    rules,
    isGathered: oneOf(false, false, false, true),
    bindings: fc.array(bound, { minLength: 1, maxLength: 2 }),
  }),
  { minLength: 1, maxLength: 3 },
);

function objectsFor(made) {
  const gathering = {
    ...role('gathering'),
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: { team: 'a' } }] },
  };
  const own = made.flatMap(({ namespace, rules: list, isGathered, bindings }, index) => {
    const object = role(['reader', 'operator', 'janitor'][index], namespace, ...list);
    if (isGathered) object.metadata.labels = { team: 'a' };
    return [
      object,
      ...bindings.map((each, count) => {
        const one = binding(
          `${object.kind}/${object.metadata.name}${each.typo}`,
          namespace ?? each.namespace,
          each.subject,
        );
        one.metadata.name += `-${count}`;
        return one;
      }),
    ];
  });
  const others = [
    account('other'),
    workload({ name: 'other' }),
    gathering,
    binding('ClusterRole/gathering', undefined, { name: 'other' }),
  ];
  return [account(), workload(), crd('zones', 'Cluster'), ...others, ...own];
}

const attributesOf = ({ written, ...rest }) => ({
  ...rest,
  resource: written.split('/')[0],
  subresource: written.split('/')[1],
});

async function rightsIn(options) {
  const review = await accessReviewer(options);
  return (user, request) =>
    review({
      user,
      groups: [`system:serviceaccounts:${user.split(':')[2]}`],
      resourceAttributes: attributesOf(request),
    });
}

/** Whether a sentence such as `Grant get, list pods "one" in lab, nodes; create events in lab to USER.` covers a request. */
function grantStates(summary, user, request) {
  const lists = [...summary.matchAll(/Grant (.*?) to (system:serviceaccount:[\w:]+)/g)].filter(
    (match) => match[2] === user,
  );
  return lists
    .flatMap(([, list]) => list.split('; '))
    .some((clause) => {
      const [, verbs, targets] = /^((?:\w+, )*\w+) (.*)$/.exec(clause);
      return (
        verbs.split(', ').includes(request.verb) &&
        targets.split(', ').some((target) => {
          const [, written, group = '', name, namespace] = /^(\S+)(?: \((.*)\))?(?: "(.*)")?(?: in (\S+))?$/.exec(
            target,
          );
          return (
            written === request.written &&
            group === request.group &&
            [undefined, request.name].includes(name) &&
            [undefined, request.namespace].includes(namespace)
          );
        })
      );
    });
}

/** Whether `This gives WHO the rights of the Role NAME in NAMESPACE` covers a request, by that role as it ends up. */
async function roleStates(summary, user, request, cwd) {
  const [, who = '', kind, name, namespace] =
    /This gives (.*?)(?:, in place of .*,)? the rights of the (\w+) (\S+) (?:in (\w+)|cluster-wide)/.exec(summary) ??
    [];
  if (!who.includes(user) && !who.includes(`group system:serviceaccounts:${user.split(':')[2]}`)) return false;
  const probe = binding(`${kind}/${name}`, namespace, { name: 'probe', namespace: 'probe' });
  return (await rightsIn({ cwd, paths: ['.', '-'], stdin: JSON.stringify(probe) }))(
    'system:serviceaccount:probe:probe',
    request,
  );
}

test('a fix changes the effective rights only as its summary states', async () => {
  const seen = { fixes: 0, moves: 0, bindings: 0, callOuts: 0 };
  const property = fc.asyncProperty(roles, fc.array(fc.nat(), { maxLength: 4 }), async (made, picks) => {
    const files = { 'a.yaml': objectsFor(made) };
    const cwd = folder(files);
    const before = await rightsIn({ cwd, paths: ['.'] });
    // Half of the denials are for what some rule lists.
    const listed = made.flatMap((each) => each.rules.flatMap(({ resources }) => resources));
    const open = REQUESTS.filter((request) => request.namespace !== 'unseen' && !before(USERS[0], request));
    const near = open.filter(({ written }) => listed.some((each) => written.startsWith(each)));
    const denials = picks.flatMap(
      (pick, index) => (index % 2 ? open[pick % open.length] : near[pick % near.length]) ?? [],
    );
    const log = denials.map(({ verb, written, group, ...where }) =>
      klog(
        denial(
          USERS[0],
          verb,
          written.replace(/^\w+/, (type) => type + (group && `.${group}`)),
          where,
        ),
      ),
    );
    const { fixes } = await (log.length
      ? explainText(log.join(''), files, { fix: true }, cwd)
      : checkFiles(files, { fix: true }, cwd));
    const summaries = fixes.map(({ summary }) => summary);
    const after = await rightsIn({ cwd, paths: ['.'] });

    for (const user of USERS) {
      for (const request of REQUESTS.filter((each) => before(user, each) !== after(user, each))) {
        const about = JSON.stringify({ user, request, summaries });
        if (before(user, request)) {
          expect(summaries.join(), about).toContain(
            `in place of the ServiceAccount ${user.split(':').slice(2).join('/')}`,
          );
          continue;
        }
        let isStated = summaries.some((summary) => grantStates(summary, user, request));
        for (const summary of summaries) isStated ||= await roleStates(summary, user, request, cwd);
        expect([isStated, fixes.some(({ widensAccess }) => widensAccess)], about).toEqual([true, true]);
        // A right in a namespace that nothing names is cluster-wide.
        if (
          !ESCALATING.test(`${request.verb} ${request.written}`) ||
          ![undefined, 'unseen'].includes(request.namespace)
        )
          continue;
        expect(
          denials.some(({ written, namespace }) => written === request.written && !namespace),
          about,
        ).toBe(true);
        expect(summaries.join(), about).toContain('leads to more rights');
      }
    }
    const count = (words) => summaries.filter((summary) => summary.includes(words)).length;
    for (const [key, words] of Object.entries({
      fixes: '',
      moves: 'Remove',
      bindings: 'This gives',
      callOuts: 'Take care',
    }))
      seen[key] += count(words);
  });
  await fc.assert(property, { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 200) });
  // The generator must keep reaching each kind of fix.
  for (const count of Object.values(seen)) expect(count).toBeGreaterThanOrEqual(5);
});
