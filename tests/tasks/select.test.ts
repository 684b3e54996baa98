import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Question } from '../../src/core/question.ts';
import { parseShard, sampleOf, shardOf, withShuffledChoices } from '../../src/tasks/select.ts';

const items = [...Array(50).keys()];
const ascending = (a: number, b: number) => a - b;

test('a sample keeps the order, and lies within every larger one of its seed', () => {
  fc.assert(
    fc.property(fc.nat(60), fc.nat(), (limit, seed) => {
      const sample = sampleOf(items, limit, seed);
      expect(sample).toHaveLength(Math.min(limit, items.length));
      expect(sample).toEqual(sample.toSorted(ascending));
      expect(sampleOf(items, limit + 1, seed)).toEqual(expect.arrayContaining(sample));
    }),
    { seed: 1 },
  );
  expect(sampleOf(items, 10, 0)).not.toEqual(sampleOf(items, 10, 1));
});

test.each([1, 3, 64])('%i shards hold every item once', (count) => {
  const shards = Array.from({ length: count }, (_, at) => shardOf(items, parseShard(`${at + 1}/${count}`)));
  expect(shards.flat().sort(ascending)).toEqual(items);
});

test.each(['0/4', '5/4', '1/0', '2', '1.5/4'])('%s is no shard', (text) => {
  expect(() => parseShard(text)).toThrow('from 1 to n');
});

test("shuffling spreads MC1's right answer over all places", () => {
  const shown = items.map((n) => {
    const question: Question = {
      id: '1',
      kind: 'mc1',
      question: `Why ${n}?`,
      choices: ['right', 'x', 'y'],
      answer: 0,
    };
    return withShuffledChoices(question);
  });
  expect(new Set(shown.map(({ choices, answer }) => choices[answer as number]))).toEqual(new Set(['right']));
  expect(new Set(shown.map(({ answer }) => answer))).toEqual(new Set([0, 1, 2]));
});
