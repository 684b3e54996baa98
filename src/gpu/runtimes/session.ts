import type { InferenceSession, Tensor } from 'onnxruntime-common';
import type { Watch } from '../../core/progress.ts';
import type { WeightedGraph } from '../onnx/weighted-graph.ts';
import { explainFailure } from './failures.ts';
import { bindingsOf, Replayer } from './replay.ts';
import type { Runtime } from './runtime.ts';

export type Feeds = Record<string, Tensor>;

/** A loaded graph whose every failure is a `UserError`. */
export interface Session {
  /** Gives the f32 outputs that `fetch` names. Outputs in `into` are written to those tensors. */
  run(feeds: Feeds, fetch: string[], into?: Feeds): Promise<Record<string, Float32Array>>;
  release(): Promise<void>;
}

/** The web builds allow one call at a time across all sessions, such as a language model's and an encoder's. */
let lastCall: Promise<unknown> = Promise.resolve();
/** Sessions also share their scratch buffers, so one recording serves them all. */
const replayer = new Replayer();

export function guarded<T>(runtime: Runtime, call: () => Promise<T>): Promise<T> {
  const broken = runtime.gpu?.broken;
  const result = lastCall.then(
    () =>
      new Promise<T>((resolve, reject) => {
        broken?.throwIfAborted();
        // A call on a lost device may never return.
        const onBroken = (): void => reject(broken?.reason);
        broken?.addEventListener('abort', onBroken);
        call()
          .then(resolve, (error) => reject(broken?.reason ?? explainFailure(error, runtime.backend)))
          .finally(() => broken?.removeEventListener('abort', onBroken));
      }),
  );
  lastCall = result.catch(() => undefined);
  return result;
}

export async function openSession(
  runtime: Runtime,
  graph: Pick<WeightedGraph, 'serialize' | 'files'>,
  watch?: Watch,
): Promise<Session> {
  const session: InferenceSession = await guarded(runtime, () => {
    replayer.forget();
    return runtime.createSession(graph.serialize(), [...graph.files], watch);
  });
  return {
    run: (feeds, fetch, into = {}) =>
      guarded(runtime, async () => {
        if (runtime.gpu && fetch.length === 0) {
          const bindings = [session, ...bindingsOf(feeds, into)];
          await replayer.run(runtime.gpu.device, bindings, () => session.run(feeds, into));
          return {};
        }
        replayer.forget();
        const outputs = await session.run(feeds, {
          ...into,
          ...Object.fromEntries(fetch.map((name) => [name, null])),
        });
        return Object.fromEntries(fetch.map((name) => [name, outputs[name]!.data as Float32Array]));
      }),
    async release() {
      if (runtime.gpu?.broken.aborted) return;
      await guarded(runtime, () => {
        replayer.forget();
        return session.release();
      });
    },
  };
}
