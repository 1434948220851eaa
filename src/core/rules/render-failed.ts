import { omissionsOf } from '../diagnosis/omissions.js';
import type { Fault, Rule } from '../diagnosis/rule.js';
import type { FailedRender } from '../diagnosis/scope.js';
import { groupBy } from '../documents/objects.js';
import { withPlainPlaceholders } from '../documents/placeholders.js';
import type { Span } from '../documents/source.js';
import { listed } from '../documents/suggest.js';

/** The same reason keeps any number of folders from being rendered, so each is one finding. */
const SHARED = {
  'missing-tool': 'Install the tool, or pipe the rendered manifests to "schedkit check -".',
  remote: 'Build it yourself, and pipe the result to "schedkit check -".',
  'missing-dependency': 'Run helm dependency build first.',
  'missing-file': 'Correct the path, or first run the step that generates the file.',
  'outside-file':
    'Run kustomize build --load-restrictor LoadRestrictionsNone, and pipe the result to "schedkit check -".',
};
const NAMED = 5;

const startOf = ({ at, definition }: FailedRender): Span => at ?? { source: definition, start: 0, end: 0 };

const someOf = (names: readonly string[]) =>
  listed(names.length > NAMED + 1 ? [...names.slice(0, NAMED), `${names.length - NAMED} more`] : names);

/** With `templates`, the chart was checked without those. */
function judgeFailure(render: FailedRender & { readonly templates?: readonly string[] }): Fault {
  const { name, why, culprit, templates } = render;
  if (culprit) {
    const { source } = culprit.at;
    const message = `${source.name} keeps its chart or kustomization from being rendered: ${culprit.cause}.`;
    return {
      code: 'broken-source',
      args: { file: source.name },
      severity: 'error',
      at: culprit.at,
      message,
      remedy: 'Correct that file.',
    };
  }
  const remedy = 'Correct what the message names. If a chart needs values, give them with --values or --set.';
  return {
    code: 'tool-failed',
    args: { folders: [name] },
    severity: 'warning',
    at: startOf(render),
    message: `${name} was ${templates ? `checked without what fails in ${someOf(templates)}` : 'not checked'}: ${why}`,
    remedy,
  };
}

/** A kustomization or a Chart.yaml that is itself a template is not meant to be rendered as it stands. */
const isScaffold = ({ code, isNamed, definition: { text } }: FailedRender) =>
  code === 'tool-failed' && !isNamed && withPlainPlaceholders(text) !== text;

export const renderFailed = {
  name: 'render-failed',
  summary: 'A chart or a kustomization could not be rendered',
  about:
    'Nothing in it was checked, except the objects of a chart that do not depend on what fails, and the rest of a kustomization that lists a missing resource. It is an error when one of its own files breaks it whatever the values are; a YAML syntax error in such a file is reported as `invalid-yaml`. Any other failure, such as a missing value, file or tool, is a warning. A chart that lacks a dependency is checked without it, and that is listed as not checked.',
  check({ failedRenders, sources }, isExplained) {
    const partial = sources.flatMap((source) => omissionsOf(source)?.failure ?? []);
    const open = [...failedRenders, ...partial].filter(
      (render) => !isScaffold(render) && !render.files.some((source) => isExplained({ kind: 'unreadable', source })),
    );
    return [...groupBy(open, ({ code, why }) => (code === 'tool-failed' ? '' : why)).values()].flatMap(
      (same): Fault[] => {
        const [first] = same;
        if (!first || first.code === 'tool-failed') return same.map(judgeFailure);
        const folders = same.map(({ name }) => name);
        const message = `${someOf(folders)} ${folders.length > 1 ? 'were' : 'was'} not checked${same.some((each) => 'templates' in each) ? ' in full' : ''}: ${first.why}.`;
        return [
          {
            code: first.code,
            args: { folders },
            severity: 'warning',
            at: startOf(first),
            message,
            remedy: SHARED[first.code],
          },
        ];
      },
    );
  },
} satisfies Rule;
