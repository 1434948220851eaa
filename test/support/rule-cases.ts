import { describe, expect, test } from 'vitest';
import { checkFiles, explainText, filesIn, folder, summaryOf } from './files.js';

const run = ({ files = {}, log, options }, more, cwd) =>
  log === undefined
    ? checkFiles(files, { ...options, ...more }, cwd)
    : explainText(log, files, { ...options, ...more }, cwd);

/**
 * Tests a rule. A valid input has no finding of any rule. An invalid one has this rule's alone, beside those in `also`;
 * `marks` is the exact text that it points at, and `fixed` is text that is in the files after `--fix` and was not before.
 */
export function ruleCases(name, { valid = {}, invalid }) {
  describe(name, () => {
    test.each(Object.entries(valid))('passes %s', async (_, input) => {
      expect(
        (await run(input.files ? input : { files: input })).findings.map(({ rule, message }) => `${rule}: ${message}`),
      ).toEqual([]);
    });

    test.each(Object.entries(invalid))('reports %s', async (_, input) => {
      const { files = {}, severity = 'error', says, marks, fixed, widens = false, grant, also = [] } = input;
      const cwd = folder(files);
      const report = await run(input, {}, cwd);
      expect(summaryOf(report).sort()).toEqual([`${severity} ${name}`, ...also].sort());
      const {
        message,
        remedy,
        excerpt,
        column,
        endColumn,
        fix,
        grant: printed,
      } = report.findings.find(({ rule }) => rule === name);
      expect(remedy).not.toBe('');
      expect(`${message} ${remedy}`).toMatch(says);
      expect(
        excerpt?.lines
          .at(-1)
          .slice((excerpt.column ?? column) - 1, (excerpt.endColumn ?? endColumn) - 1)
          .replace(/^"(.*)"$/, '$1'),
      ).toBe(marks);
      if (grant) expect(printed).toMatch(grant);
      else expect(printed).toBeUndefined();
      expect(fix?.widensAccess).toBe(fixed === undefined ? undefined : widens);
      if (fixed === undefined) return;

      const text = () => Object.values(filesIn(cwd)).join('');
      const matches = () => (typeof fixed === 'function' ? fixed(text()) : text().includes(fixed));
      expect(matches()).toBe(false);
      expect(summaryOf(await run(input, { fix: true }, cwd))).not.toContain(`${severity} ${name}`);
      expect(matches()).toBe(true);
      expect((await run(input, { fix: true }, cwd)).changes).toEqual([]);
    });
  });
}
