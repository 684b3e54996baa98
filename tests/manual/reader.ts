import { readFileSync, writeFileSync } from 'node:fs';
import { Command } from 'commander';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { afterAll, expect } from 'vitest';
import { THINKS_OF_FOUR, writeThinker } from '../../e2e/support/thinker.ts';
import { COMMANDS } from '../../src/cli/command-list.ts';
import { shell } from '../support/cli.ts';
import { startFakeTeacher } from '../support/fake-teacher.ts';
import { fixturePath } from '../support/fixtures.ts';
import { scratch, writeRows } from '../trainer/support.ts';

const program = new Command();
for (const { load } of COMMANDS) (await load()).register(program);

function takes(line: string, flag: string) {
  const named = (parent: Command, name: string) => parent.commands.find((one) => one.name() === name);
  const [, first, second] = line.split(' ');
  const command = named(program, first)!;
  return (named(command, second) ?? command).options.some(({ long }) => long === flag);
}

export const blocks = (page: string, language: string) =>
  [...readFileSync(page, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, 'gm'))].map(
    ([, block]) => block,
  );

/** The companion's commands on a page, without their comments. */
export const commandsOf = (page: string) =>
  blocks(page, 'sh')
    .flatMap((block) => block.replace(/\\\n\s*/g, '').split('\n'))
    .map((line) => line.replace(/\s+#.*/, '').replace('node bin/thinktwice.js', 'thinktwice'))
    .filter((line) => line.startsWith('thinktwice '));

/** Someone who types the manual's commands in a folder that has the files which it assumes, and tiny models. */
export async function reader() {
  const at = scratch();
  const teacher = await startFakeTeacher();
  afterAll(() => teacher.close());

  // It is deep enough for the layers that the manual names.
  writeThinker(at('model'), THINKS_OF_FOUR, 24);

  // A probe needs ten right drafts and ten wrong ones.
  const sums = Array.from({ length: 24 }, (_, n) => `${n} + ${4 + (n % 2) - n}?,${4 + (n % 2)}`);
  writeFileSync(at('quiz.csv'), ['question,answer', ...sums].join('\n'));
  writeFileSync(at('other.csv'), 'question,answer\n2 × 2?,4\n');
  writeFileSync(at('mood.csv'), 'positive,negative\nOne. It is 4.,Two.\nSo It is 4.,Three.\n');
  writeRows(
    at('replies.jsonl'),
    sums.map(() => ({ response: 'It is 5.' })),
  );
  const prompts = [{ name: 'question', data: sums.slice(0, 6) }];
  writeFileSync(at('orca.parquet'), Buffer.from(parquetWriteBuffer({ columnData: prompts })));

  async function type(line: string, model = 'model') {
    let local = line
      .replace(/ --model \S+/, '')
      .replace(/\b(arc-easy|gsm8k):\w+/, 'quiz.csv')
      .replace('http://127.0.0.1:8080/v1', teacher.url);
    if (takes(line, '--model')) local += ` --model "${model}"`;
    if (/trigger\b/.test(line) && takes(line, '--encoder'))
      local += ` --encoder "${fixturePath('tiny-bert')}"`;
    const { code, stderr } = await shell(`cd "${at('')}" && ${local}`, {
      THINKTWICE_CACHE: at('cache'),
      HF_HUB_OFFLINE: '1',
    });
    expect(code, `${local}\n${stderr}`).toBe(0);
  }
  return { at, type };
}
