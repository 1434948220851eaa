// Gets the files of a git revision, without a change to the repository and without the network.
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { withoutSecrets } from '../../core/documents/secrets/text.js';
import { SchedkitError } from '../../core/errors.js';
import { onPath } from '../binaries/executables.js';
import { runCommand } from '../processes/command.js';
import { withoutCluster } from '../processes/environment.js';

/** What an exported tree lacks, by its paths from the top. */
export interface TreeOmissions {
  /** The submodules that are not checked out at that commit. */
  readonly submodules: readonly { readonly path: string; readonly commit: string }[];
  /** The files that a partial clone has not fetched. */
  readonly unfetched: readonly string[];
}

/** A partial clone would otherwise fetch the objects that it lacks. */
const OFFLINE = { GIT_NO_LAZY_FETCH: '1', GIT_ALLOW_PROTOCOL: 'none' };
/** The files get the bytes that are stored, whatever the tree's .gitattributes say. */
const AS_STORED = '* -text -ident -filter -working-tree-encoding\n';
const TIMEOUT_MS = 600_000;

export class GitRepository {
  private readonly git: string;

  constructor(
    readonly top: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    const git = onPath('git', env);
    if (!git) throw new SchedkitError('missing-tool', 'git is not on PATH, so no revision can be read');
    this.git = git;
  }

  private run(args: readonly string[], env: NodeJS.ProcessEnv = withoutCluster(this.env), cwd = this.top) {
    return runCommand(this.git, args, { cwd, env: { ...env, ...OFFLINE }, timeoutMs: TIMEOUT_MS });
  }

  private async output(...call: Parameters<GitRepository['run']>): Promise<string> {
    const { ok, stdout, stderr } = await this.run(...call);
    if (ok) return stdout;
    throw new SchedkitError('process', `git cannot read ${this.top}: ${withoutSecrets(stderr).trim()}`);
  }

  /** The name of a revision's tree, if the repository has it. */
  async treeOf(revision: string): Promise<string | undefined> {
    if (revision.startsWith('-')) return undefined;
    const { ok, stdout } = await this.run(['rev-parse', '--quiet', '--verify', `${revision}^{tree}`]);
    return ok && /^[\da-f]+\n$/.test(stdout) ? stdout.trim() : undefined;
  }

  /** The files and folders of the work tree that git ignores, by their absolute paths. */
  async ignoredPaths(): Promise<Set<string>> {
    const which = ['--others', '--ignored', '--exclude-standard', '--directory'];
    const listed = await this.output(['-c', 'core.fsmonitor=false', 'ls-files', '-z', ...which]);
    return new Set(listed.split('\0').flatMap((path) => (path ? resolve(this.top, path) : [])));
  }

  async isShallow(): Promise<boolean> {
    return (await this.output(['rev-parse', '--is-shallow-repository'])).trim() === 'true';
  }

  /**
   * Writes a tree into a new folder, beside which it keeps its own files. The checkout is made by an empty repository
   * that only borrows the objects, so that no hook, filter, remote or index of the user's comes into play.
   */
  async exportTree(tree: string, folder: string, scratch = dirname(folder)): Promise<TreeOmissions> {
    const objects = resolve(this.top, (await this.output(['rev-parse', '--git-path', 'objects'])).replace(/\n$/, ''));
    const home = await mkdtemp(join(scratch, 'git-'));
    const alone = { PATH: this.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: '1', GIT_DIR: join(home, 'repository') };
    const format = tree.length > 40 ? ['--object-format=sha256'] : [];
    await this.output(['init', '--quiet', '--bare', '--template=', ...format], alone, home);
    await mkdir(join(alone.GIT_DIR, 'info'), { recursive: true });
    await writeFile(join(alone.GIT_DIR, 'info', 'attributes'), AS_STORED);
    // The empty .git marks the top, as that of a checkout does.
    await mkdir(join(folder, '.git'), { recursive: true });

    const env = { ...alone, GIT_OBJECT_DIRECTORY: objects, GIT_WORK_TREE: folder };
    const list = async (option: string) =>
      (await this.output(['ls-files', '-z', option], env, folder)).split('\0').slice(0, -1);
    await this.output(['read-tree', tree], env, folder);
    const { ok, stderr } = await this.run(['checkout-index', '--all', '--force'], env, folder);
    const unfetched = ok ? [] : await list('--deleted');
    const failures = stderr.split('\n').filter((line) => line && !/unable to read|invalid object/.test(line));
    if (!ok && (failures.length || !unfetched.length))
      throw new SchedkitError('process', `git cannot write the files of a revision: ${failures[0] ?? stderr.trim()}`);

    const submodules: TreeOmissions['submodules'][number][] = [];
    for (const entry of await list('--stage')) {
      const [, commit, path] = /^160000 (\w+) \d\t(.*)$/s.exec(entry) ?? [];
      if (!commit || !path) continue;
      const inner = await this.exportSubmodule(path, commit, folder, scratch);
      for (const each of inner.submodules) submodules.push({ ...each, path: join(path, each.path) });
      for (const each of inner.unfetched) unfetched.push(join(path, each));
    }
    return { submodules, unfetched };
  }

  private async exportSubmodule(path: string, commit: string, folder: string, scratch: string): Promise<TreeOmissions> {
    const top = join(this.top, path);
    const inner = existsSync(join(top, '.git')) ? new GitRepository(top, this.env) : undefined;
    const tree = await inner?.treeOf(commit);
    if (inner && tree) return inner.exportTree(tree, join(folder, path), scratch);
    return { submodules: [{ path: '.', commit }], unfetched: [] };
  }
}
