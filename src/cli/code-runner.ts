import type { Command } from 'commander';
import { UserError } from '../core/errors.ts';
import { openNodeCodeRunner } from '../grading/code/node-runner.ts';
import { CODE_LIMITS, type CodeRunner, MAX_CODE_SECONDS } from '../grading/code/runner.ts';
import { numberFlag } from './number-flags.ts';

export interface CodeFlags {
  runCode?: boolean;
  codeTimeout?: number;
}

const parseSeconds = numberFlag(
  `a number of seconds above 0 and up to ${MAX_CODE_SECONDS}`,
  (seconds) => seconds > 0 && seconds <= MAX_CODE_SECONDS,
  Number,
);

export function addRunCodeOption(command: Command): Command {
  return command
    .option('--run-code', 'run model-written Python to grade it (see docs/running-code.md)')
    .option('--code-timeout <seconds>', 'time limit for each program', parseSeconds, CODE_LIMITS.seconds);
}

/** Starts nothing until a program runs, and needs no closing. */
export function openCodeRunner({ runCode, codeTimeout }: CodeFlags): CodeRunner {
  if (!runCode) {
    throw new UserError(
      'bad-input',
      'These questions are graded by running model-written Python on this machine. Pass --run-code to allow it. ' +
        'The sandbox guards against accidents, not attacks: see docs/running-code.md.',
    );
  }
  return openNodeCodeRunner(codeTimeout);
}
