// Runs helm on a chart until it prints what it can, and keeps account of what had to be left out.
import { join } from 'node:path';
import type { Omissions } from '../../core/diagnosis/omissions.js';
import { lineAndColumn, lineText, type Span } from '../../core/documents/source.js';
import { listed } from '../../core/documents/suggest.js';
import type { Entry } from '../../core/engine/session.js';
import { STAND_IN, withoutUnknownObjects } from '../../core/origins/stand-ins.js';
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
import { ChartStage } from './chart-stage.js';
import { chartsIn, findInChart, type ChartTree, type FileInChart } from './chart-tree.js';
import type { Completion, RenderCommand, RenderContext } from './generator.js';

/** helm names one failing template in a run, so each costs another. */
const MAX_LEFT_OUT = 40;
/** In Helm 3 and in Helm 4, the first file that an error names is the one that was being rendered. */
const FAILING =
  /^Error: (?:template: |execution error (?:at|in) \(|YAML parse error on )?([^\s:()]+\/templates\/[^:()\n]+)[:)]/m;

const nameOf = ({ chart, path }: FileInChart) => join(chart.shownAs, path);

export class ChartRender implements RenderCommand {
  readonly label = 'helm template';
  private readonly stated: string;
  private version: string;
  private otherVersions?: string[];
  private stage?: ChartStage;
  /** The dependencies that are not at hand. Once helm has run, only those that the values leave on. */
  private absent: string[];
  /** The templates that cannot be rendered without those dependencies. */
  private readonly dependent = new Set<string>();
  /** The templates that fail in any case. */
  private readonly failing: string[] = [];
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
    if (!this.stage) {
      this.stage = new ChartStage(this.chart);
      this.stage.rewrite((text) => withoutUnserved(text, release, served));
      if (this.absent.length) this.stage.addStandIns();
    }
    const path = this.stage.isNeeded ? join(workspace, 'chart') : folder.path;
    if (this.stage.isNeeded) await this.stage.writeTo(path);
    return [
      ...['template', '--include-crds', '--skip-tests', `--kubeconfig=${kubeconfig}`, `--kube-version=${version}`],
      ...[...served].map((api) => `--api-versions=${api}`),
      ...(await valueFlags(settings, workspace)),
      ...['--', releaseNameOf(folder.path, settings), path],
    ];
  }

  retries(output: string): boolean {
    const range = /^Error: chart requires kubeVersion: (.+) which is incompatible/m.exec(output)?.[1];
    if (range !== undefined) return this.tryOtherVersion(range);
    const found = findInChart(this.chart, FAILING.exec(output)?.[1] ?? '');
    const file = found?.chart.files.get(found.path);
    if (!found || !file || this.dependent.size + this.failing.length >= MAX_LEFT_OUT) return false;
    const isDependent = this.lacksDependency(found, output);
    if (!this.stage?.leaveOut(file)) return false;
    if (!isDependent) {
      this.failing.push(nameOf(found));
      this.failure ??= output;
    } else if (!found.path.endsWith('NOTES.txt')) this.dependent.add(nameOf(found));
    return true;
  }

  complete(stdout: string): Completion {
    const find = (named: string) => findInChart(this.chart, named) ?? [];
    const printed = [...stdout.matchAll(/^# Source: (.+\/absent\.yaml)$/gm)].flatMap(([, named = '']) => find(named));
    this.absent = printed.flatMap(({ chart }) => (chart.origin === 'absent' ? chart.name : []));
    const release = releaseOfVersion(this.version, this.context.learnt);
    const { text, unknown } = withoutUnknownObjects(stdout, (kind) => apiVersionOfKind(release, kind));
    for (const found of unknown.flatMap(find)) this.dependent.add(nameOf(found));
    const { failure, failing, absent } = this;
    const hasObjects = /^[^\s#-]|^ +[^\s#]/m.test(text);
    if (!hasObjects && failure === undefined && absent.length)
      return { code: 'missing-dependency', why: 'the charts that Chart.yaml depends on are not downloaded' };
    return {
      text: hasObjects || failure === undefined ? text : undefined,
      failure: failure === undefined ? undefined : { output: failure, templates: failing },
      omissions: this.omissions(text.includes(STAND_IN)),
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
    for (const what of dependent)
      gaps.push({ code: 'missing-dependency', what, why: 'it needs a chart that is not downloaded' });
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
    return keys.length ? new RegExp(`\\.Subcharts\\b|\\.Values(\\.|\\s+")(${keys.join('|')})\\b`) : undefined;
  }

  private lacksDependency({ chart, path }: FileInChart, output: string): boolean {
    if (!this.absent.length) return false;
    if (/no template "|template ".*" not defined/.test(output) || output.includes(STAND_IN)) return true;
    const file = chart.files.get(path);
    if (output.includes('YAML parse error')) return file !== undefined && (this.stage?.hasStandIns(file) ?? false);
    return this.absentValues(chart)?.test(output) ?? false;
  }

  private omissions(hasStandIns: boolean): Omissions | undefined {
    const { folder, absent, failing, dependent } = this;
    const hasStrayLinks = chartsIn(this.chart).some(({ strayLinks }) => strayLinks.length);
    if (!absent.length && !failing.length && !dependent.size && !hasStandIns && !hasStrayLinks) return undefined;
    const patterns = chartsIn(this.chart).flatMap((chart) => this.absentValues(chart) ?? []);
    const lineAt = ({ source, start }: Span) => lineText(source, lineAndColumn(source, start).line);
    return {
      assumption: {
        kind: 'unread-rbac',
        assumed: `nothing that was left out of ${folder.name} bears on it`,
        settle: absent.length ? 'run helm dependency build' : 'let the whole chart render',
      },
      isMadeUp: (line) => line.includes(STAND_IN),
      mayLackValues: (span) => (failing.length ? [/\{\{/] : patterns).some((pattern) => pattern.test(lineAt(span))),
    };
  }
}
