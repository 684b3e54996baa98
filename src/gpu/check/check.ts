import { messageOf, UserError } from '../../core/errors.ts';
import { fingerprint } from '../../core/hash.ts';
import type { Watch } from '../../core/progress.ts';
import type { Store } from '../../io/store.ts';
import { isProgramFault } from '../runtimes/failures.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { KNOWN_ANSWERS } from './known-answers.ts';
import { type Probe, PROBES } from './probes.ts';

/** Rounded activations move these figures by up to 0.03, and a wrong kernel by tenths at least. */
const TOLERANCE = { exact: 0.005, rounded: 0.1 };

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

/**
 * The first of a runtime and its fallbacks that passes the check, with a note for each that failed.
 * A processor's pass is remembered. A GPU is checked at every load, as its driver changes unannounced.
 */
export async function provenRuntime(
  first: Runtime,
  probe: Probe,
  store: Store,
  watch: Watch = {},
): Promise<{ runtime: Runtime; notes: string[] }> {
  const faults: string[] = [];
  for (let runtime: Runtime | undefined = first; runtime; runtime = await runtime.fallback?.()) {
    const passed =
      runtime.processor &&
      `prepared/checked/${fingerprint([runtime.processor, runtime.backend, runtime.device, KNOWN_ANSWERS[probe]])}`;
    if (!passed || !(await store.open(passed))) {
      watch.signal?.throwIfAborted();
      watch.onProgress?.({ label: 'Checking this device', unit: 'items', done: 0, total: 0 });
      const fault = await findFault(runtime, probe).catch((error: unknown) => {
        // A browser's WebGPU may lack what our code counts on, and then wasm still serves.
        if (!runtime?.gpu) throw error;
        return `thinktwice itself failed on it, with ${String(error)}`;
      });
      if (fault) {
        faults.push(`${runtime.backend} (${runtime.device}) failed the device check: ${fault}.`);
        continue;
      }
      if (passed) await store.write(passed, new Uint8Array());
    }
    const notes =
      faults.length > 0
        ? [`${faults.join(' ')} Using ${runtime.backend} (${runtime.device}), which passed.`]
        : [];
    return { runtime, notes };
  }
  throw new UserError('backend-unavailable', faults.join(' '));
}
