// What a web page would do with the core: a text in, the names of the broken rules out.
import { conclude, examine } from '../../src/core/engine/judge.js';

export function checkPaste(text) {
  const files = { entries: [], read: () => undefined, write: () => undefined };
  const session = {
    input: {
      sources: [{ name: 'paste.yaml', origin: 'stdin', text }],
      named: new Set(),
      files,
      failedRenders: [],
      gaps: [],
    },
    project: { severities: new Map(), plugins: new Map() },
    certificates: { read: () => undefined, isKeyOf: () => false },
    learnt: [],
    now: new Date(),
  };
  return conclude(session, examine(session)).faults.map(({ rule }) => rule.name);
}
