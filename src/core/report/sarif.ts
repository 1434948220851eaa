import type { Fix as SarifFix, Location as SarifLocation, Log, Notification, Result } from 'sarif';
import { groupBy } from '../documents/objects.js';
import type { Finding, Location, Report } from './report.js';
import { describeBaseline } from './summary.js';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' } as const;

/** GitHub takes no longer description. */
const MAX_DESCRIPTION = 1024;

function uriOf(file: string): string {
  const path = file.replace(/^\.\//, '').split(/[/\\]/).map(encodeURIComponent).join('/');
  return /^([a-z]:)?[/\\]/i.test(file) ? `file://${path.replace(/^([a-z])%3A/i, '/$1:')}` : path;
}

function sarifLocation({ file, line, column, inFile }: Location, endColumn = column + 1): SarifLocation {
  if (inFile === false) return { logicalLocations: [{ fullyQualifiedName: file, kind: 'resource' }] };
  const region = { startLine: line, startColumn: column, endLine: line, endColumn };
  return { physicalLocation: { artifactLocation: { uri: uriOf(file) }, region } };
}

/** In a SARIF message, braces mark a placeholder and brackets a link. */
const plainText = (text: string) => ({ text: text.replace(/[{}]/g, '$&$&').replaceAll('](', '\\](') });

/** As many whole sentences as fit. */
function fullDescription(about: string): { text: string } {
  const { text } = plainText(about);
  return {
    text: text.length > MAX_DESCRIPTION ? text.slice(0, text.lastIndexOf('. ', MAX_DESCRIPTION - 1) + 1) : text,
  };
}

function sarifFixes({ fix }: Finding): SarifFix[] | undefined {
  if (!fix?.replacements?.length) return undefined;
  const artifactChanges = [...groupBy(fix.replacements, ({ file }) => file)].map(([file, own]) => ({
    artifactLocation: { uri: uriOf(file) },
    replacements: own.map(({ line, column, endLine, endColumn, text }) => ({
      deletedRegion: { startLine: line, startColumn: column, endLine, endColumn },
      insertedContent: { text },
    })),
  }));
  return [
    { description: plainText(`${fix.summary}${fix.widensAccess ? ' This widens access.' : ''}`), artifactChanges },
  ];
}

/** GitHub wants a file for each location, so one in the cluster is given only where the finding is there too. */
const relatedLocations = (finding: Finding): SarifLocation[] =>
  finding.related.flatMap(({ file, line = 1, column = 1, inFile, message }, id) =>
    file === undefined || (inFile === false && finding.inFile !== false)
      ? []
      : { id, message: plainText(message), ...sarifLocation({ file, line, column, inFile }) },
  );

export function toSarif(
  { findings, notChecked, baseline }: Report,
  version: string,
  rules: readonly { name: string; summary: string; about: string }[],
): Log {
  const driver = {
    name: 'schedkit',
    version,
    rules: rules.map(({ name, summary, about }) => ({
      id: name,
      shortDescription: { text: summary },
      fullDescription: fullDescription(about),
      help: { text: about, markdown: about },
    })),
  };
  const seen = new Map<string, number>();
  // Two results with one fingerprint would be taken for one. GitHub's own key is left to its upload, which warns of any other value.
  const partialFingerprints = ({ fingerprint }: Finding) => {
    if (fingerprint === undefined) return undefined;
    const count = (seen.get(fingerprint) ?? 0) + 1;
    seen.set(fingerprint, count);
    return { 'schedkitIdentity/v1': `${fingerprint}:${count}` };
  };
  const results = findings.map((finding): Result => ({
    ruleId: finding.rule,
    ruleIndex: rules.findIndex(({ name }) => name === finding.rule),
    level: LEVELS[finding.severity],
    message: plainText(`${finding.message} ${finding.remedy}`),
    locations: [sarifLocation(finding, finding.endColumn)],
    relatedLocations: relatedLocations(finding),
    partialFingerprints: partialFingerprints(finding),
    fixes: sarifFixes(finding),
  }));
  const toolExecutionNotifications = [
    ...notChecked.map(({ what, why }) => `Not checked: ${what}: ${why}`),
    ...(baseline ? [describeBaseline(baseline)] : []),
  ].map((text): Notification => ({ level: 'note', message: plainText(text) }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver },
        columnKind: 'utf16CodeUnits',
        invocations: [{ executionSuccessful: true, toolExecutionNotifications }],
        results,
      },
    ],
  };
}
