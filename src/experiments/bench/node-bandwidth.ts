/** How fast this machine reads memory, and how much of it a decoding step must read. */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { range, sum } from 'd3-array';
import type { ModelInfo } from '../../core/model-info.ts';
import type { Runtime } from '../../gpu/backends/runtime.ts';
import type { EngineChoice } from '../../gpu/load.ts';
import { openMultiplier } from '../../gpu/multiply.ts';
import { partEnd } from '../../gpu/weights/manifest.ts';
import { openPrepared } from '../../gpu/weights/prepare.ts';
import { secondsOf } from './measure.ts';

const PASSES = 5;
const DEPTH = 1024;
const MOST_BYTES = 512 << 20;

/** A search for an absent byte runs in the C library's vector code. A loop in JavaScript is bound by the processor. */
const SCANNER = `
  const { parentPort, workerData } = require('node:worker_threads');
  const bytes = Buffer.alloc(workerData, 1);
  parentPort.on('message', () => parentPort.postMessage(bytes.indexOf(255)));
`;

/** Every matrix is read once a step, except a table of embeddings that is not also the head. */
export async function weightBytesPerToken(choice: EngineChoice, { device }: ModelInfo): Promise<number> {
  const prepared = (await openPrepared(choice))!;
  const expands = device.includes('expanded to f32');
  const parts = Object.entries(prepared.manifest.matrices).flatMap(([name, each]) =>
    name === 'embedding' ? [] : each,
  );
  return sum(parts, (part) => (expands ? 4 * part.rows * part.columns : partEnd(part) - part.offset));
}

export interface MemoryReader {
  /** Bytes per second, in the fastest of several passes. */
  bandwidth(): Promise<number>;
  dispose(): Promise<void>;
}

/** Reads as many bytes as the weights have, so that the processor's caches help both alike. */
export async function openMemoryReader(
  runtime: Runtime,
  threads: number,
  bytes: number,
): Promise<MemoryReader> {
  const length = 4 * DEPTH * Math.ceil(Math.min(bytes, MOST_BYTES) / (4 * DEPTH * threads));
  // Pages that were never written all map to one.
  const matrix = new Float32Array((length * threads) / 4).fill(1);
  const row = matrix.slice(0, DEPTH);
  const multiplier = await openMultiplier(runtime);
  const workers = range(threads).map(
    () =>
      new Worker(SCANNER, {
        eval: true,
        execArgv: [],
        workerData: length,
      }),
  );
  const scan = (): Promise<unknown> =>
    Promise.all(
      workers.map((worker) => {
        worker.postMessage(null);
        return once(worker, 'message');
      }),
    );
  return {
    async bandwidth() {
      const times: number[] = [];
      for (const read of [scan, () => multiplier.multiply(row, matrix, DEPTH)])
        for (let pass = 0; pass < PASSES; pass++) times.push(await secondsOf(read));
      return matrix.byteLength / Math.min(...times);
    },
    async dispose() {
      await Promise.all([multiplier.dispose(), ...workers.map((worker) => worker.terminate())]);
    },
  };
}
