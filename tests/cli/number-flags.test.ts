import { Command } from 'commander';
import { expect, it } from 'vitest';
import { addRunCodeOption } from '../../src/cli/model-flags.ts';
import { wholeFlag } from '../../src/cli/flags.ts';

it('takes whole numbers up to both limits, and names them', () => {
  const [threads, port] = [wholeFlag(1, 999), wholeFlag(0, 65535)];
  expect([threads('1'), threads('999'), port('0'), port('0080'), port('65535')]).toEqual([
    1, 999, 0, 80, 65535,
  ]);
  for (const text of ['0', '1000', '1.5', '', 'four'])
    expect(() => threads(text)).toThrow('Give a whole number from 1 to 999.');
  for (const text of ['-1', '65536', '', '0x50'])
    expect(() => port(text)).toThrow('Give a whole number up to 65535.');
});

it('takes a time limit however JavaScript spells it', () => {
  const { parseArg } = addRunCodeOption(new Command()).options.find(({ long }) => long === '--code-timeout')!;
  const seconds = (text: string) => parseArg!(text, 0);
  expect(['.5', '1e3', '0x10', ' 3600 '].map(seconds)).toEqual([0.5, 1000, 16, 3600]);
  for (const text of ['', '0', '3601', 'Infinity'])
    expect(() => seconds(text)).toThrow('Give a number of seconds');
});
