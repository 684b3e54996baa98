import { rotaryAngle } from '../../models/architectures/config.ts';
import type { Pass } from '../transformer.ts';
import { attendToPage, joinPages, partialLayout, VISIT } from './attention-kernels.ts';
import { PLACE, placeBytes, rotateAndCache } from './cache-kernel.ts';
import { type Machine, type Rows } from './machine.ts';
import { type CacheShape, layerBytes, PAGE_TOKENS, type PagedKvCache } from './kv-cache.ts';

/** The most page visits in one run of the kernels, so that their partial results stay in the processor's cache. */
const VISITS_AT_ONCE = 256;

interface AttentionKernels {
  rotate: ReturnType<typeof rotateAndCache>;
  cacheUnrotated: ReturnType<typeof rotateAndCache>;
  page: ReturnType<typeof attendToPage>;
  join: ReturnType<typeof joinPages>;
}

export function attentionKernels(config: CacheShape): AttentionKernels {
  return {
    rotate: rotateAndCache(config, true),
    cacheUnrotated: rotateAndCache(config, false),
    page: attendToPage(config),
    join: joinPages(config),
  };
}

/** Consecutive tokens of a pass, and their visits to pages. */
interface Group {
  firstToken: number;
  tokens: number;
  firstVisit: number;
  visits: number;
}

/** Attention over a paged KV cache, from rows of queries, keys and values. */
export class PagedAttention {
  private readonly places: number;
  private readonly visits: number;
  private readonly spans: number;
  private readonly partials: number;
  private groups: Group[] = [];
  private tokens = 0;

  constructor(
    private readonly machine: Machine,
    private readonly config: CacheShape,
    private readonly kernels: AttentionKernels,
    maxTokens: number,
    private readonly part: { stage: number; firstLayer: number },
  ) {
    const mostPages = Math.ceil(config.contextLength / PAGE_TOKENS);
    const visitBytes = config.heads * partialLayout(config.headSize).bytes;
    this.places = machine.allocate(maxTokens * placeBytes(config.headSize));
    this.visits = machine.allocate(maxTokens * mostPages * VISIT.bytes);
    this.spans = machine.allocate(maxTokens * 8);
    this.partials = machine.allocate(Math.max(VISITS_AT_ONCE, mostPages) * visitBytes);
  }

  /** Finds each token its place in the cache, and lists the pages that it visits. */
  begin({ kind, cache, tokens }: Pass): void {
    this.tokens = tokens.length;
    this.groups = [];
    let listed = 0;
    tokens.forEach(({ position }, token) => {
      const pages = (cache as PagedKvCache)
        .pagesUpTo(kind === 'chunk' ? 0 : token, position)
        .map((page) => page[this.part.stage]!);
      this.place(token, position, pages.at(-1)!);
      if ((this.groups.at(-1)?.visits ?? Infinity) + pages.length > VISITS_AT_ONCE)
        this.groups.push({ firstToken: token, tokens: 0, firstVisit: listed, visits: 0 });
      const group = this.groups.at(-1)!;
      const { words } = this.machine;
      words.set([group.visits, (group.visits += pages.length)], this.spans / 4 + 2 * token);
      group.tokens++;
      pages.forEach((page, index) => {
        const visit = this.visits + listed++ * VISIT.bytes;
        words[(visit + VISIT.token) / 4] = token;
        words[(visit + VISIT.page) / 4] = page;
        words[(visit + VISIT.visible) / 4] = Math.min(PAGE_TOKENS, position + 1 - index * PAGE_TOKENS);
      });
    });
  }

  /** Rotates the queries and keys, and puts the keys and values into the cache. */
  store(qkv: Rows, layer: number, rope: boolean): void {
    const { machine, kernels, places } = this;
    machine.run(rope ? kernels.rotate : kernels.cacheUnrotated, this.tokens * this.config.kvHeads, {
      tokens: this.tokens,
      places,
      layerOffset: this.offsetOf(layer),
      qkv: qkv.address,
      stride: qkv.stride,
    });
  }

  /** Follows `store`. */
  attend(qkv: Rows, layer: number, out: Rows): void {
    const { machine, kernels, partials } = this;
    const { heads, kvHeads } = this.config;
    const input = { qkv: qkv.address, stride: qkv.stride };
    const layerOffset = this.offsetOf(layer);
    for (const { firstToken, tokens, firstVisit, visits } of this.groups) {
      machine.run(kernels.page, visits * kvHeads, {
        visits: this.visits + firstVisit * VISIT.bytes,
        layerOffset,
        partials,
        ...input,
      });
      machine.run(kernels.join, tokens * heads, {
        spans: this.spans + 8 * firstToken,
        partials,
        out: out.address + firstToken * out.stride,
        stride: out.stride,
      });
    }
  }

  private offsetOf(layer: number): number {
    return (layer - this.part.firstLayer) * layerBytes(this.config);
  }

  private place(token: number, position: number, page: number): void {
    const { words, floats } = this.machine;
    const { headSize, ropeFrequencies } = this.config;
    const place = this.places + token * placeBytes(headSize);
    words[(place + PLACE.page) / 4] = page;
    words[(place + PLACE.slot) / 4] = position % PAGE_TOKENS;
    const angles = ropeFrequencies.map((frequency) => rotaryAngle(position, frequency));
    floats.set([...angles.map(Math.cos), ...angles.map(Math.sin)], (place + PLACE.cosSin) / 4);
  }
}
