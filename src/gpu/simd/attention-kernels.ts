/**
 * Attention in two passes: over each page of the cache by itself, which threads share evenly however few heads
 * there are, and then across a token's pages. A token's sums do not depend on what else is in the pass.
 */
import { range } from 'd3-array';
import type { ModelConfig } from '../../models/architectures/config.ts';
import type { Body } from './body.ts';
import {
  CACHE_LINE,
  type Code,
  floats,
  int,
  ints,
  type Operand,
  prefetch,
  vector,
  wide,
} from './instructions.ts';
import { kernel, type Kernel } from './kernel.ts';
import { acrossLanes, exp } from './token-kernels.ts';
import { type CacheShape, headLayout, PAGE_TOKENS } from './kv-cache.ts';

const STREAMS = 4;

/** One token's visit to one page: the token's index in the pass, the page's address, and how many tokens it sees. */
export const VISIT = { token: 0, page: 4, visible: 8, bytes: 12 };

/** One head's result for one visit: its unscaled mix of values, its top score and the sum of its weights. */
export function partialLayout(headSize: number): Record<'top' | 'sum' | 'weights' | 'bytes', number> {
  const mix = 4 * headSize;
  return { top: mix, sum: mix + 16, weights: mix + CACHE_LINE, bytes: mix + CACHE_LINE + 4 * PAGE_TOKENS };
}

/** Vectors of floats, one for each of a key head's query heads. */
interface ByHead {
  address: Code;
  stride: number;
}

/** Rows of `width` values of the cache. */
interface Table {
  address: Code;
  width: number;
  rows: Operand;
  valueBytes: number;
  /** How far on the table lies that is needed next. */
  toNext: Code;
}

/** out = factors · table, for each of `group` heads. Heads share loads, as far as the registers reach. */
function multiply(body: Body, group: number, factors: ByHead, table: Table, out: ByHead): void {
  const together = [4, 3, 2, 1].find((count) => group % count === 0)!;
  const { lanes, vectorRegisters, isNative } = body.target;
  const { valueBytes } = table;
  const load = (row: Code, at: number): Code =>
    valueBytes === 2 ? floats.fromInts(wide.loadShorts(row, 2 * at)) : wide.load(row, 4 * at);
  const vectors = [4, 2, 1].find(
    (count) => table.width % (count * lanes) === 0 && together * count <= vectorRegisters / 2,
  )!;
  body.count(0, group, together, (head) => {
    const [from, to] = [factors, out].map(({ address, stride }) =>
      body.int(int.add(address, int.mul(head, stride))),
    );
    body.count(0, table.width, lanes * vectors, (column) => {
      const sums = range(together).map(() => range(vectors).map(() => body.vector(floats.all(0))));
      const row = body.int(int.add(table.address, int.mul(column, valueBytes)));
      body.count(from!, int.add(from!, int.mul(table.rows, 4)), 4, (at) => {
        for (const line of isNative ? range(0, valueBytes * lanes * vectors, CACHE_LINE) : [])
          body.do(prefetch(int.add(row, table.toNext), line));
        const cells = range(vectors).map((i) => body.vector(load(row, lanes * i)));
        sums.forEach((ofHead, member) => {
          const factor = body.vector(vector.loadSplat(at, member * factors.stride));
          ofHead.forEach((sum, i) => sum.set(floats.add(sum, floats.mul(factor, cells[i]!))));
        });
        row.set(int.add(row, valueBytes * table.width));
      });
      sums.forEach((ofHead, member) =>
        ofHead.forEach((sum, i) =>
          body.do(wide.store(int.add(to!, int.mul(column, 4)), sum, member * out.stride + 4 * lanes * i)),
        ),
      );
    });
  });
}

/** Turns a partial's scores into weights. Slots past `visible` may hold anything. */
function weigh(body: Body, partial: Code, visible: Code, cached: Code, shape: CacheShape): void {
  const layout = partialLayout(shape.headSize);
  const { keyScales, valueScales } = headLayout(shape);
  const inSteps = (step: number, visit: (at: Code, slot: Code) => void): void =>
    body.count(0, visible, step, (slot) =>
      visit(body.int(int.add(partial, layout.weights, int.mul(slot, 4))), slot),
    );
  function scaleBy(scales: number): void {
    if (shape.valueBytes === 4) return;
    inSteps(body.target.lanes, (at, slot) =>
      body.do(
        wide.store(at, floats.mul(wide.load(at), wide.load(int.add(cached, int.mul(slot, 4)), scales))),
      ),
    );
  }
  scaleBy(keyScales);
  const topByLane = body.vector(floats.all(-Infinity));
  inSteps(4, (at, slot) => {
    const seen = ints.below(ints.of(0, 1, 2, 3), ints.splat(int.sub(visible, slot)));
    const scores = body.vector(vector.select(vector.load(at), floats.all(-Infinity), seen));
    body.do(vector.store(at, scores));
    topByLane.set(floats.max(topByLane, scores));
  });
  body.do(vector.store(partial, acrossLanes(body, floats.max, topByLane), layout.top));
  const top = body.vector(vector.loadSplat(partial, layout.top));
  inSteps(body.target.lanes, (at) => body.do(wide.store(at, exp(body, floats.sub(wide.load(at), top)))));
  const sum = body.vector(floats.all(0));
  inSteps(4, (at) => sum.set(floats.add(sum, vector.load(at))));
  body.do(vector.store(partial, acrossLanes(body, floats.add, sum), layout.sum));
  scaleBy(valueScales);
}

/** Prefetches in several streams bring memory sooner than sums over it would. */
function fetchEarly(body: Body, address: Code, bytes: number): void {
  body.count(address, int.add(address, bytes / STREAMS), CACHE_LINE, (at) => {
    for (const stream of range(STREAMS)) body.do(prefetch(at, (stream * bytes) / STREAMS));
  });
}

/** An item is a visit and a key head. Queries are scaled already. */
export const attendToPage = (
  shape: CacheShape,
): Kernel<'visits' | 'layerOffset' | 'partials' | 'qkv' | 'stride'> =>
  kernel(
    ['visits', 'layerOffset', 'partials', 'qkv', 'stride'],
    (body, item, { visits, layerOffset, partials, qkv, stride }) => {
      const { heads, kvHeads, headSize, valueBytes } = shape;
      const [group, layout, inPage] = [heads / kvHeads, partialLayout(headSize), headLayout(shape)];
      const visitOf = (item: Code): Code => int.add(visits, int.mul(int.div(item, kvHeads), VISIT.bytes));
      const keysOf = (item: Code): Code =>
        int.add(
          int.load(visitOf(item), VISIT.page),
          layerOffset,
          int.mul(int.rem(item, kvHeads), inPage.bytes),
        );
      const [visit, kvHead, keys] = [
        body.int(visitOf(item)),
        body.int(int.rem(item, kvHeads)),
        body.int(keysOf(item)),
      ];
      const cache = { valueBytes, toNext: body.int(int.sub(keysOf(int.add(item, 1)), keys)) };
      const visible = body.int(int.load(visit, VISIT.visible));
      const query = int.add(
        qkv,
        int.mul(int.load(visit, VISIT.token), stride),
        int.mul(kvHead, 4 * group * headSize),
      );
      const mixes = {
        address: body.int(int.add(partials, int.mul(item, group * layout.bytes))),
        stride: layout.bytes,
      };
      const weights = { ...mixes, address: int.add(mixes.address, layout.weights) };

      if (body.target.isNative) {
        // The item before this one has asked for its tables, if there is one.
        body.if(int.equal(item, body.from), () => fetchEarly(body, keys, inPage.keyScales));
        for (const line of range(inPage.keyScales, inPage.bytes, CACHE_LINE)) body.do(prefetch(keys, line));
      } else fetchEarly(body, keys, inPage.bytes);
      multiply(
        body,
        group,
        { address: query, stride: 4 * headSize },
        { ...cache, address: keys, width: PAGE_TOKENS, rows: headSize },
        weights,
      );
      body.count(mixes.address, int.add(mixes.address, group * layout.bytes), layout.bytes, (partial) =>
        weigh(body, partial, visible, keys, shape),
      );
      multiply(
        body,
        group,
        weights,
        { ...cache, address: int.add(keys, inPage.values), width: headSize, rows: visible },
        mixes,
      );
    },
  );

/** An item is a token and a head. `spans` holds where each token's visits begin and end. */
export const joinPages = ({
  heads,
  headSize,
}: ModelConfig): Kernel<'spans' | 'partials' | 'out' | 'stride'> =>
  kernel(['spans', 'partials', 'out', 'stride'], (body, item, { spans, partials, out, stride }) => {
    const layout = partialLayout(headSize);
    const [token, head] = [body.int(int.div(item, heads)), body.int(int.rem(item, heads))];
    const [from, end] = [0, 4].map((offset) => {
      const visit = int.load(int.add(spans, int.mul(token, 8)), offset);
      return body.int(int.add(partials, int.mul(int.add(int.mul(visit, heads), head), layout.bytes)));
    });
    const eachPartial = (visit: (partial: Code) => void): void =>
      body.count(from!, end!, heads * layout.bytes, visit);

    const top = body.vector(floats.all(-Infinity));
    eachPartial((partial) => top.set(floats.max(top, vector.load(partial, layout.top))));
    const sum = body.vector(floats.all(0));
    eachPartial((partial) => {
      const share = exp(body, floats.sub(vector.load(partial, layout.top), top));
      sum.set(floats.add(sum, floats.mul(share, vector.load(partial, layout.sum))));
      body.do(vector.store(partial, share, layout.weights));
    });
    const to = body.int(int.add(out, int.mul(token, stride), int.mul(head, 4 * headSize)));
    const { lanes } = body.target;
    const vectors = [8, 4, 2, 1].find((count) => headSize % (count * lanes) === 0)!;
    const sums = body.vector(ints.splat(ints.first(sum)));
    body.count(0, 4 * headSize, 4 * lanes * vectors, (at) => {
      const mixes = range(vectors).map(() => body.vector(floats.all(0)));
      eachPartial((partial) => {
        const share = body.vector(vector.loadSplat(partial, layout.weights));
        const from = body.int(int.add(partial, at));
        mixes.forEach((mix, i) =>
          mix.set(floats.add(mix, floats.mul(share, wide.load(from, 4 * lanes * i)))),
        );
      });
      mixes.forEach((mix, i) => body.do(wide.store(int.add(to, at), floats.div(mix, sums), 4 * lanes * i)));
    });
  });
