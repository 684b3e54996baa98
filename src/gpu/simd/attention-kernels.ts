/**
 * Attention in two passes: over each page of the cache by itself, which threads share evenly however few heads
 * there are, and then across a token's pages. A token's sums do not depend on what else is in the pass.
 */
import type { LlamaConfig } from '../../models/llama-config.ts';
import type { Body } from './assembler.ts';
import { type Code, drop, floats, int, ints, type Operand, vector } from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';
import { acrossLanes, exp, range } from './math.ts';
import { headBytes, PAGE_TOKENS } from './pages.ts';

const CACHE_LINE = 64;

/** One token's look at one page: the addresses of its queries and of the page, and how many tokens it sees. */
export const LOOK = { queries: 0, page: 4, visible: 8, bytes: 12 };

/** One head's result for one look: its unscaled mix of values, its top score and the sum of its weights. */
export function partialLayout(headSize: number): Record<'top' | 'sum' | 'weights' | 'bytes', number> {
  const mix = 4 * headSize;
  return { top: mix, sum: mix + 16, weights: mix + 32, bytes: mix + 32 + 4 * PAGE_TOKENS };
}

/** Σᵢ factors[i] × rows[i], for `count` rows that lie `stride` bytes apart, in `vectors` vectors. */
function weightedSum(
  body: Body,
  { factors, rows, stride, count }: { factors: Code; rows: Code; stride: number; count: Operand },
  vectors: number,
): Code[] {
  const sums = range(vectors).map(() => body.vector(floats.all(0)));
  const row = body.int(rows);
  body.count(factors, int.add(factors, int.mul(count, 4)), 4, (at) => {
    const factor = body.vector(vector.loadSplat(at));
    sums.forEach((sum, i) => sum.set(floats.add(sum, floats.mul(factor, vector.load(row, 16 * i)))));
    row.set(int.add(row, stride));
  });
  return sums;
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
    const visible = body.int(int.load(look, LOOK.visible));

    // WebAssembly has no prefetch. Bare loads in four streams fetch the page sooner than the sums would.
    const quarter = headBytes(headSize) / 4;
    body.count(keys, int.add(keys, quarter), CACHE_LINE, (at) => {
      for (const stream of range(4)) body.do(drop(int.load(at, stream * quarter)));
    });
    body.count(0, group, 1, (member) => {
      const head = int.add(int.mul(kvHead, group), member);
      const query = body.int(int.add(int.load(look, LOOK.queries), int.mul(head, 4 * headSize)));
      const partial = body.int(
        int.add(partials, int.mul(int.add(int.mul(item, group), member), layout.bytes)),
      );
      const byKey = { factors: query, rows: keys, stride: 4 * PAGE_TOKENS, count: headSize };
      const scores = weightedSum(body, byKey, PAGE_TOKENS / 4).map((score, i): Code => {
        const seen = ints.below(ints.of(4 * i, 4 * i + 1, 4 * i + 2, 4 * i + 3), ints.splat(visible));
        return body.vector(vector.select(score, floats.all(-Infinity), seen));
      });
      const top = acrossLanes(
        body,
        floats.max,
        scores.reduce((a, b) => floats.max(a, b)),
      );
      const weights = scores.map((score) => exp(body, floats.sub(score, top)));
      weights.forEach((weight, i) => body.do(vector.store(partial, weight, layout.weights + 16 * i)));
      const sum = acrossLanes(
        body,
        floats.add,
        weights.reduce((a, b) => floats.add(a, b)),
      );
      body.do(vector.store(partial, top, layout.top));
      body.do(vector.store(partial, sum, layout.sum));

      const vectors = headSize % 32 === 0 ? 8 : 4;
      body.count(0, 4 * headSize, 16 * vectors, (at) => {
        const values = int.add(keys, headBytes(headSize) / 2, at);
        const byValue = {
          factors: int.add(partial, layout.weights),
          rows: values,
          stride: 4 * headSize,
          count: visible,
        };
        weightedSum(body, byValue, vectors).forEach((mix, i) =>
          body.do(vector.store(int.add(partial, at), mix, 16 * i)),
        );
      });
    });
  });

/** An item is a token and a head. `firstLooks` holds where each token's looks begin, and where the last's end. */
export const joinPages = ({
  heads,
  headSize,
}: LlamaConfig): Kernel<'firstLooks' | 'partials' | 'out' | 'stride'> =>
  kernel(['firstLooks', 'partials', 'out', 'stride'], (body, item, { firstLooks, partials, out, stride }) => {
    const layout = partialLayout(headSize);
    const [token, head] = [body.int(int.div(item, heads)), body.int(int.rem(item, heads))];
    const [from, end] = [0, 4].map((offset) => {
      const look = int.load(int.add(firstLooks, int.mul(token, 4)), offset);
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
