// Runs helm on a chart until it prints what it can, and keeps account of what had to be left out.
import { join } from 'node:path';
import type { Omissions } from '../../core/diagnosis/omissions.js';
import { holdsRbac } from '../../core/diagnosis/rights.js';
import { lineAndColumn, lineText, type Span } from '../../core/documents/source.js';
import { listed } from '../../core/documents/suggest.js';
import type { Entry } from '../../core/engine/session.js';
import { withoutUnknownObjects } from '../../core/origins/known-objects.js';
import { STAND_IN } from '../../core/origins/stand-ins.js';
import { patchIn, releaseIn } from '../../core/releases/version.js';
import type { Gap } from '../../core/statement.js';
import {
  apiVersionOfKind,
  apiVersionsOf,
  fullVersionOf,
  releaseOfVersion,
  versionsNear,
  withoutUnserved,
} from './chart-cluster.js';
import { releaseNameOf, valueFlags, type ChartSettings } from './chart-settings.js';
import { ChartStage, SCHEMA } from './chart-stage.js';
import { chartsIn, findInChart, type ChartFile, type ChartTree, type FileInChart } from './chart-tree.js';
import type { Completion, RenderCommand, RenderContext } from './generator.js';

/** helm names one failure in a run, so each costs another. A template that fails more often is left out as a whole. */
const MAX_FAILURES = { inChart: 60, inTemplate: 6 };
/** In Helm 3 and in Helm 4, the first place that an error names is the outermost. */
const FAILING =
  /^Error: (?:template: |execution error (?:at|in) \(|YAML parse error on )?([^\s:()]+\/templates\/[^:()\n]+)(?::(\d+):(\d+))?/m;

const nameOf = ({ chart, path }: FileInChart) => join(chart.shownAs, path);

export class ChartRender implements RenderCommand {
  readonly label = 'helm template';
  private readonly stated: string;
  private version: string;
  private otherVersions?: string[];
  private stage?: ChartStage;
  /** The dependencies that are not at hand. Once helm has run, only those that the values leave on. */
  private absent: string[];
  /** The templates that cannot be rendered in full without those dependencies. */
  private readonly dependent = new Set<string>();
  /** The templates that fail in any case. */
  private readonly failing = new Set<string>();
  private readonly failures: ChartFile[] = [];
  private hasStandIns = false;
  private failure?: string;

  constructor(
    readonly binary: string,
    private readonly folder: Entry,
    private readonly chart: ChartTree,
    private readonly settings: ChartSettings,
    private readonly context: RenderContext,
  ) {
    this.stated = settings.kubernetesVersion ?? context.kubernetesVersion;
    this.version = fullVersionOf(this.stated, context.learnt);
    this.absent = chartsIn(chart).flatMap(({ origin, name }) => (origin === 'absent' ? name : []));
  }

  async args(workspace: string, kubeconfig: string): Promise<string[]> {
    const { folder, settings, context, version } = this;
    const release = releaseOfVersion(version, context.learnt);
    const served = new Set([...apiVersionsOf(release), ...context.apiVersions, ...(settings.apiVersions ?? [])]);
    this.stage ??= new ChartStage(this.chart, (text) => withoutUnserved(text, release, served));
    const path = this.stage.isNeeded ? join(workspace, 'chart') : folder.path;
    if (this.stage.isNeeded) await this.stage.writeTo(path);
    return [
      ...['template', '--include-crds', `--kubeconfig=${kubeconfig}`, `--kube-version=${version}`],
      ...[...served].map((api) => `--api-versions=${api}`),
      ...(await valueFlags(settings, workspace)),
      ...['--', releaseNameOf(folder.path, settings), path],
    ];
  }

  retries(output: string): boolean {
    const range = /^Error: chart requires kubeVersion: (.+) which is incompatible/m.exec(output)?.[1];
    if (range !== undefined) return this.tryOtherVersion(range);
    const { stage, failures } = this;
    if (!stage || failures.length >= MAX_FAILURES.inChart) return false;
    if (output.includes("values don't meet the specifications of the schema")) {
      // The values that a schema requires may be the defaults of a dependency.
      this.note(
        join(this.folder.name, SCHEMA),
        this.absent.some((name) => output.includes(name)),
        output,
      );
      return stage.leaveOutSchemas();
    }
    const lacksTemplate = this.absent.length > 0 && /no template "|template ".*" not defined/.test(output);
    if (lacksTemplate && stage.standInForLibrary()) return (this.hasStandIns = true);

    const [, named = '', line, column] = FAILING.exec(output) ?? [];
    const found = findInChart(this.chart, named);
    const file = found?.chart.files.get(found.path);
    if (!found || !file) return false;
    const text = stage.textOf(file);
    const code = line ? stage.codeAt(file, Number(line), Number(column)) : undefined;
    // A value that is nil may have come by way of a variable.
    const related = `${output} ${(/nil pointer|untyped nil/.test(output) ? text : code) ?? ''}`;
    const isDependent =
      lacksTemplate ||
      (output.includes('YAML parse error') && text.includes(STAND_IN)) ||
      this.absentValues(found.chart)?.test(related) === true;
    this.note(nameOf(found), isDependent, output);
    failures.push(file);
    const isWorthIt =
      failures.filter((each) => each === file).length <=
      (isDependent && !holdsRbac(text) ? 1 : MAX_FAILURES.inTemplate);
    if (code !== undefined && isWorthIt && stage.standInFor(code)) return (this.hasStandIns = true);
    return stage.leaveOut(file);
  }

  private note(template: string, isDependent: boolean, output: string): void {
    if (isDependent) this.dependent.add(template);
    else {
      this.failing.add(template);
      this.failure ??= output;
    }
  }

  complete(stdout: string): Completion {
    const find = (named: string) => findInChart(this.chart, named) ?? [];
    const printed = [...stdout.matchAll(/^# Source: (.+\/absent\.yaml)$/gm)].flatMap(([, named = '']) => find(named));
    this.absent = printed.flatMap(({ chart }) => (chart.origin === 'absent' ? chart.name : []));
    const release = releaseOfVersion(this.version, this.context.learnt);
    const { text, unknown } = withoutUnknownObjects(stdout, (kind) => apiVersionOfKind(release, kind));
    for (const found of unknown.flatMap(find))
      (this.absent.length || !this.failure ? this.dependent : this.failing).add(nameOf(found));
    const { failure, failing } = this;
    return {
      text: failure === undefined || /^ *[^\s#-]/m.test(text) ? text : undefined,
      failure: failure === undefined ? undefined : { output: failure, templates: [...failing] },
      omissions: this.omissions(),
    };
  }

  get gaps(): Gap[] {
    const { folder, version, dependent } = this;
    const absent = [...new Set(this.absent)];
    const gaps: Gap[] = chartsIn(this.chart)
      .flatMap(({ strayLinks }) => strayLinks)
      .map((what) => ({ code: 'stray-link', what, why: 'it is a link in a chart to nothing in the input' }));
    if (absent.length) {
      const what = `the ${absent.length > 1 ? 'dependencies' : 'dependency'} ${listed(absent)} of ${folder.name}`;
      gaps.push({
        code: 'missing-dependency',
        what,
        why: 'what is not downloaded was left out; run helm dependency build',
      });
    }
    for (const what of dependent) {
      if (this.failing.has(what) || what.endsWith('NOTES.txt')) continue;
      gaps.push({ code: 'missing-dependency', what, why: 'some or all of it needs a chart that is not downloaded' });
    }
    if (this.otherVersions && version !== fullVersionOf(this.stated, this.context.learnt)) {
      const why = `its kubeVersion excludes that release, so it was rendered for ${version}; give --kubernetes-version`;
      gaps.push({
        code: 'chart-release',
        what: `${folder.name} on ${fullVersionOf(this.stated, this.context.learnt)}`,
        why,
      });
    }
    return gaps;
  }

  /** A version is free to change as far as nobody stated it. */
  private tryOtherVersion(range: string): boolean {
    const { stated, settings, context } = this;
    const isOpen = context.isVersionAssumed === true && settings.kubernetesVersion === undefined;
    this.otherVersions ??= versionsNear(range, context.learnt).filter(
      (other) => isOpen || (!patchIn(stated) && releaseIn(other) === releaseIn(stated)),
    );
    const next = this.otherVersions.shift();
    this.version = next ?? fullVersionOf(stated, context.learnt);
    this.stage = undefined;
    return next !== undefined;
  }

  /** The keys under which the absent dependencies would bring values. */
  private absentValues(chart: ChartTree): RegExp | undefined {
    const absent = chart.dependencies.filter((each) => this.absent.includes(each.get('name').scalar ?? ''));
    if (absent.some((each) => each.get('import-values').exists)) return /\.Values\b/;
    const keys = absent.map((each) => (each.get('alias').text ?? each.get('name').scalar ?? '').replace(/\W/g, '.'));
    return keys.length
      ? new RegExp(`\\.Subcharts\\b|\\.Values(\\.|\\s+")(${keys.join('|')})\\b|<"(${keys.join('|')})">`)
      : undefined;
  }

  private omissions(): Omissions | undefined {
    const { folder, absent, failing, dependent, hasStandIns } = this;
    const hasStrayLinks = chartsIn(this.chart).some(({ strayLinks }) => strayLinks.length);
    if (!absent.length && !failing.size && !dependent.size && !hasStandIns && !hasStrayLinks) return undefined;
    // What was not run may have set any value, or have been there to refuse one.
    const patterns =
      failing.size || hasStandIns ? [/\{\{/] : chartsIn(this.chart).flatMap((chart) => this.absentValues(chart) ?? []);
    const lineAt = ({ source, start }: Span) => lineText(source, lineAndColumn(source, start).line);
    return {
      assumption: {
        kind: 'unread-rbac',
        assumed: `nothing that was left out of ${folder.name} bears on it`,
        settle: absent.length ? 'run helm dependency build' : 'let the whole chart render',
      },
      isMadeUp: (line) => line.includes(STAND_IN),
      mayLackValues: (span) => patterns.some((pattern) => pattern.test(lineAt(span))),
    };
  }
}
