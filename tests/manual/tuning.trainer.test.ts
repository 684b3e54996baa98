import { expect, test } from 'vitest';
import { fixturePath } from '../support/fixtures.ts';
import { commandsOf, reader } from './reader.ts';

const { type } = await reader();

test('the commands that make a model critique itself', async () => {
  const lines = commandsOf('docs/how-to/train.md').slice(3);
  expect(lines.map((line) => line.split(' ')[1])).toEqual(['retrace', 'train', 'ask']);
  for (const line of lines) await type(line, fixturePath('tiny-llama'));
});
