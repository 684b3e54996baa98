import { writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { Command } from 'commander';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/command-list.ts';
import { expandPaths } from '../../src/cli/flags.ts';
import { scratch } from '../io/hub-fixture.ts';
import { cli } from '../support/cli.ts';

/** The arguments and flags that a command would act on. */
async function parsed(line: string) {
  const words = line.split(' ');
  const program = new Command().exitOverride().hook('preAction', (_, command) => expandPaths(command));
  (await COMMANDS.find(({ name }) => name === words[0])!.load()).register(program);
  const command = program.commands[0]!.commands[0] ?? program.commands[0]!;
  let given: unknown[] = [];
  command.action((...values) => void (given = values.slice(0, -1)));
  await program.parseAsync(words, { from: 'user' });
  return given;
}

const home = (name: string) => `${homedir()}/${name}`;

test('~ is the home folder in every kind of path', async () => {
  expect(
    await parsed('eval ~/q --out=~/o --vector ~/v --prompts ~/p --figures ~/f --reuse ~/a --reuse b/~'),
  ).toMatchObject([
    home('q'),
    { out: home('o'), vector: home('v'), prompts: home('p'), figures: home('f'), reuse: [home('a'), 'b/~'] },
  ]);
  expect(await parsed('report ~/a ~b --merge ~/m')).toMatchObject([[home('a'), '~b'], { merge: home('m') }]);
  expect(await parsed('train trigger ~/p --out ~/t')).toMatchObject([[home('p')], { out: home('t') }]);
});

test('~ in a text stays as it was typed', async () => {
  expect(await parsed('ask ~/q --system ~/s --choice ~')).toMatchObject([
    '~/q',
    { system: '~/s', choice: ['~'] },
  ]);
});

test('the companion reads a file under a quoted ~', async () => {
  const folder = scratch();
  writeFileSync(path.join(folder, 'quiz.jsonl'), JSON.stringify({ question: 'Two and two?', answer: '4' }));
  const { stdout, stderr } = await cli(['data', '~/quiz.jsonl'], { HOME: folder, USERPROFILE: folder });
  expect(stdout, stderr).toContain('Two and two?');
});
