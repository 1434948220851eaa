import { firstRoot } from '../../core/documents/parse.js';
import { parseFacts } from '../../core/releases/facts-file.js';
import type { Learnt } from '../../core/releases/release.js';
import { readNamedFile } from './file-store.js';
import { projectFileOf, readProjectConfig, type ProjectConfig, type ProjectOptions } from './project-config.js';

export interface FactsOptions extends Pick<ProjectOptions, 'projectConfig' | 'cwd'> {
  /** Files that `learn` wrote. They come on top of those that the project file names. */
  readonly facts?: string | readonly string[];
}

/** A command that takes nothing else from the project file does not mind what else is in it. */
function projectWithFacts(options: FactsOptions): ProjectConfig | undefined {
  const file = projectFileOf(options);
  const hasFacts = file !== undefined && firstRoot(readNamedFile(file, options.cwd)).get('facts').exists;
  return hasFacts ? readProjectConfig(file, options.cwd) : undefined;
}

export function readLearnt(options: FactsOptions, project = projectWithFacts(options)): Learnt {
  const { facts = [], cwd } = options;
  return [...(project?.facts ?? []), ...[facts].flat()].map((name) => parseFacts(readNamedFile(name, cwd)));
}
