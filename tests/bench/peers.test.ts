import { describe, expect, it } from 'vitest';
import { compare, describeComparison } from '../../bench/comparison.ts';
import { meanKl, prefixesOf } from '../../bench/kl.ts';
import { describeWork } from '../../bench/same-work.ts';

const logs = (...chances: number[]) => Float32Array.from(chances, Math.log);
const entry = (name: string, median: number) => ({ name, median, samples: [median] });

describe('KL of a peer', () => {
  const exact = logs(0.5, 0.25, 0.25, 0.1, 0.1, 0.8);
  const expected = (0.5 * Math.log(2) + 0.25 * Math.log(0.5)) / 2;

  it('is taken from the f32 model to logits that need not be normalised', () => {
    expect(meanKl(exact, [logs(1, 2, 1), logs(10, 10, 80)])).toBeCloseTo(expected, 6);
  });

  it('is the same from tokens that are told in another order', () => {
    const told = (...chances: number[]) =>
      chances.map((chance, id) => ({ id, logprob: Math.log(chance) })).reverse();
    expect(meanKl(exact, [told(0.25, 0.5, 0.25), told(0.1, 0.1, 0.8)])).toBeCloseTo(expected, 6);
  });

  it('has a prefix for each scored position', () => {
    expect(prefixesOf({ ids: [5, 6, 7], from: 1 })).toEqual([
      [5, 6],
      [5, 6, 7],
    ]);
  });
});

describe('a comparison', () => {
  const found = { work: 'Work', target: 2, ours: entry('ours', 20), notes: [] };

  it("sets a rate against the peer's highest", () => {
    const comparison = compare({ ...found, unit: 'tokens/s', peers: [entry('slow', 5), entry('fast', 16)] });
    expect(describeComparison(comparison)).toContain('Work: 1.25×, target ≥ 2×: missed');
  });

  it("sets a time against the peer's lowest", () => {
    const comparison = compare({ ...found, unit: 'seconds', peers: [entry('slow', 90), entry('fast', 50)] });
    expect(describeComparison(comparison)).toContain('Work: 2.50×, target ≥ 2×: met');
  });
});

it('tells where two runs of the experiment differ', () => {
  const reply = { prompt: [1], tokens: [2, 3], answer: 0 };
  const ours = { replies: { vanilla: [reply], wait: [reply], steer: [reply] }, reflectionTokens: 0 };
  const replies = { ...ours.replies, wait: [{ ...reply, tokens: [2] }], steer: [{ ...reply, answer: 1 }] };
  expect(describeWork(ours, { ...ours, replies }).slice(2, 4)).toEqual([
    "wait: 2 tokens against PyTorch's 1; the same answer for 1 of 1, the same text for 0 of 1.",
    "steer: 2 tokens against PyTorch's 2; the same answer for 0 of 1, the same text for 1 of 1.",
  ]);
});
