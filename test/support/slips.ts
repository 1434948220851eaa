import { expect, test } from 'vitest';
import { checkFiles } from './files.js';
import { account, binding, crd, role, workload } from './manifests.js';

/** A workload that holds a Role with these rules, beside the CRD of widgets.example.com. */
export const holding = (...rules) => ({
  'a.yaml': [crd('widgets', 'Namespaced'), account(), workload(), role('a', 'lab', ...rules), binding('Role/a', 'lab')],
});

/** Each case is a rule, and what the remedy of its one warning must say. */
export function remedyCases(name, cases) {
  test.each(cases)(`${name} has a remedy for %j`, async (rule, remedy) => {
    const { findings } = await checkFiles(holding(rule));
    expect(findings).toMatchObject([{ rule: name, severity: 'warning', remedy: expect.stringContaining(remedy) }]);
  });
}
