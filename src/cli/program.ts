import { Command } from 'commander';
import { VERSION } from '../core/report/index.js';
import { printableLines } from '../core/report/printable.js';
import { addCanI, addWhoCan } from './access.js';
import { addAudit } from './audit.js';
import { addCheck, addExplain } from './check.js';
import { addDiff } from './diff.js';
import { addLearn } from './learn.js';
import { addCompletion, addRules, addSchema } from './reference.js';
import { addRender } from './render.js';
import { addRun } from './run.js';
import { addSimulate } from './simulate.js';
import { addVerify } from './verify.js';
import { addWhy } from './why.js';

export function createProgram(): Command {
  const program = new Command('schedkit')
    .description('Check, explain, simulate, render, run and verify kube-scheduler setups and controller RBAC.')
    .version(VERSION)
    .exitOverride()
    .configureOutput({
      outputError: (text, write) => {
        write(printableLines(text));
      },
    })
    .addHelpText(
      'after',
      '\nExit status: 0 no error, 1 an error finding, a denial or a failed proof, 2 the command could not do its job.',
    );
  for (const add of [
    addCheck,
    addExplain,
    addWhy,
    addCanI,
    addWhoCan,
    addDiff,
    addAudit,
    addRender,
    addRun,
    addVerify,
    addSimulate,
    addLearn,
    addRules,
    addSchema,
    addCompletion,
  ])
    add(program);
  return program;
}
