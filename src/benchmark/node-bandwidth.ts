/** What this machine allows: how fast it reads memory, which bounds decoding, and how fast it multiplies, which bounds a prompt. */
import { max, min, range } from 'd3-array';
import type { EngineChoice } from '../gpu/load.ts';
import type { Target } from '../gpu/simd/body.ts';
import { CACHE_LINE, drop, int, ints, shorts, vector } from '../gpu/simd/instructions.ts';
import { type Kernel, kernel } from '../gpu/simd/kernel.ts';
import { Machine, type Threads } from '../gpu/simd/machine.ts';
import { startNodeThread } from '../gpu/simd/node-thread.ts';
import { storedBytes } from '../gpu/weights/manifest.ts';
import { openPrepared } from '../gpu/weights/prepare.ts';

const PASSES = 3;
const MOST_BYTES = 512 << 20;
const BYTES_PER_ITEM = 1 << 20;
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
  const { manifest } = (await openPrepared(choice))!;
  return storedBytes(
    manifest,
    Object.keys(manifest.matrices).filter((name) => name !== 'embedding'),
  );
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

const totalsOf = ({ vectorRegisters }: Target): number => vectorRegisters / 2 + 2;
const PEAK = { items: 64, trips: 50_000 };

/** Multiplies 16-bit integers and adds them up, as a product does, but in registers alone. */
const multiplier = kernel(['out'], (body, _, { out }) => {
  const factor = body.vector(vector.loadSplat(out));
  const totals = range(totalsOf(body.target)).map((at) => body.vector(ints.all(at)));
  body.count(0, PEAK.trips, 1, () =>
    totals.forEach((total) => total.set(ints.add(total, shorts.dot(factor, factor)))),
  );
  body.do(vector.store(out, ints.add(totals[0]!, ...totals.slice(1))));
});

/** Multiplications a second, in the fastest of several passes. */
export async function peakRate(threads: Threads): Promise<number> {
  const machine = await Machine.open([multiplier], threads);
  const out = machine.allocate(CACHE_LINE);
  const seconds = range(2 * PASSES).map(() => {
    const start = performance.now();
    machine.run(multiplier, PEAK.items, { out });
    return (performance.now() - start) / 1000;
  });
  machine.close();
  return (PEAK.items * PEAK.trips * totalsOf(machine.target) * 2 * machine.target.lanes) / min(seconds)!;
}
