import { expect, onTestFinished, test } from 'vitest';
import { openEngine } from '../../src/lab/node-models.ts';
import { traceExample } from '../../src/training/examples.ts';
import { trainSft } from '../../src/training/sft.ts';
import { FAMILIES, scoresOf } from '../support/families.ts';
import { fixturePath } from '../support/fixtures.ts';
import { scratch, sumTraces, writeRows } from './support.ts';

const at = scratch();
const TRACES = sumTraces(8);

test.each(FAMILIES)("%s is tuned, and our engine finds the trainer's loss in the result", async (family) => {
  const full = family === 'qwen2';
  const out = at(family);
  const model = fixturePath(`families/${family}`);
  const hardware = { device: 'cpu', precision: 'f32', threads: 1 } as const;
  const options = { ...hardware, model, out, full, warmup: 0, epochs: 2, batch: 3, learningRate: 3e-3 };
  const { heldOut } = await trainSft(writeRows(at('traces.jsonl'), TRACES), options, {
    signal: new AbortController().signal,
  });
  expect(heldOut.at(-1)!.loss).toBeLessThan(heldOut[0].loss - 0.1);

  const engine = await openEngine({ [full ? 'model' : 'adapter']: out, weights: 'f32', threads: 1 });
  onTestFinished(engine.dispose);
  const logps: number[] = [];
  for (const trace of TRACES.filter(({ split }) => split === 'validation')) {
    const whole = { target: 'trace', cutDrafts: 0, seed: 0 } as const;
    const { ids, spans } = traceExample({ chat: engine.chat, system: null }, trace, whole);
    const scores = await scoresOf(engine, ids);
    logps.push(...spans.flatMap(([from, to]) => scores.slice(from - 1, to - 1)));
  }
  expect(-logps.reduce((a, b) => a + b) / logps.length).toBeCloseTo(heldOut.at(-1)!.loss, 3);
});
