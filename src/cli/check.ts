import type { Command } from 'commander';
import { check, type CheckOptions } from '../commands/check.js';
import { explain } from '../commands/explain.js';
import { toYamlDocuments } from '../core/documents/emit.js';
import type { FixOptions } from '../core/engine/fix.js';
import { formatReport } from '../core/report/index.js';
import { printableLines } from '../core/report/printable.js';
import {
  sessionOptions,
  withExamples,
  withInputOptions,
  withLiveOptions,
  withReportOptions,
  type InputFlags,
} from './options.js';
import { interruptibly, print, printReport, setExitStatus, styleOf, type ReportFlags } from './terminal.js';

export type FindingFlags = InputFlags & ReportFlags & FixOptions;

export function withFindingOptions(command: Command): Command {
  command.option('--fix', 'apply every fix that has one safe answer').option('--diff', 'show what --fix would change');
  return withLiveOptions(withInputOptions(withReportOptions(command)));
}

export function addCheck(program: Command): void {
  const command = withFindingOptions(
    program
      .command('check')
      .description('Find what will break in a setup, offline unless --live')
      .argument('[path...]', 'files, folders, charts, kustomizations, or - (default: .)'),
  )
    .option('--upgrade-to <version>', 'report only what will newly break on that release')
    .option('--show-config', 'print the effective config; the report then goes to stderr')
    .option('--scheduler-binary <file>', 'also have your own build load each config')
    .option('--baseline <file>', 'report only the findings that this file does not hold')
    .option('--no-baseline', 'do not use the baseline that .schedkit.yaml names')
    .option('--write-baseline <file>', "record today's findings, so that only new ones fail")
    .action(async (paths: string[], flags: FindingFlags & Pick<CheckOptions, 'showConfig'>) => {
      const report = await check({
        ...sessionOptions(paths.length || flags.live || flags.hostRoot !== undefined ? paths : ['.'], flags),
        replacements: flags.format === 'sarif',
      });
      if (!flags.showConfig || flags.format !== 'text') {
        printReport(report, flags);
        return;
      }
      print(printableLines(toYamlDocuments(report.schedulers.flatMap(({ config }) => config ?? []))));
      const schedulers = report.schedulers.map((scheduler) => ({ ...scheduler, config: undefined }));
      process.stderr.write(
        formatReport({ ...report, schedulers }, 'text', { ...styleOf(process.stderr), verbose: flags.verbose }),
      );
      setExitStatus(report, flags);
    });
  withExamples(
    command,
    'schedkit check manifests/',
    'schedkit check --write-baseline schedkit-baseline.json',
    'schedkit check --host-root /',
    'schedkit check config.yaml --image registry.k8s.io/kube-scheduler:v1.34.3',
    'schedkit check chart/ --values production.yaml --upgrade-to 1.34',
  );
}

export function addExplain(program: Command): void {
  const command = withFindingOptions(
    program
      .command('explain')
      .description('Turn a log, or the events of pods, into root causes and the smallest fix')
      .argument('<log>', 'a file, or - for standard input')
      .argument('[path...]', 'the manifests, to point at their lines'),
  ).action(async (log: string, paths: string[], flags: FindingFlags) => {
    await interruptibly(async (signal) => {
      try {
        printReport(
          await explain({
            ...sessionOptions(paths, flags, [log, ...paths].includes('-')),
            log,
            signal,
            replacements: flags.format === 'sarif',
          }),
          flags,
        );
      } finally {
        // A writer that is still following its log would keep this process waiting.
        if (log === '-') process.stdin.destroy();
      }
    });
  });
  withExamples(
    command,
    'kubectl -n kube-system logs deploy/my-scheduler | schedkit explain -',
    'schedkit explain controller.log manifests/ --diff',
    'kubectl describe pod web-0 | schedkit explain -',
    'schedkit explain audit.log.gz',
  );
}
