/** How fast this machine reads memory, and how much of it a decoding step must read. */
import { max, range, sum } from 'd3-array';
import type { EngineChoice } from '../gpu/load.ts';
import { drop, int } from '../gpu/simd/instructions.ts';
import { type Kernel, kernel } from '../gpu/simd/kernel.ts';
import { Machine } from '../gpu/simd/machine.ts';
import { startNodeThread } from '../gpu/simd/node-thread.ts';
import { partEnd } from '../gpu/weights/manifest.ts';
import { openPrepared } from '../gpu/weights/prepare.ts';

const PASSES = 3;
const MOST_BYTES = 512 << 20;
const BYTES_PER_ITEM = 1 << 20;
const CACHE_LINE = 64;
/** How many streams a core reads fastest at once differs by processor. */
const STREAMS = [1, 4, 8];

/** Loads one word of every cache line, and computes nothing. */
const reader = (streams: number): Kernel<'address'> =>
  kernel(['address'], (body, item, { address }) => {
    const [start, length] = [
      body.int(int.add(address, int.mul(item, BYTES_PER_ITEM))),
      BYTES_PER_ITEM / streams,
    ];
    body.count(start, int.add(start, length), CACHE_LINE, (at) => {
      for (const stream of range(streams)) body.do(drop(int.load(at, stream * length)));
    });
  });

/** Every matrix is read once a step, except a table of embeddings that is not also the head. */
export async function weightBytesPerToken(choice: EngineChoice): Promise<number> {
  const { matrices } = (await openPrepared(choice))!.manifest;
  const parts = Object.entries(matrices).flatMap(([name, each]) => (name === 'embedding' ? [] : each));
  return sum(parts, (part) => partEnd(part) - part.offset);
}

export interface MemoryReader {
  /** Bytes per second, in the fastest of several passes. */
  bandwidth(): Promise<number>;
  dispose(): void;
}

/** Reads as many bytes as the weights have, so that the processor's caches help both alike. */
export async function openMemoryReader(threads: number, bytes: number): Promise<MemoryReader> {
  const readers = STREAMS.map(reader);
  const machine = await Machine.open(readers, { count: threads, start: startNodeThread });
  const items = Math.ceil(Math.min(bytes, MOST_BYTES) / BYTES_PER_ITEM);
  const address = machine.allocate(items * BYTES_PER_ITEM);
  // Pages that were never written all map to one page of zeros, which would be read from the cache.
  machine.bytes.fill(1, address, address + items * BYTES_PER_ITEM);

  function rate(read: Kernel<'address'>): number {
    const start = performance.now();
    machine.run(read, items, { address });
    return (1000 * items * BYTES_PER_ITEM) / (performance.now() - start);
  }
  return {
    bandwidth: async () => max(range(PASSES).flatMap(() => readers.map(rate)))!,
    dispose: () => machine.close(),
  };
}
