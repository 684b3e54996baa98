/** Our engine in a process of its own, so that its memory can be told. Each message asks for one timing. */
import { decodeRate, prefillRate } from '../src/benchmark/measure.ts';
import { openEngine } from '../src/lab/node-models.ts';
import type { Timing } from './companion.ts';

const [model, threads] = process.argv.slice(2);
const engine = await openEngine({ model, weights: 'q8', threads: Number(threads) });
process.on('message', async (timing: Timing) =>
  process.send!(
    await ('prefill' in timing ? prefillRate(engine, timing.prefill) : decodeRate(engine, timing)),
  ),
);
process.on('disconnect', () => process.exit());
process.send!(`${engine.info.backend} (${engine.info.device})`);
