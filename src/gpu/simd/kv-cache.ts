import type { ModelConfig } from '../../models/architectures/config.ts';
import type { KvCache } from '../transformer.ts';
import type { Machine } from './machine.ts';

export const PAGE_TOKENS = 32;

/** A model, and the bytes of each value in its cache: a float, or an integer that shares a scale with its token's head. */
export interface CacheShape extends ModelConfig {
  valueBytes: 2 | 4;
}

/**
 * One key head of one layer in a page: keys as [headSize, tokens], values as [tokens, headSize], and then any scales of
 * each token's keys and of its values.
 */
export function headLayout({
  headSize,
  valueBytes,
}: CacheShape): Record<'values' | 'keyScales' | 'valueScales' | 'bytes', number> {
  const [table, scales] = [valueBytes * PAGE_TOKENS * headSize, valueBytes === 2 ? 4 * PAGE_TOKENS : 0];
  return {
    values: table,
    keyScales: 2 * table,
    valueScales: 2 * table + scales,
    bytes: 2 * (table + scales),
  };
}

export const layerBytes = (shape: CacheShape): number => shape.kvHeads * headLayout(shape).bytes;
export const tokenBytes = (shape: CacheShape): number => (shape.layers * layerBytes(shape)) / PAGE_TOKENS;

/** Every layer of 32 tokens: an address in each stage's machine. */
export type Page = readonly number[];

/** The cache's memory, in pages that sequences share. */
export class Pages {
  private readonly stages: { machine: Machine; bytes: number }[];
  private readonly holders = new Map<Page, number>();
  private readonly unused: Page[] = [];

  constructor(shape: CacheShape, stages: { machine: Machine; layers: number }[]) {
    this.stages = stages.map(({ machine, layers }) => ({
      machine,
      bytes: layers * layerBytes(shape),
    }));
  }

  hold(page: Page): Page {
    this.holders.set(page, (this.holders.get(page) ?? 0) + 1);
    return page;
  }

  release(page: Page): void {
    this.holders.set(page, this.holders.get(page)! - 1);
    if (this.holders.get(page) === 0) this.unused.push(page);
  }

  /** A page that the caller alone holds, in place of `page` and with its content. */
  own(page: Page | undefined): Page {
    if (page && this.holders.get(page) === 1) return page;
    const owned = this.hold(
      this.unused.pop() ?? this.stages.map(({ machine, bytes }) => machine.allocate(bytes)),
    );
    if (!page) return owned;
    this.stages.forEach(({ machine, bytes }, stage) =>
      machine.bytes.copyWithin(owned[stage]!, page[stage]!, page[stage]! + bytes),
    );
    this.release(page);
    return owned;
  }
}

/** Rows are lists of pages, so that copying one copies no keys or values. */
export class PagedKvCache implements KvCache {
  private readonly tables: Page[][];

  constructor(
    private readonly pages: Pages,
    readonly rows: number,
    readonly capacity: number,
  ) {
    this.tables = Array.from({ length: rows }, () => []);
  }

  copyRow(row: number, source: PagedKvCache, sourceRow: number, length: number): void {
    const shared = source.tables[sourceRow]!.slice(0, Math.ceil(length / PAGE_TOKENS));
    for (const page of shared) this.pages.hold(page);
    this.clear(row);
    this.tables[row] = shared;
  }

  /** A row's pages up to a position, of which the last may be written. */
  pagesUpTo(row: number, position: number): Page[] {
    const table = this.tables[row]!;
    const last = Math.floor(position / PAGE_TOKENS);
    table[last] = this.pages.own(table[last]);
    return table.slice(0, last + 1);
  }

  free(): void {
    for (let row = 0; row < this.rows; row++) this.clear(row);
  }

  private clear(row: number): void {
    for (const page of this.tables[row]!.splice(0)) this.pages.release(page);
  }
}
