// A unit as it is installed: with what Flux or Argo CD, the project file and the flags say of it.
import { cached } from '../../core/documents/objects.js';
import { parse } from '../../core/documents/parse.js';
import { hasMarkedPlaceholder } from '../../core/documents/placeholders.js';
import type { Source } from '../../core/documents/source.js';
import { listed } from '../../core/documents/suggest.js';
import type { Delivery } from '../../core/gitops/delivery.js';
import { rewritten, substitutedText } from '../../core/gitops/substitution.js';
import type { Assumption } from '../../core/statement.js';
import type { ChartSettings } from './helm.js';
import { combined, NO_SETTINGS, type PathSettings, type ProjectPaths } from './path-settings.js';
import type { InputUnit, UnitOutput, Units } from './units.js';

export interface UnitReading extends Pick<Source, 'namespace' | 'kubernetesVersion' | 'assumption'> {
  readonly unit: InputUnit;
  readonly output: UnitOutput;
  /** With its variables filled in. Nothing, if it was not rendered. */
  readonly source?: Source;
}

/** What the flags say of every unit. */
export interface GivenSettings extends Pick<PathSettings, 'values' | 'set' | 'namespace'> {
  readonly hasVersion: boolean;
}

/** A delivery whose values files have been read. */
export interface ReadDelivery extends Delivery {
  readonly values: readonly Source[];
}

const known = (name: string | undefined) => (hasMarkedPlaceholder(name) ? undefined : name);

const assumptionOf = (lacks: readonly string[]): Assumption => ({
  kind: 'placeholder',
  assumed: `${listed(lacks)}, which could not be applied, would not change this`,
  settle: 'render it as the controller does, and pipe the result to "schedkit check -"',
});

export class Readings {
  private readonly byOutput = new Map<object, Map<string, Map<string, UnitReading>>>();

  constructor(
    private readonly units: Units,
    private readonly paths: ProjectPaths,
    private readonly given: GivenSettings,
  ) {}

  /** What holds for all that is applied from a unit: it is for the same cluster. */
  inheritedFrom({ entry }: InputUnit): PathSettings {
    const [{ kubernetesVersion, apiVersions, substitutions } = NO_SETTINGS] = this.paths.settingsOf(entry.path);
    return { ...NO_SETTINGS, kubernetesVersion, apiVersions, substitutions };
  }

  /** One for each way in which the project file installs it. */
  asItLies(unit: InputUnit): Promise<UnitReading[]> {
    return Promise.all(this.paths.settingsOf(unit.entry.path).map((settings) => this.read(unit, settings)));
  }

  /** The project file fills in what a delivery leaves open, unless it lists several ways. */
  delivered(unit: InputUnit, delivery: ReadDelivery, inherited: PathSettings): Promise<UnitReading> {
    const [own = NO_SETTINGS, other] = this.paths.settingsOf(unit.entry.path);
    return this.read(unit, combined(other ? NO_SETTINGS : own, inherited), delivery);
  }

  private async read(unit: InputUnit, project: PathSettings, delivery?: ReadDelivery): Promise<UnitReading> {
    const { given } = this;
    const { chart, overlay, variables, lacks = [] } = delivery ?? {};
    const namespace = known(delivery?.namespace) ?? (given.namespace === undefined ? project.namespace : undefined);
    const kubernetesVersion = given.hasVersion ? undefined : project.kubernetesVersion;
    const settings: ChartSettings = {
      values: [...project.values, ...(delivery?.values ?? []), ...given.values],
      set: [...project.set, ...(chart?.set ?? []), ...given.set],
      setString: chart?.setString,
      name: known(chart?.name) ?? project.releaseName,
      namespace: namespace ?? given.namespace,
      kubernetesVersion: known(chart?.kubernetesVersion) ?? kubernetesVersion,
      apiVersions: [...project.apiVersions, ...(chart?.apiVersions ?? [])],
    };
    const output = await this.units.outputOf(unit, settings, overlay);
    const printed = output.result && 'text' in output.result ? output.result : undefined;
    const hasVariables = variables !== undefined || Object.keys(project.substitutions).length > 0;
    const text = printed && hasVariables ? substitutedText(printed, project.substitutions, variables) : undefined;
    const changed = text === printed?.text ? undefined : text;
    const byText = cached(this.byOutput, printed ?? output, () => new Map<string, Map<string, UnitReading>>());
    const same = cached(byText, changed ?? '', () => new Map<string, UnitReading>());
    return cached(same, JSON.stringify([namespace, kubernetesVersion, lacks]), () => {
      const filled = printed && changed !== undefined ? rewritten(printed, changed) : undefined;
      // What is no YAML before or after is a template of another kind, and is listed as that.
      const isTemplate = printed && filled && parse(filled).problems.length && parse(printed).problems.length;
      const assumption = lacks.length ? assumptionOf(lacks) : undefined;
      return {
        unit,
        output,
        source: isTemplate ? printed : (filled ?? printed),
        namespace,
        kubernetesVersion,
        assumption,
      };
    });
  }
}
