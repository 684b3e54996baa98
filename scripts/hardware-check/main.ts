/** The bundle's program: `thinktwice check-hardware` without the rest of the companion. */
import { Command } from 'commander';
import { register } from '../../src/cli/commands/check-hardware.ts';
import { messageOf } from '../../src/core/errors.ts';

const program = new Command('thinktwice');
register(program);
await program
  .parseAsync(['check-hardware', ...process.argv.slice(2)], { from: 'user' })
  .catch((error: unknown) => {
    program.error(`error: ${messageOf(error)}`, { exitCode: 2 });
  });
