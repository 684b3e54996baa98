import type { LlamaConfig } from '../../models/llama-config.ts';
import { rotaryAngle } from '../llama/rotary.ts';
import type { Pass } from '../transformer.ts';
import { attendToPage, joinPages, LOOK, partialLayout } from './attention-kernels.ts';
import type { Machine } from './machine.ts';
import { headBytes, PAGE_TOKENS, type PagedSlab } from './pages.ts';
import { type Rows, rowsFrom } from './rows.ts';

/** The most looks in one run of the kernels, so that their partial results stay in the processor's cache. */
const LOOKS_AT_ONCE = 256;

export interface AttentionKernels {
  page: ReturnType<typeof attendToPage>;
  join: ReturnType<typeof joinPages>;
}

/** A token of a pass. */
interface Placed {
  pages: number[];
  /** In its last page. */
  slot: number;
  cos: Float32Array;
  sin: Float32Array;
}

/** Rotates queries and keys, adds keys and values to the cache, and attends. */
export class PagedAttention {
  private readonly mostLooks: number;
  private readonly scratch: { looks: number; firstLooks: number; partials: number };

  constructor(
    private readonly machine: Machine,
    private readonly config: LlamaConfig,
    private readonly kernels: AttentionKernels,
  ) {
    this.mostLooks = Math.max(LOOKS_AT_ONCE, Math.ceil(config.contextLength / PAGE_TOKENS));
    this.scratch = {
      looks: machine.allocate(this.mostLooks * LOOK.bytes),
      firstLooks: machine.allocate(4 * (this.mostLooks + 1)),
      partials: machine.allocate(this.mostLooks * config.heads * partialLayout(config.headSize).bytes),
    };
  }

  /** Finds each token its place in the cache. */
  place({ kind, slab, tokens }: Pass): Placed[] {
    return tokens.map(({ position }, token) => {
      const angles = this.config.ropeFrequencies.map((frequency) => rotaryAngle(position, frequency));
      return {
        pages: (slab as PagedSlab).pagesUpTo(kind === 'chunk' ? 0 : token, position),
        slot: position % PAGE_TOKENS,
        cos: Float32Array.from(angles, Math.cos),
        sin: Float32Array.from(angles, Math.sin),
      };
    });
  }

  attend(tokens: Placed[], layer: number, qkv: Rows, out: Rows): void {
    const layerOffset = layer * this.config.kvHeads * headBytes(this.config.headSize);
    tokens.forEach((placed, token) => this.store(placed, layerOffset, rowsFrom(qkv, token).address));
    for (let first = 0; first < tokens.length;) {
      const { count, looks } = this.listLooks(tokens.slice(first), rowsFrom(qkv, first));
      const { address, stride } = rowsFrom(out, first);
      this.machine.run(this.kernels.page, looks * this.config.kvHeads, { ...this.scratch, layerOffset });
      this.machine.run(this.kernels.join, count * this.config.heads, {
        ...this.scratch,
        out: address,
        stride,
      });
      first += count;
    }
  }

  private store({ pages, slot, cos, sin }: Placed, layerOffset: number, qkv: number): void {
    const { floats } = this.machine;
    const { heads, kvHeads, headSize } = this.config;
    const half = headSize / 2;
    const rotate = (from: number, to: number, step: number, scale: number): void => {
      for (let i = 0; i < half; i++) {
        const a = scale * floats[from + i]!;
        const b = scale * floats[from + half + i]!;
        floats[to + i * step] = a * cos[i]! - b * sin[i]!;
        floats[to + (half + i) * step] = b * cos[i]! + a * sin[i]!;
      }
    };
    const headAt = (head: number): number => qkv / 4 + head * headSize;
    for (let head = 0; head < heads; head++) rotate(headAt(head), headAt(head), 1, headSize ** -0.5);
    for (let head = 0; head < kvHeads; head++) {
      const keys = (pages.at(-1)! + layerOffset + head * headBytes(headSize)) / 4;
      rotate(headAt(heads + head), keys + slot, PAGE_TOKENS, 1);
      const [value, to] = [headAt(heads + kvHeads + head), keys + (PAGE_TOKENS + slot) * headSize];
      for (let i = 0; i < headSize; i++) floats[to + i] = floats[value + i]!;
    }
  }

  /** Writes the looks of as many tokens as fit. */
  private listLooks(tokens: Placed[], qkv: Rows): { count: number; looks: number } {
    const { words } = this.machine;
    let [count, looks] = [0, 0];
    for (const { pages, slot } of tokens) {
      if (looks + pages.length > this.mostLooks) break;
      pages.forEach((page, index) => {
        const look = this.scratch.looks + looks++ * LOOK.bytes;
        words[(look + LOOK.queries) / 4] = qkv.address + count * qkv.stride;
        words[(look + LOOK.page) / 4] = page;
        words[(look + LOOK.visible) / 4] = index === pages.length - 1 ? slot + 1 : PAGE_TOKENS;
      });
      words[this.scratch.firstLooks / 4 + ++count] = looks;
    }
    return { count, looks };
  }
}
