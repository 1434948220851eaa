import { Argument, type Command } from 'commander';
import { listRules } from '../commands/rules.js';
import { configJsonSchema } from '../core/config/json-schema.js';
import { PRESETS } from '../core/config/presets.js';
import { TARGETS } from '../core/distributions/index.js';
import { didYouMean } from '../core/documents/suggest.js';
import { SchedkitError } from '../core/errors.js';
import { printableJson } from '../core/report/printable.js';
import { table } from '../core/report/table.js';
import { RULE_NAMES } from '../core/rules/index.js';
import { withExamples } from './options.js';
import { formatOption, print } from './terminal.js';

export function addRules(program: Command): void {
  const command = program
    .command('rules')
    .description('List the rules, or explain one')
    .argument('[name]')
    .addOption(formatOption(['text', 'json']))
    .action((name: string | undefined, { format }: { format: string }) => {
      const rules = listRules().filter((rule) => name === undefined || rule.name === name);
      if (!rules[0])
        throw new SchedkitError('usage', `there is no rule "${name ?? ''}".${didYouMean(name ?? '', RULE_NAMES)}`);
      if (format === 'json') print(printableJson({ schemaVersion: 1, rules }, 2));
      else if (name === undefined) print(table(rules.map((rule) => [rule.name, rule.summary])));
      else print(`${name}: ${rules[0].summary}\n\n${rules[0].about}\n\nReported by: ${rules[0].commands.join(', ')}\n`);
    });
  withExamples(command, 'schedkit rules', 'schedkit rules kubeconfig-flag-ignored');
}

export function addSchema(program: Command): void {
  const command = program
    .command('schema')
    .description('Print the JSON Schema of KubeSchedulerConfiguration, for editors')
    .action(() => {
      print(printableJson(configJsonSchema(), 2));
    });
  withExamples(command, 'schedkit schema > scheduler.schema.json');
}

/** The words that may follow a command, or a flag that takes one of a few. */
function wordsByPrevious(program: Command): [string, string[]][] {
  const flags = program.commands
    .flatMap(({ options }) => options)
    .flatMap(({ long = '', argChoices }): [string, string[]][] => (argChoices ? [[long, argChoices]] : []));
  return [
    ['render', [...TARGETS.keys()]],
    ['rules', [...RULE_NAMES]],
    ['completion', SHELLS],
    ['--preset', Object.keys(PRESETS)],
    ...new Map(flags.reverse()),
  ];
}

const SHELLS = ['bash', 'zsh', 'fish'];
const flagsOf = ({ options }: Command) => options.flatMap(({ long }) => long ?? []);

function bashCompletion(program: Command): string {
  const cases = (entries: readonly (readonly [string, string[]])[]) =>
    entries.map(([key, words]) => `    ${key}) words="${words.join(' ')}" ;;`);
  return [
    '_schedkit() {',
    '  local current="${COMP_WORDS[COMP_CWORD]}" words=""',
    '  case "${COMP_WORDS[COMP_CWORD-1]}" in',
    ...cases(wordsByPrevious(program)),
    '  esac',
    '  [[ "$current" == -* ]] && case "${COMP_WORDS[1]}" in',
    ...cases(program.commands.map((command) => [command.name(), flagsOf(command)])),
    '  esac',
    `  [[ $COMP_CWORD == 1 ]] && words="${program.commands.map((command) => command.name()).join(' ')}"`,
    '  COMPREPLY=($(compgen -W "$words" -- "$current"))',
    '}',
    'complete -o default -F _schedkit schedkit kubectl-schedkit',
    '',
  ].join('\n');
}

function fishCompletion(program: Command): string {
  const words = new Map(wordsByPrevious(program));
  const choices = (key: string) => (words.has(key) ? ` -xa '${words.get(key)?.join(' ') ?? ''}'` : '');
  return program.commands
    .flatMap((command) => {
      const within = `complete -c schedkit -n '__fish_seen_subcommand_from ${command.name()}'`;
      return [
        `complete -c schedkit -n __fish_use_subcommand -xa ${command.name()}\n`,
        words.has(command.name()) ? `${within}${choices(command.name())}\n` : '',
        ...flagsOf(command).map((flag) => `${within} -l ${flag.slice(2)}${choices(flag)}\n`),
      ];
    })
    .join('');
}

export function addCompletion(program: Command): void {
  const command = program
    .command('completion')
    .description('Print a completion script')
    .addArgument(new Argument('<shell>').choices(SHELLS))
    .action((shell: string) => {
      print(
        shell === 'fish'
          ? fishCompletion(program)
          : `${shell === 'zsh' ? 'autoload -U +X bashcompinit && bashcompinit\n' : ''}${bashCompletion(program)}`,
      );
    });
  withExamples(command, 'source <(schedkit completion bash)', 'schedkit completion fish | source');
}
