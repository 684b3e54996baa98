/** Runs one step of the hardware check, in a process of its own: a driver may hang or abort, and a run blocks. */
import { sum } from 'd3-array';
import { messageOf, UserError } from '../../core/errors.ts';
import { findFault } from '../../gpu/check/check.ts';
import { type Probe, PROBES } from '../../gpu/check/probes.ts';
import { missingLibraries, openNodeRuntime } from '../../gpu/runtimes/node.ts';
import type { LoadedEngine } from '../../gpu/schedule/engine.ts';
import { diskStore } from '../../io/disk-store.ts';
import { alternate, decodeRate, prefillRate } from '../measure.ts';
import { answersOf, compare, faultOf } from './compare.ts';
import type { Findings, Rate } from './report.ts';
import type { StepOrder } from './run-step.ts';
import { openSeeded, prepareSeeded } from './seeded-model.ts';
import { MODEL_STEPS, type ModelStep } from './steps.ts';

/** In tokens. The prompt is longer than a chunk. */
const USUAL = { prompt: 70, context: 64, decode: 32, prefill: 256, rounds: 3 };
/** A software adapter takes seconds for a token of a large model. */
const BRIEF = { prompt: 4, context: 1, decode: 2, prefill: 8, rounds: 1 };

const { name, backend, folder, software } = JSON.parse(process.argv[2]!) as StepOrder;

/** Waits until it is sent, since the next run may block until the process is stopped. */
const tell = (findings: Findings): Promise<unknown> =>
  new Promise((resolve) => process.send!(findings, resolve));

async function timed<T>(key: 'generateSeconds' | 'loadSeconds', work: () => Promise<T>): Promise<T> {
  const start = performance.now();
  const result = await work();
  await tell({ [key]: (performance.now() - start) / 1000 });
  return result;
}

async function using<T>(engine: LoadedEngine, work: (engine: LoadedEngine) => Promise<T>): Promise<T> {
  const result = await work(engine);
  await engine.dispose();
  return result;
}

async function checkDevice(): Promise<void> {
  const runtime = await openNodeRuntime(backend).catch(async (error: unknown) => {
    await tell({ obstacle: messageOf(error), lacks: missingLibraries(backend) });
  });
  if (!runtime) return;
  await tell({ runtime: `ONNX Runtime ${(await import('onnxruntime-common')).env.versions.common}` });
  const faults: string[] = [];
  for (const probe of Object.keys(PROBES) as Probe[]) {
    const fault = await findFault(runtime, probe);
    if (!fault) continue;
    faults.push(`${probe}: ${fault}`);
    await tell({ fault: faults.join('; ') });
  }
}

async function time(engine: LoadedEngine, { context, decode, prefill, rounds }: typeof USUAL): Promise<void> {
  async function rateOf(tokens: number, run: (round: number) => Promise<number>): Promise<Rate> {
    return { tokensPerSecond: (await alternate({ run }, rounds)).run.median, tokens, rounds };
  }
  const decoding = { tokens: decode, context, steered: true };
  await tell({ decode: await rateOf(decode, (round) => decodeRate(engine, { round, ...decoding })) });
  await tell({ prefill: await rateOf(prefill, () => prefillRate(engine, prefill)) });
}

async function checkModel(step: ModelStep): Promise<void> {
  const sizes = step.large && software ? BRIEF : USUAL;
  const prepared = await timed('generateSeconds', () => prepareSeeded(step, diskStore(folder)));
  await tell({ bytes: sum(prepared.manifest.shardBytes) });
  const runtime = await openNodeRuntime(backend);
  await using(await timed('loadSeconds', () => openSeeded(step, prepared, runtime)), async (engine) => {
    const answers = await answersOf(engine, sizes.prompt);
    // Rounded activations would be further from the truth than the device is.
    const exact = { ...(await openNodeRuntime('cpu')), roundsActivations: false };
    const comparison = await using(await openSeeded(step, prepared, exact), (cpu) => compare(answers, cpu));
    await tell({ comparison, fault: faultOf(comparison) });
    if (step.large) await time(engine, sizes);
  });
}

try {
  const step = MODEL_STEPS.find((each) => each.name === name);
  await (step ? checkModel(step) : checkDevice());
} catch (error) {
  const isFull = error instanceof UserError && ['out-of-memory', 'storage-full'].includes(error.code);
  await tell(isFull ? { obstacle: error.message } : { fault: messageOf(error) });
}
process.disconnect();
