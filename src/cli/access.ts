import { createReadStream, existsSync } from 'node:fs';
import type { Command } from 'commander';
import { accessReviewer, canI, listAccess, whoCan, type Question } from '../commands/access.js';
import { causeOf, SchedkitError } from '../core/errors.js';
import { printable, printableJson } from '../core/report/printable.js';
import { LineBlocks } from '../node/input/text-stream.js';
import type { SessionOptions } from '../node/session.js';
import { formatHolders, formatRules } from './access-text.js';
import {
  repeated,
  sessionOptions,
  withExamples,
  withInputOptions,
  withLiveOptions,
  type InputFlags,
} from './options.js';
import { formatOption, listingWidth, print, STDIN, tell } from './terminal.js';

interface AccessFlags extends InputFlags, Pick<Question, 'subresource' | 'allNamespaces'> {
  readonly filename?: string[];
  readonly format: string;
  readonly as?: string;
  readonly asGroup?: string[];
  readonly list?: boolean;
  readonly quiet?: boolean;
  readonly reviews?: string;
}

function withQuestionOptions(command: Command): Command {
  command
    .option('-f, --filename <path...>', 'files, folders or - with the RBAC and CRDs')
    .option('-A, --all-namespaces', 'ask at the cluster scope')
    .option('--subresource <name>', 'such as status or log')
    .addOption(formatOption(['text', 'json']));
  return withLiveOptions(withInputOptions(command));
}

/** `-f` takes several paths, so it also swallows a question that follows it. */
function questionAndPaths(words: readonly string[], { filename = [] }: AccessFlags): [Question, string[]] {
  const start = words.length ? -1 : filename.findIndex((path, index) => index > 0 && path !== '-' && !existsSync(path));
  const [verb, resource, name] = start < 0 ? words : filename.slice(start);
  if (verb === undefined || resource === undefined)
    throw new SchedkitError('usage', 'give a verb and a resource, as in: get pods');
  return [{ verb, resource, name }, start < 0 ? filename : filename.slice(0, start)];
}

function printResult(result: { notes: readonly string[] }, flags: AccessFlags, text: () => string): void {
  if (flags.format === 'json') print(printableJson({ schemaVersion: 1, ...result }, 2));
  else {
    print(text());
    result.notes.forEach(tell);
  }
}

async function answerReviews(file: string, options: SessionOptions): Promise<void> {
  if (file === '-' && options.paths?.includes('-'))
    throw new SchedkitError('usage', 'standard input can be the reviews or the manifests, but not both');
  const review = await accessReviewer({ ...options, onNote: tell });
  const name = file === '-' ? 'stdin' : file;
  let [number, answers] = [0, ''];
  const answer = (line: string) => {
    number++;
    try {
      if (line.trim()) answers += review(JSON.parse(line)) ? 'yes\n' : 'no\n';
    } catch (error) {
      throw new SchedkitError(
        'usage',
        `${name}:${number}: ${error instanceof SyntaxError ? 'not one JSON object on one line' : causeOf(error)}`,
      );
    }
  };
  try {
    const blocks = new LineBlocks(name, file === '-' ? STDIN : createReadStream(file));
    for await (const block of blocks) {
      block.split('\n').slice(0, -1).forEach(answer);
      print(answers);
      answers = '';
    }
    answer(blocks.rest);
  } catch (error) {
    throw error instanceof SchedkitError
      ? error
      : new SchedkitError('unreadable', `cannot read ${name}: ${causeOf(error)}`);
  } finally {
    print(answers);
  }
}

export function addCanI(program: Command): void {
  const command = withQuestionOptions(
    program
      .command('can-i')
      .description('Answer an RBAC question offline, with the reason')
      .argument('[verb]')
      .argument('[resource]', 'RESOURCE[.GROUP][/NAME], or a /path')
      .argument('[name]')
      .option('--as <user>', 'such as system:serviceaccount:NAMESPACE:NAME')
      .option('--as-group <group>', 'repeatable', repeated)
      .option('--list', 'print every rule that the user has')
      .option('-q, --quiet', 'print nothing; the exit status is the answer')
      .option('--reviews <file>', 'answer one SubjectAccessReview per line, literally'),
  ).action(async (_verb: unknown, _resource: unknown, _name: unknown, flags: AccessFlags, { args }: Command) => {
    const { filename = [], reviews } = flags;
    const options = {
      ...sessionOptions(filename, flags, [reviews, ...filename].includes('-')),
      asGroups: flags.asGroup,
    };
    if (reviews !== undefined) return answerReviews(reviews, options);
    if (flags.list) {
      const result = await listAccess(options);
      printResult(result, flags, () => formatRules(result.rules, listingWidth()));
      return;
    }
    const [question, paths] = questionAndPaths(args, flags);
    const answer = await canI({ ...options, ...question, paths });
    if (!flags.quiet)
      printResult(answer, flags, () => `${answer.allowed ? 'yes' : 'no'}\n  ${printable(answer.reason)}\n`);
    // A no from a cluster that was read in part is not certain.
    else if (flags.live && !answer.allowed) answer.notes.forEach(tell);
    if (!answer.allowed) process.exitCode = 1;
  });
  withExamples(
    command,
    'schedkit can-i list nodes --as system:serviceaccount:ci:runner -f manifests/',
    'schedkit can-i --list --as system:kube-scheduler -n kube-system',
    'schedkit can-i --reviews reviews.jsonl -f manifests/',
  );
}

export function addWhoCan(program: Command): void {
  const command = withQuestionOptions(
    program
      .command('who-can')
      .description('List who may make a request, and by which binding')
      .argument('[verb]')
      .argument('[resource]', 'RESOURCE[.GROUP][/NAME], or a /path')
      .argument('[name]'),
  ).action(async (_verb: unknown, _resource: unknown, _name: unknown, flags: AccessFlags, { args }: Command) => {
    const [question, paths] = questionAndPaths(args, flags);
    const result = await whoCan({ ...sessionOptions(paths, flags), ...question });
    printResult(result, flags, () => formatHolders(result.holders, listingWidth()));
  });
  withExamples(
    command,
    'schedkit who-can create pods --subresource binding -A -f manifests/',
    'schedkit who-can get secrets -n kube-system --live',
  );
}
