import type { Location as SarifLocation, Log, Notification, Result } from 'sarif';
import type { Location, Report } from './report.js';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' } as const;

function sarifLocation({ file, line, column, inFile }: Location, endColumn?: number): SarifLocation {
  if (inFile === false) return { logicalLocations: [{ fullyQualifiedName: file, kind: 'resource' }] };
  const path = file.replace(/^\.\//, '').split(/[/\\]/).map(encodeURIComponent).join('/');
  const uri = /^([a-z]:)?[/\\]/i.test(file) ? `file://${path.replace(/^([a-z])%3A/i, '/$1:')}` : path;
  return {
    physicalLocation: { artifactLocation: { uri }, region: { startLine: line, startColumn: column, endColumn } },
  };
}

/** In a SARIF message, braces mark a placeholder and brackets a link. */
const plainText = (text: string) => ({ text: text.replace(/[{}]/g, '$&$&').replaceAll('](', '\\](') });

export function toSarif(
  { findings, notChecked }: Report,
  version: string,
  rules: readonly { name: string; summary: string; about: string }[],
): Log {
  const driver = {
    name: 'schedkit',
    version,
    rules: rules.map(({ name, summary, about }) => ({
      id: name,
      shortDescription: { text: summary },
      help: { text: about, markdown: about },
    })),
  };
  const results = findings.map((finding): Result => ({
    ruleId: finding.rule,
    ruleIndex: rules.findIndex(({ name }) => name === finding.rule),
    level: LEVELS[finding.severity],
    message: plainText(`${finding.message} ${finding.remedy}`),
    locations: [sarifLocation(finding, finding.endColumn)],
    relatedLocations: finding.related.flatMap(({ file, line = 1, column = 1, inFile, message }, id) =>
      file === undefined ? [] : { id, message: plainText(message), ...sarifLocation({ file, line, column, inFile }) },
    ),
  }));
  const toolExecutionNotifications = notChecked.map(({ what, why }): Notification => ({
    level: 'note',
    message: plainText(`Not checked: ${what}: ${why}`),
  }));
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
