import { messageOf, UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import type { ModelInfo } from '../../core/model-info.ts';
import type { Watch } from '../../core/progress.ts';
import type { Store } from '../../io/store.ts';
import { isProgramFault } from '../runtimes/failures.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import type { WeightChoice } from '../weights/prepare.ts';
import { KNOWN_ANSWERS } from './known-answers.ts';
import { type Probe, PROBES } from './probes.ts';

export interface EngineChoice extends WeightChoice {
  runtime: Runtime;
  /** Takes the runtime as it is. Tests of a backend do, since a fallback would hide its faults. */
  skipCheck?: boolean;
  /** From the model's entry in the catalog. */
  defaults?: ModelInfo['defaults'];
}

/** Rounded activations move these figures by up to 0.03, and a wrong kernel by tenths at least. */
export const TOLERANCE = { exact: 0.005, rounded: 0.1 };

/** What is wrong with this runtime, or undefined where it gives the known answers. */
export async function findFault(runtime: Runtime, probe: Probe): Promise<string | undefined> {
  try {
    // Floats are among the probe's matrices already, so expanding would only leave operators out.
    const answers = await PROBES[probe]({ ...runtime, expandLimit: 0 }, 'q8');
    const tolerance = runtime.roundsActivations ? TOLERANCE.rounded : TOLERANCE.exact;
    const wrong = Object.entries(KNOWN_ANSWERS[probe]).filter(([name, known]) =>
      known.some((value, i) => !(Math.abs(value - answers[name]![i]!) <= tolerance)),
    );
    return wrong.length > 0 ? `wrong results for ${wrong.map(([name]) => name).join(', ')}` : undefined;
  } catch (error) {
    if (isProgramFault(error)) throw error;
    return messageOf(error).replace(/\.$/, '');
  }
}

/** A processor's pass is remembered. A GPU is checked at every load, as its driver changes unannounced. */
async function checkOnce(
  runtime: Runtime,
  probe: Probe,
  store: Store,
  watch: Watch,
): Promise<string | undefined> {
  const passed =
    runtime.processor &&
    `prepared/checked/${fingerprint([runtime.processor, runtime.backend, runtime.device, KNOWN_ANSWERS[probe]])}`;
  if (passed && (await store.open(passed))) return undefined;
  watch.signal?.throwIfAborted();
  watch.onProgress?.({ label: 'Checking this device', unit: 'items', done: 0, total: 0 });
  const fault = await findFault(runtime, probe).catch((error: unknown) => {
    // A browser's WebGPU may lack what our code counts on, and then wasm still serves.
    if (!runtime.gpu) throw error;
    return `thinktwice itself failed on it, with ${String(error)}`;
  });
  if (passed && !fault) await store.write(passed, new Uint8Array());
  return fault;
}

const isOfBackend = (error: unknown): error is UserError =>
  error instanceof UserError && ['backend-unavailable', 'out-of-memory', 'device-lost'].includes(error.code);

/** Opens a model on the first of a runtime and its fallbacks that passes the check and starts, with notes on the others. */
export async function openWithFallbacks<Model>(
  { runtime: first, store, skipCheck }: Pick<EngineChoice, 'runtime' | 'store' | 'skipCheck'>,
  probe: Probe,
  open: (runtime: Runtime) => Promise<Model>,
  watch: Watch = {},
): Promise<{ model: Model; runtime: Runtime; notes: string[] }> {
  const faults: string[] = [];
  const unstarted = new Set<string>();
  for (let runtime: Runtime | undefined = first; runtime; runtime = await runtime.fallback?.()) {
    const { backend, device } = runtime;
    const fault = !skipCheck && (await checkOnce(runtime, probe, store, watch));
    if (fault) {
      faults.push(`${backend} (${device}) failed the device check: ${fault}.`);
      continue;
    }
    try {
      const notes = [...unstarted].map((failure) => `${failure}, so this runs on ${backend}.`);
      if (faults.length > 0) notes.push(`${faults.join(' ')} Using ${backend} (${device}), which passed.`);
      if (runtime.note) notes.push(runtime.note);
      return { model: await open(runtime), runtime, notes };
    } catch (error) {
      if (!isOfBackend(error)) throw error;
      if (!runtime.optional) {
        // A model that is too large for wasm would otherwise hide why the GPU was given up.
        const earlier = [
          ...faults,
          ...[...unstarted].map((failure) => `${failure}.`),
          runtime.note ?? [],
        ].flat();
        if (earlier.length === 0) throw error;
        throw new UserError(error.code, [earlier.join(' '), ' ', error.parts], { cause: error });
      }
      unstarted.add(`The ${backend} backend did not start (${messageOf(error.cause ?? error)})`);
    }
  }
  throw new UserError('backend-unavailable', faults.join(' '));
}
