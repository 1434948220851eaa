import { toYamlDocuments } from '../documents/emit.js';
import { printable } from '../report/printable.js';
import type { Report } from '../report/report.js';
import { leastRole } from '../rules/least-role.js';

export interface AuditedIdentity {
  readonly user: string;
  /** Each counts once, at however many stages it was written. */
  readonly requests: number;
  /** The least role: roles and bindings that are ready to apply. */
  readonly objects: readonly object[];
  /** The rights in them that the log does not show, each as `verb resource`, by the reason for which they stay. */
  readonly kept: readonly { readonly why: string; readonly rights: readonly string[] }[];
  readonly denied: readonly string[];
}

export interface AuditReport extends Report {
  /** From the first event to the last, to the second. Null if no event has a time. */
  readonly period: { readonly from: string; readonly to: string; readonly seconds: number } | null;
  readonly log: {
    readonly name: string;
    readonly events: number;
    /** Those that are cut off, or are no event. */
    readonly skippedLines: number;
    /** The busiest hundred. */
    readonly users: readonly { readonly user: string; readonly requests: number }[];
  };
  readonly identities: readonly AuditedIdentity[];
}

/** The least roles alone, each below what the report says of it. */
export function formatRoles({ identities, findings }: AuditReport): string {
  const said = new Map(
    findings.flatMap(({ rule, args, message }) => (rule === leastRole.name ? [[args?.user, message]] : [])),
  );
  return identities
    .filter(({ objects }) => objects.length)
    .map(({ user, objects }) => {
      const sentences = said.get(user)?.split(/(?<=\.) (?=[A-Z])/) ?? [];
      return sentences.map((sentence) => `# ${printable(sentence)}\n`).join('') + toYamlDocuments(objects);
    })
    .join('---\n');
}
