import { Option, type Command } from 'commander';
import { audit } from '../commands/audit.js';
import { formatRoles, type AuditReport } from '../core/audit/report.js';
import { SchedkitError } from '../core/errors.js';
import { groupedByReason } from '../core/report/summary.js';
import { ungrantedRequest } from '../core/rules/ungranted-request.js';
import { withFindingOptions, type FindingFlags } from './check.js';
import { sessionOptions, withExamples } from './options.js';
import { interruptibly, print, printReport, setExitStatus, tell } from './terminal.js';

type AuditFlags = FindingFlags & { readonly as?: string; readonly roleOnly?: boolean };

/** What bears on the roles and is not in their YAML goes to standard error. */
function printRoles(report: AuditReport, flags: AuditFlags): void {
  const { identities, findings, notChecked } = report;
  if (!identities.length)
    throw new SchedkitError(
      'usage',
      ['say whose role to print, with --as USER.', ...findings.map(({ message }) => message)].join(' '),
    );
  print(formatRoles(report));
  for (const { rule, code, message } of findings)
    if (rule === ungrantedRequest.name || code === 'no-role') tell(message);
  for (const line of groupedByReason(notChecked, flags.verbose)) tell(`not checked: ${line}`);
  setExitStatus(report, flags);
}

export function addAudit(program: Command): void {
  const command = program
    .command('audit')
    .description('Find the least role that an audit log needs, and the rights that it never used')
    .argument('<log>', "the API server's audit log, or - for standard input")
    .argument('[path...]', 'the manifests, to find their unused rights')
    .option('--as <user>', 'whom to audit (default: the accounts of the manifests, or of the log)')
    .addOption(new Option('--role-only', 'print only the least role, as YAML').conflicts(['format', 'fix', 'diff']));
  withFindingOptions(command).action(async (log: string, paths: string[], flags: AuditFlags) => {
    await interruptibly(async (signal) => {
      try {
        const report = await audit({
          ...sessionOptions(paths, flags, [log, ...paths].includes('-')),
          log,
          signal,
          replacements: flags.format === 'sarif',
        });
        (flags.roleOnly ? printRoles : printReport)(report, flags);
      } finally {
        // A writer that is still following its log would keep this process waiting.
        if (log === '-') process.stdin.destroy();
      }
    });
  });
  withExamples(
    command,
    'schedkit audit audit.log --as system:serviceaccount:shop:operator',
    'schedkit audit audit.log.gz manifests/ --diff',
    'cat audit*.log | schedkit audit - --as system:kube-scheduler --role-only > role.yaml',
  );
}
