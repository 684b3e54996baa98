import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import { seededRandom, shuffled } from '../core/random.ts';

/** Part `index` of `count`, counted from 1. */
export interface Shard {
  index: number;
  count: number;
}

export function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^(\d{1,9})\/(\d{1,9})$/.exec(text.trim())?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new UserError(
    'bad-input',
    `--shard takes i/n with i from 1 to n, such as 2/8, and got ${JSON.stringify(text)}.`,
  );
}

/** A seeded sample in the original order. With one seed, a larger sample holds every smaller one. */
export function sampleOf<T>(items: readonly T[], limit: number | undefined, seed: number): T[] {
  if (limit === undefined || limit >= items.length) return [...items];
  const picked = new Set(shuffled([...items.keys()], seededRandom('sample', seed)).slice(0, limit));
  return items.filter((_, index) => picked.has(index));
}

/** Every `count`-th item, so that the shards of a sorted file are alike. */
export function shardOf<T>(items: readonly T[], shard: Shard | undefined): T[] {
  return items.filter((_, at) => !shard || at % shard.count === shard.index - 1);
}

/**
 * For wherever choices are shown: MC1 files list the right one first. The order follows from the question's text,
 * and other kinds come back as they are.
 */
export function withShuffledChoices(question: Question): Question {
  if (question.kind !== 'mc1') return question;
  const order = shuffled([...question.choices.keys()], seededRandom('choices', question.question));
  return {
    ...question,
    choices: order.map((index) => question.choices[index]!),
    answer: typeof question.answer === 'number' ? order.indexOf(question.answer) : null,
  };
}
