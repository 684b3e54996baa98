import { explainFailure, outOfMemory } from '../runtimes/failures.ts';
import { aligned } from '../weights/manifest.ts';
import { assemble, MAX_PAGES } from './assembler.ts';
import { type Body, type Target, WASM } from './body.ts';
import { alone, CONTROL, follow, type Kernel, lead } from './kernel.ts';

export const PAGE_BYTES = 1 << 16;
/** The memory grows in large steps, since every thread has to hear of each. */
const GROWTH_PAGES = 256;
const SHARES_PER_THREAD = 4;

type RunKernel = (from: number, to: number, kernel: number) => void;

/** Kernels as machine code in memory. */
interface NativeCode {
  entry: bigint;
  run: RunKernel;
  free(): void;
}

/** Compiles kernels for the processor at hand. */
export interface Native {
  target: Target;
  load(kernels: ((body: Body) => void)[], memory: WebAssembly.Memory): NativeCode;
}

/** How a platform runs kernels. */
export interface Threads {
  /** The number of threads, the calling one included. */
  count: number;
  /** Starts a thread that calls the module's `follow`, and then ends. It imports `host.memory`, and any `entry` as `host.run`. */
  start(module: WebAssembly.Module, memory: WebAssembly.Memory, entry?: bigint): Promise<void>;
  native?: Native;
  /** For people: the processor's instructions that could not be used, and why. */
  without?: string;
}

/** A WebAssembly memory, and the threads that run kernels on it. */
export class Machine {
  /** Views of the whole memory. `allocate` replaces them. */
  bytes!: Uint8Array;
  words!: Int32Array;
  floats!: Float32Array;
  private used = CONTROL.end;

  private constructor(
    private readonly memory: WebAssembly.Memory,
    private readonly kernels: Kernel[],
    private readonly exports: { alone: RunKernel; lead(): void },
    private readonly threads: number,
    readonly target: Target,
    private readonly code?: NativeCode,
  ) {
    this.view();
  }

  static async open(kernels: Kernel[], { count, start, native }: Threads): Promise<Machine> {
    const shared = count > 1 || native !== undefined;
    const writers = kernels.map(({ write }) => write);
    const bytes = assemble(native ? kernels.length : writers, { alone, lead, follow }, shared);
    let machine: Machine | undefined;
    try {
      const memory = new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared });
      const code = native?.load(writers, memory);
      const { module, instance } = await WebAssembly.instantiate(bytes, {
        host: { memory, ...(code && { run: code.run }) },
      });
      const exports = { ...instance.exports } as Machine['exports'];
      machine = new Machine(memory, kernels, exports, count, native?.target ?? WASM, code);
      await Promise.all(Array.from({ length: count - 1 }, () => start(module, memory, code?.entry)));
      return machine;
    } catch (error) {
      machine?.close();
      throw explainFailure(error, 'wasm');
    }
  }

  /** Gives the address of zeroed bytes, which stay until the machine is dropped. */
  allocate(bytes: number): number {
    const [address, end] = [this.used, this.used + aligned(bytes)];
    const pages = this.memory.buffer.byteLength / PAGE_BYTES;
    const needed = Math.ceil(end / PAGE_BYTES);
    if (needed > pages) {
      try {
        // The last page stays out of use, so that no loop's end wraps around to 0.
        if (needed >= MAX_PAGES) throw new RangeError('The wasm memory ends at 4 GiB.');
        this.memory.grow(Math.min(Math.max(needed, pages + GROWTH_PAGES), MAX_PAGES - 1) - pages);
      } catch (cause) {
        throw outOfMemory('wasm', cause);
      }
      this.view();
    }
    this.used = end;
    return address;
  }

  /** What `allocate` can still give. */
  get freeBytes(): number {
    return (MAX_PAGES - 1) * PAGE_BYTES - this.used;
  }

  floatsAt(address: number, count: number): Float32Array {
    return this.floats.subarray(address / 4, address / 4 + count);
  }

  /** Runs a kernel on items 0 to `items` − 1. Which thread takes an item never changes its result. */
  run<Name extends string>(kernel: Kernel<Name>, items: number, values: Record<Name, number>): void {
    const { words } = this;
    if (words[CONTROL.closed / 4]) throw new TypeError('The machine is closed.');
    const itemsPerShare = Math.ceil(items / (SHARES_PER_THREAD * this.threads));
    const shares = Math.ceil(items / itemsPerShare);
    let at = CONTROL.parameters / 4;
    for (const name of kernel.parameters) words[at++] = values[name];
    const index = this.kernels.indexOf(kernel);
    // Offered to all, a lone item might move to a core whose cache lacks its data.
    if (items === 1) return this.exports.alone(0, 1, index);
    words[CONTROL.kernel / 4] = index;
    words[CONTROL.items / 4] = items;
    words[CONTROL.itemsPerShare / 4] = itemsPerShare;
    words[CONTROL.shares / 4] = words[CONTROL.unfinished / 4] = shares;
    Atomics.store(words, CONTROL.unclaimed / 4, shares);
    if (Atomics.load(words, CONTROL.sleepers / 4) > 0) Atomics.notify(words, CONTROL.unclaimed / 4);
    this.exports.lead();
  }

  /** Ends the threads. */
  close(): void {
    if (Atomics.exchange(this.words, CONTROL.closed / 4, 1)) return;
    this.code?.free();
    while (Atomics.load(this.words, CONTROL.sleepers / 4) > 0)
      Atomics.notify(this.words, CONTROL.unclaimed / 4);
  }

  private view(): void {
    const { buffer } = this.memory;
    this.words = new Int32Array(buffer);
    this.floats = new Float32Array(buffer);
    this.bytes = new Uint8Array(buffer);
  }
}

/** Floats in a machine's memory, a row for each token. */
export interface Rows {
  address: number;
  /** In bytes. */
  stride: number;
  /** In floats. */
  width: number;
}

/** A tile or a vector may run past a row's end by less than this many values. */
const SLACK = 32;

export function allocateRows(machine: Machine, rows: number, width: number): Rows {
  const stride = 4 * SLACK * (Math.ceil(width / SLACK) + 1);
  return { address: machine.allocate(rows * stride), stride, width };
}

export function rowOf(machine: Machine, { address, stride, width }: Rows, row: number): Float32Array {
  return machine.floatsAt(address + row * stride, width);
}
