/**
 * Attention in two passes: over each page of the cache by itself, which threads share evenly however few heads
 * there are, and then across a token's pages. A token's sums do not depend on what else is in the pass.
 */
import { range } from 'd3-array';
import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Body } from './assembler.ts';
import { type Code, drop, floats, int, ints, type Operand, vector } from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';
import { acrossLanes, exp } from './math.ts';
import { headBytes, PAGE_TOKENS } from './pages.ts';

const CACHE_LINE = 64;
const STREAMS = 4;

/** One token's look at one page: the addresses of its queries and of the page, and how many tokens it sees. */
export const LOOK = { queries: 0, page: 4, visible: 8, bytes: 12 };

/** One head's result for one look: its unscaled mix of values, its top score and the sum of its weights. */
export function partialLayout(headSize: number): Record<'top' | 'sum' | 'weights' | 'bytes', number> {
  const mix = 4 * headSize;
  return { top: mix, sum: mix + 16, weights: mix + 32, bytes: mix + 32 + 4 * PAGE_TOKENS };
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
  const vectors = together > 2 ? 2 : 4;
  body.count(0, group, together, (head) => {
    const [from, to] = [factors, out].map(({ address, stride }) =>
      body.int(int.add(address, int.mul(head, stride))),
    );
    body.count(0, 4 * table.width, 16 * vectors, (column) => {
      const sums = range(together).map(() => range(vectors).map(() => body.vector(floats.all(0))));
      const row = body.int(int.add(table.address, column));
      body.count(from!, int.add(from!, int.mul(table.rows, 4)), 4, (at) => {
        const cells = range(vectors).map((i) => body.vector(vector.load(row, 16 * i)));
        sums.forEach((ofHead, member) => {
          const factor = body.vector(vector.loadSplat(at, member * factors.stride));
          ofHead.forEach((sum, i) => sum.set(floats.add(sum, floats.mul(factor, cells[i]!))));
        });
        row.set(int.add(row, 4 * table.width));
      });
      sums.forEach((ofHead, member) =>
        ofHead.forEach((sum, i) =>
          body.do(vector.store(int.add(to!, column), sum, member * out.stride + 16 * i)),
        ),
      );
    });
  });
}

/** Turns a partial's scores into weights. Slots past `visible` may hold anything. */
function weigh(body: Body, partial: Code, visible: Code, headSize: number): void {
  const layout = partialLayout(headSize);
  const eachFour = (visit: (at: Code, slot: Code) => void): void =>
    body.count(0, visible, 4, (slot) =>
      visit(body.int(int.add(partial, layout.weights, int.mul(slot, 4))), slot),
    );
  const topByLane = body.vector(floats.all(-Infinity));
  eachFour((at, slot) => {
    const seen = ints.below(ints.of(0, 1, 2, 3), ints.splat(int.sub(visible, slot)));
    const scores = body.vector(vector.select(vector.load(at), floats.all(-Infinity), seen));
    body.do(vector.store(at, scores));
    topByLane.set(floats.max(topByLane, scores));
  });
  const top = acrossLanes(body, floats.max, topByLane);
  const sum = body.vector(floats.all(0));
  eachFour((at) => {
    const weights = exp(body, floats.sub(vector.load(at), top));
    body.do(vector.store(at, weights));
    sum.set(floats.add(sum, weights));
  });
  body.do(vector.store(partial, top, layout.top));
  body.do(vector.store(partial, acrossLanes(body, floats.add, sum), layout.sum));
}

/** WebAssembly has no prefetch. Bare loads in several streams fetch memory sooner than sums over it would. */
function fetchEarly(body: Body, address: Code, bytes: number): void {
  body.count(address, int.add(address, bytes / STREAMS), CACHE_LINE, (at) => {
    for (const stream of range(STREAMS)) body.do(drop(int.load(at, (stream * bytes) / STREAMS)));
  });
}

/** An item is a look and a key head. Queries are scaled already. */
export const attendToPage = ({
  heads,
  kvHeads,
  headSize,
}: LlamaConfig): Kernel<'looks' | 'layerOffset' | 'partials'> =>
  kernel(['looks', 'layerOffset', 'partials'], (body, item, { looks, layerOffset, partials }) => {
    const group = heads / kvHeads;
    const layout = partialLayout(headSize);
    const look = body.int(int.add(looks, int.mul(int.div(item, kvHeads), LOOK.bytes)));
    const kvHead = body.int(int.rem(item, kvHeads));
    const keys = body.int(
      int.add(int.load(look, LOOK.page), layerOffset, int.mul(kvHead, headBytes(headSize))),
    );
    const values = int.add(keys, headBytes(headSize) / 2);
    const visible = body.int(int.load(look, LOOK.visible));
    const query = int.add(int.load(look, LOOK.queries), int.mul(kvHead, 4 * group * headSize));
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
  });

/** An item is a token and a head. `spans` holds where each token's looks begin and end. */
export const joinPages = ({
  heads,
  headSize,
}: LlamaConfig): Kernel<'spans' | 'partials' | 'out' | 'stride'> =>
  kernel(['spans', 'partials', 'out', 'stride'], (body, item, { spans, partials, out, stride }) => {
    const layout = partialLayout(headSize);
    const [token, head] = [body.int(int.div(item, heads)), body.int(int.rem(item, heads))];
    const [from, end] = [0, 4].map((offset) => {
      const look = int.load(int.add(spans, int.mul(token, 8)), offset);
      return body.int(int.add(partials, int.mul(int.add(int.mul(look, heads), head), layout.bytes)));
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
    body.count(0, 4 * headSize, 64, (at) => {
      const mixes = range(4).map(() => body.vector(floats.all(0)));
      eachPartial((partial) => {
        const share = body.vector(vector.load(partial, layout.weights));
        mixes.forEach((mix, i) =>
          mix.set(floats.add(mix, floats.mul(share, vector.load(int.add(partial, at), 16 * i)))),
        );
      });
      mixes.forEach((mix, i) => body.do(vector.store(int.add(to, at), floats.div(mix, sum), 16 * i)));
    });
  });
