/** Our engine in a process of its own, so that its memory can be told. Each message asks for one timing. */
import { openEngine } from '../src/lab/node-models.ts';
import { type DecodeOptions, decodeRate } from '../src/benchmark/measure.ts';

const [model, threads] = process.argv.slice(2);
const engine = await openEngine({ model, weights: 'q8', threads: Number(threads) });
process.on('message', async (options: DecodeOptions) => process.send!(await decodeRate(engine, options)));
process.on('disconnect', () => process.exit());
process.send!('ready');
