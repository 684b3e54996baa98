import type { LlamaConfig } from '../../models/llama-config.ts';
import { rotaryAngle } from '../onnx/rotary.ts';
import type { Pass } from '../transformer.ts';
import { attendToPage, joinPages, LOOK, partialLayout } from './attention-kernels.ts';
import type { Machine } from './machine.ts';
import { headBytes, PAGE_TOKENS, type PagedSlab } from './pages.ts';
import { PLACE, placeBytes, rotateAndCache } from './rotary-kernel.ts';
import { type Rows, rowsFrom } from './rows.ts';

/** The most looks in one run of the kernels, so that their partial results stay in the processor's cache. */
const LOOKS_AT_ONCE = 256;

export interface AttentionKernels {
  rotate: ReturnType<typeof rotateAndCache>;
  page: ReturnType<typeof attendToPage>;
  join: ReturnType<typeof joinPages>;
}

export function attentionKernels(config: LlamaConfig): AttentionKernels {
  return { rotate: rotateAndCache(config), page: attendToPage(config), join: joinPages(config) };
}

/** Consecutive tokens of a pass, and the looks that they take. */
interface Group {
  firstToken: number;
  tokens: number;
  firstLook: number;
  looks: number;
}

/** Attention from rows of queries, keys and values to rows of mixes, over a paged cache. */
export class PagedAttention {
  private readonly places: number;
  private readonly looks: number;
  private readonly spans: number;
  private readonly partials: number;
  private groups: Group[] = [];
  private tokens = 0;

  constructor(
    private readonly machine: Machine,
    private readonly config: LlamaConfig,
    private readonly kernels: AttentionKernels,
    private readonly rows: { qkv: Rows; mixes: Rows; count: number },
  ) {
    const mostPages = Math.ceil(config.contextLength / PAGE_TOKENS);
    const lookBytes = config.heads * partialLayout(config.headSize).bytes;
    this.places = machine.allocate(rows.count * placeBytes(config.headSize));
    this.looks = machine.allocate(rows.count * mostPages * LOOK.bytes);
    this.spans = machine.allocate(rows.count * 8);
    this.partials = machine.allocate(Math.max(LOOKS_AT_ONCE, mostPages) * lookBytes);
  }

  /** Finds each token its place in the cache, and lists what it looks at. */
  begin({ kind, slab, tokens }: Pass): void {
    this.tokens = tokens.length;
    this.groups = [];
    let listed = 0;
    tokens.forEach(({ position }, token) => {
      const pages = (slab as PagedSlab).pagesUpTo(kind === 'chunk' ? 0 : token, position);
      this.place(token, position, pages.at(-1)!);
      if ((this.groups.at(-1)?.looks ?? Infinity) + pages.length > LOOKS_AT_ONCE)
        this.groups.push({ firstToken: token, tokens: 0, firstLook: listed, looks: 0 });
      const group = this.groups.at(-1)!;
      const { words } = this.machine;
      words.set([group.looks, (group.looks += pages.length)], this.spans / 4 + 2 * token);
      group.tokens++;
      pages.forEach((page, index) => {
        const look = this.looks + listed++ * LOOK.bytes;
        words[(look + LOOK.queries) / 4] = rowsFrom(this.rows.qkv, token).address;
        words[(look + LOOK.page) / 4] = page;
        words[(look + LOOK.visible) / 4] = Math.min(PAGE_TOKENS, position + 1 - index * PAGE_TOKENS);
      });
    });
  }

  attend(layer: number): void {
    const { machine, kernels, places, partials } = this;
    const { heads, kvHeads, headSize } = this.config;
    const { qkv, mixes } = this.rows;
    const layerOffset = layer * kvHeads * headBytes(headSize);
    machine.run(kernels.rotate, this.tokens, { places, layerOffset, qkv: qkv.address, stride: qkv.stride });
    for (const { firstToken, tokens, firstLook, looks } of this.groups) {
      machine.run(kernels.page, looks * kvHeads, {
        looks: this.looks + firstLook * LOOK.bytes,
        layerOffset,
        partials,
      });
      const { address, stride } = rowsFrom(mixes, firstToken);
      machine.run(kernels.join, tokens * heads, {
        spans: this.spans + 8 * firstToken,
        partials,
        out: address,
        stride,
      });
    }
  }

  private place(token: number, position: number, page: number): void {
    const { words, floats } = this.machine;
    const { headSize, ropeFrequencies } = this.config;
    const place = this.places + token * placeBytes(headSize);
    words[(place + PLACE.page) / 4] = page;
    words[(place + PLACE.slot) / 4] = position % PAGE_TOKENS;
    const angles = ropeFrequencies.map((frequency) => rotaryAngle(position, frequency));
    floats.set([...angles.map(Math.cos), ...angles.map(Math.sin)], (place + PLACE.waves) / 4);
  }
}
