import { readdirSync } from 'node:fs';
import { Command } from 'commander';
import { expect, it } from 'vitest';
import { COMMANDS } from '../../src/cli/command-list.ts';

it('lists every command, under the name that it registers', async () => {
  const names = COMMANDS.map(({ name }) => name);
  expect(names.map((name) => `${name}.ts`).sort()).toEqual(readdirSync('src/cli/commands').sort());
  const program = new Command();
  for (const { load } of COMMANDS) (await load()).register(program);
  expect(program.commands.map((command) => command.name())).toEqual(names);
});
