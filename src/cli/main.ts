import { Command, CommanderError } from 'commander';
import { UserError } from '../core/errors.ts';
import { COMMANDS } from './command-list.ts';
import { expandPaths } from './path-flags.ts';

const USER_MISTAKE = 2;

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

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit(0);
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : USER_MISTAKE;
  } else if (error instanceof UserError) {
    console.error(`error: ${error.message}`);
    process.exitCode = USER_MISTAKE;
  } else {
    throw error;
  }
}
