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
import { headBytes, PAGE_TOKENS } from './kv-cache.ts';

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

/** Rows of `width` floats. */
interface Table {
  address: Code;
  width: number;
  rows: Operand;
}

/** out = factors · table, for each of `group` heads. Heads share loads, as far as the registers reach. */
function multiply(body: Body, group: number, factors: ByHead, table: Table, out: ByHead): void {
  const together = [4, 3, 2, 1].find((count) => group % count === 0)!;
  const { lanes, vectorRegisters } = body.target;
  const vectors = [4, 2, 1].find(
    (count) => table.width % (count * lanes) === 0 && together * count <= vectorRegisters / 2,
  )!;
  body.count(0, group, together, (head) => {
    const [from, to] = [factors, out].map(({ address, stride }) =>
      body.int(int.add(address, int.mul(head, stride))),
    );
    body.count(0, 4 * table.width, 4 * lanes * vectors, (column) => {
      const sums = range(together).map(() => range(vectors).map(() => body.vector(floats.all(0))));
      const row = body.int(int.add(table.address, column));
      body.count(from!, int.add(from!, int.mul(table.rows, 4)), 4, (at) => {
        const cells = range(vectors).map((i) => body.vector(wide.load(row, 4 * lanes * i)));
        sums.forEach((ofHead, member) => {
          const factor = body.vector(vector.loadSplat(at, member * factors.stride));
          ofHead.forEach((sum, i) => sum.set(floats.add(sum, floats.mul(factor, cells[i]!))));
        });
        row.set(int.add(row, 4 * table.width));
      });
      sums.forEach((ofHead, member) =>
        ofHead.forEach((sum, i) =>
          body.do(wide.store(int.add(to!, column), sum, member * out.stride + 4 * lanes * i)),
        ),
      );
    });
  });
}

/** Turns a partial's scores into weights. Slots past `visible` may hold anything. */
function weigh(body: Body, partial: Code, visible: Code, headSize: number): void {
  const layout = partialLayout(headSize);
  const inSteps = (step: number, visit: (at: Code, slot: Code) => void): void =>
    body.count(0, visible, step, (slot) =>
      visit(body.int(int.add(partial, layout.weights, int.mul(slot, 4))), slot),
    );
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
}

/** Prefetches in several streams bring memory sooner than sums over it would. */
function fetchEarly(body: Body, address: Code, bytes: number): void {
  body.count(address, int.add(address, bytes / STREAMS), CACHE_LINE, (at) => {
    for (const stream of range(STREAMS)) body.do(prefetch(at, (stream * bytes) / STREAMS));
  });
}

/** An item is a visit and a key head. Queries are scaled already. */
export const attendToPage = ({
  heads,
  kvHeads,
  headSize,
}: ModelConfig): Kernel<'visits' | 'layerOffset' | 'partials' | 'qkv' | 'stride'> =>
  kernel(
    ['visits', 'layerOffset', 'partials', 'qkv', 'stride'],
    (body, item, { visits, layerOffset, partials, qkv, stride }) => {
      const group = heads / kvHeads;
      const layout = partialLayout(headSize);
      const visit = body.int(int.add(visits, int.mul(int.div(item, kvHeads), VISIT.bytes)));
      const kvHead = body.int(int.rem(item, kvHeads));
      const keys = body.int(
        int.add(int.load(visit, VISIT.page), layerOffset, int.mul(kvHead, headBytes(headSize))),
      );
      const values = int.add(keys, headBytes(headSize) / 2);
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

      fetchEarly(body, keys, headBytes(headSize));
      multiply(
        body,
        group,
        { address: query, stride: 4 * headSize },
        { address: keys, width: PAGE_TOKENS, rows: headSize },
        weights,
      );
      body.count(mixes.address, int.add(mixes.address, group * layout.bytes), layout.bytes, (partial) =>
        weigh(body, partial, visible, headSize),
      );
      multiply(body, group, weights, { address: values, width: headSize, rows: visible }, mixes);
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

/** Where a token goes in the cache, and the cosines and then the sines of its position. */
export const PLACE = { page: 0, slot: 4, cosSin: 16 };
export const placeBytes = (headSize: number): number => PLACE.cosSin + 4 * headSize;

/**
 * Scales a token's queries, applies any RoPE, and caches its keys and values. An item is a key head and a
 * token, in that order, since neighbouring tokens' keys share cache lines.
 */
export const rotateAndCache = (
  { heads, kvHeads, headSize }: ModelConfig,
  rope: boolean,
): Kernel<'tokens' | 'places' | 'layerOffset' | 'qkv' | 'stride'> =>
  kernel(
    ['tokens', 'places', 'layerOffset', 'qkv', 'stride'],
    (body, item, { tokens, places, layerOffset, qkv, stride }) => {
      const [kvHead, token] = [body.int(int.div(item, tokens)), body.int(int.rem(item, tokens))];
      const [whole, half] = [4 * headSize, 2 * headSize];
      const place = body.int(int.add(places, int.mul(token, placeBytes(headSize))));
      const row = body.int(int.add(qkv, int.mul(token, stride)));
      const headAt = (head: Code): Code => int.add(row, int.mul(head, whole));

      function rotate(head: Code, factor: number): void {
        const scale = body.vector(floats.all(factor));
        body.count(0, half, 16, (pair) => {
          const at = body.int(int.add(headAt(head), pair));
          const [a, b] = [0, half].map((offset) => body.vector(floats.mul(vector.load(at, offset), scale)));
          const [cos, sin] = [0, half].map((offset) =>
            body.vector(
              rope
                ? vector.load(int.add(place, pair), PLACE.cosSin + offset)
                : floats.all(offset === 0 ? 1 : 0),
            ),
          );
          body.do(vector.store(at, floats.sub(floats.mul(a!, cos!), floats.mul(b!, sin!))));
          body.do(vector.store(at, floats.add(floats.mul(b!, cos!), floats.mul(a!, sin!)), half));
        });
      }

      const group = heads / kvHeads;
      body.count(0, group, 1, (member) =>
        rotate(body.int(int.add(int.mul(kvHead, group), member)), headSize ** -0.5),
      );
      const slot = body.int(int.load(place, PLACE.slot));
      rotate(int.add(kvHead, heads), 1);
      const key = body.int(headAt(int.add(kvHead, heads)));
      const cached = body.int(
        int.add(int.load(place, PLACE.page), layerOffset, int.mul(kvHead, headBytes(headSize))),
      );
      body.count(0, whole, 4, (at) => {
        const to = int.add(cached, int.mul(at, PAGE_TOKENS), int.mul(slot, 4));
        body.do(int.store(to, int.load(int.add(key, at))));
      });
      body.count(0, whole, 16, (at) => {
        const value = vector.load(int.add(key, at), kvHeads * whole);
        body.do(vector.store(int.add(cached, int.mul(slot, whole), at), value, headBytes(headSize) / 2));
      });
    },
  );
