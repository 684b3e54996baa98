import { Command, CommanderError } from 'commander';
import { UserError } from '../core/errors.ts';
import { diskError, hasCode, NO_ROOM, READ_ONLY } from '../io/disk.ts';
import { COMMANDS } from './command-list.ts';
import { expandPaths } from './flags.ts';
import { guardOutput } from './terminal.ts';

const USER_MISTAKE = 2;

/** Prints a failure, and gives the exit status for it. */
function reportFailure(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USER_MISTAKE;
  // A disk that takes no more is never our bug, whichever call finds it out.
  const failure = hasCode(error, ...NO_ROOM, ...READ_ONLY)
    ? diskError('use', (error as NodeJS.ErrnoException).path ?? 'a file', error)
    : error;
  console.error(failure instanceof UserError ? `error: ${failure.message}` : failure);
  return failure instanceof UserError ? USER_MISTAKE : 1;
}

guardOutput();
// Node's own report would go around the guard.
process.on('uncaughtException', (error) => process.exit(reportFailure(error)));
// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error) =>
  process.exit(hasCode(error, 'EPIPE') ? 0 : reportFailure(diskError('write', 'standard output', error))),
);
// A job is worth more than its progress lines, and there is nowhere left to say that they failed.
process.stderr.on('error', () => undefined);

const program = new Command('thinktwice')
  .description('Study when a language model should reconsider its answer.')
  .hook('preAction', (_, command) => expandPaths(command))
  .exitOverride();

const [first, second] = process.argv.slice(2).filter((word) => !word.startsWith('-'));
const called = first === 'help' ? second : first;
for (const { name, job, load } of COMMANDS) {
  if (name === called) (await load()).register(program);
  else program.command(name);
  program.commands.at(-1)!.description(job);
}

try {
  await program.parseAsync();
} catch (error) {
  process.exitCode = reportFailure(error);
}
