import { afterEach, describe, expect, it, vi } from 'vitest';
import { alternate, decodeRate, prefillRate } from '../../src/benchmark/measure.ts';
import { meanKl } from '../../src/benchmark/node-workloads.ts';
import { figure, ratios, targetText, valueText } from '../../src/benchmark/report.ts';
import { ENGINE_WORKLOADS, planWorkloads } from '../../src/benchmark/workloads.ts';
import type { Context, Decode, Engine } from '../../src/core/engine.ts';
import { answerCells } from '../../src/steering/grid.ts';
import { type Script, scriptedChat, scriptedEngine } from '../support/scripted-engine.ts';

const PACE = { read: 0.001, write: 0.02 };
const endless = () => 'x'.repeat(100);

/** On a made-up clock, a prompt takes 1 ms a token and a step 20 ms, or 40 in a long context. Rows take turns. */
function clocked(script: Script = { reply: endless }) {
  const scripted = scriptedEngine(script);
  let now = 0;
  let turn = Promise.resolve();
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  return {
    ...scripted,
    async *generate(context: Context, options: Decode) {
      const before = turn;
      let done!: () => void;
      turn = new Promise((resolve) => (done = resolve));
      await before;
      try {
        let cost = context.ids.length;
        for await (const token of scripted.generate(context, options)) {
          now += cost;
          cost = context.ids.length > 1000 ? 40 : 20;
          yield token;
        }
      } finally {
        done();
      }
    },
    score: ((context, ...rest) => {
      now += context.ids.length;
      return scripted.score(context, ...rest);
    }) satisfies Engine['score'],
  };
}

afterEach(() => void vi.restoreAllMocks());

describe('timings', () => {
  it('take turns after a warm-up that does not count', async () => {
    const order: string[] = [];
    const contestant = (name: string, values: number[]) => async (round: number) => {
      order.push(`${name}${round}`);
      return values[round]!;
    };
    const found = await alternate(
      { a: contestant('a', [99, 3, 1, 8]), b: contestant('b', [99, 5, 6, 7]) },
      3,
    );
    expect(order.join(' ')).toBe('a0 b0 a1 b1 a2 b2 a3 b3');
    expect(found).toEqual({ a: { median: 3, samples: [3, 1, 8] }, b: { median: 6, samples: [5, 6, 7] } });
  });

  it('leave out the prompt, and go on after a stop token', async () => {
    const engine = clocked({ reply: () => 'abc' });
    expect(await decodeRate(engine, { round: 1, tokens: 10, context: 500 })).toBeCloseTo(50);
    expect(engine.calls.map(({ yielded }) => yielded)).toEqual([4, 4, 4, 2]);
  });

  it('do not credit a batch to rows that run one after another', async () => {
    expect(await decodeRate(clocked(), { round: 1, tokens: 5, rows: 4 })).toBeCloseTo(50);
  });

  it('never repeat a prompt, and share all of a long one but its end', async () => {
    const engine = clocked();
    for (const round of [1, 1, 2]) await decodeRate(engine, { round, tokens: 1, context: 1024 });
    const prompts = engine.calls.map(({ prompt }) => prompt);
    expect(prompts.map(({ length }) => length)).toEqual([1024, 1024, 1024]);
    expect(new Set(prompts).size).toBe(3);
    expect(new Set(prompts.map((prompt) => prompt.slice(0, 1010))).size).toBe(1);
  });

  it('start each prefill differently', async () => {
    const engine = clocked();
    expect([await prefillRate(engine, 100), await prefillRate(engine, 100)]).toEqual([1000, 1000]);
    expect(engine.calls[0]!.prompt[0]).not.toBe(engine.calls[1]!.prompt[0]);
  });
});

describe('workloads', () => {
  it('give the rates of the clock, and a grid that takes the time predicted', async () => {
    const engine = clocked();
    const rounds: number[] = [];
    const plan = planWorkloads(engine, ENGINE_WORKLOADS, 2, PACE);
    const { figures } = await plan.run({}, (findings) => rounds.push(findings.rounds));
    const values = Object.fromEntries(figures.map(({ name, value }) => [name, value]));
    for (const [name, value] of Object.entries({ decode: 50, prefill: 1000, batch: 50, context: 2, grid: 1 }))
      expect(values[name], name).toBeCloseTo(value);
    expect(figures.flatMap(({ target }) => target?.met ?? [])).toEqual([false, true]);
    expect(rounds).toEqual([1, 2]);
    // A round pools the pair's two answers and the prompt once, and not once for each cell.
    expect(engine.calls.filter(({ kind }) => kind === 'pool')).toHaveLength(2 * 3);
  });

  it('say what an engine cannot run, and do not steer one without hidden states', async () => {
    const engine = {
      ...clocked({ reply: endless, info: { contextLength: 1024 } }),
      can: new Set(['entropy']),
    };
    const { figures, skipped } = await planWorkloads(engine, ENGINE_WORKLOADS, 1, PACE).run({});
    expect(figures.map(({ name }) => name)).toEqual(['decode', 'prefill']);
    expect(skipped.map(({ name }) => name)).toEqual(['batch', 'context', 'grid']);
    expect(engine.calls.filter(({ context }) => context.steer)).toEqual([]);
  });

  it('judge the median of the ratios within rounds', () => {
    const judged = figure('x', 'X', 'ratio', ratios([2, 30, 9], [1, 30, 10]), { atMost: 1 });
    expect([judged.value, targetText(judged)]).toEqual([1, '≤1.00×: met']);
  });

  it('show a narrow miss with enough digits', () => {
    const shown = (value: number) => valueText(figure('x', 'X', 'ratio', [value], { atMost: 1.05 }));
    expect([1.049, 1.05, 1.05004, 1.052, 1.057].map(shown)).toEqual([
      '1.05×',
      '1.05×',
      '1.05004×',
      '1.052×',
      '1.06×',
    ]);
  });

  it('take KL from the reference to the engine', async () => {
    const predicting = (...p: number[]) => ({
      chat: scriptedChat,
      distributions: async () => [Float32Array.from(p, Math.log)],
    });
    const { kl } = await meanKl(predicting(0.5, 0.5), predicting(0.9, 0.1));
    expect(kl).toBeCloseTo(0.9 * Math.log(1.8) + 0.1 * Math.log(0.2), 5);
  });
});

it('a grid answers every cell, and ends with the first failure', async () => {
  const answered: number[] = [];
  await answerCells([1, 2, 3], async (cell) => void answered.push(cell));
  expect(answered).toEqual([1, 2, 3]);
  const failing = answerCells([1, 2], (cell) => Promise.reject(new Error(`cell ${cell}`)));
  await expect(failing).rejects.toThrow('cell 1');
});
