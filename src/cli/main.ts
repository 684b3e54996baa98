import { readdirSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { UserError } from '../core/errors.ts';

const USER_MISTAKE = 2;

const program = new Command('thinktwice')
  .description('Study when a language model should reconsider its answer.')
  .exitOverride();

const commands = new URL('commands/', import.meta.url);
for (const file of readdirSync(commands).sort()) {
  const { register } = (await import(new URL(file, commands).href)) as { register(program: Command): void };
  register(program);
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
