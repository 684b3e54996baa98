/**
 * x · Wᵀ. Quantized weights meet activations that are rounded to 16 bits in blocks of 32, so that a block's
 * sum is an exact integer.
 */
import { range } from 'd3-array';
import type { Packing } from '../../models/packing.ts';
import { rowBytes } from '../weights/manifest.ts';
import type { Body, Variable } from './assembler.ts';
import { type Code, floats, int, ints, type Operand, shorts, vector } from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';
import { acrossLanes, ROUNDER } from './token-kernels.ts';

/** A matrix is kept in tiles of eight rows, interleaved so that a vector's lanes are four outputs. */
export const TILE_ROWS = 8;

/** For each block of columns a tile has its codes, two columns at a time, then scales, then any offsets. */
export function tileBytes(columns: number, packing: Packing | null): number {
  const { values, scales } = rowBytes(columns, packing);
  return TILE_ROWS * (values + scales * (packing?.offsets ? 2 : 1));
}

/** Of eight 4-bit codes, the even ones in the low half and the odd ones in the high half. */
function evenThenOdd(word: Code): Code {
  const moved = range(8).map((i) =>
    int.shiftLeft(int.and(int.shiftRight(word, 4 * i), 15), 16 * (i % 2) + 4 * (i >> 1)),
  );
  return int.or(0, ...moved);
}

/** An item is a tile, made from rows as they are stored. Codes become signed. */
export function tiling(packing: Packing | null): Kernel<'codes' | 'scales' | 'offsets' | 'columns' | 'out'> {
  return kernel(['codes', 'scales', 'offsets', 'columns', 'out'], (body, tile, values) => {
    const block = packing?.block ?? 1;
    const codeBytes = rowBytes(block, packing).values;
    const unit = packing?.bits === 8 ? 2 : 4;
    const blocks = body.int(int.div(values.columns, block));
    const to = body.int(int.add(values.out, int.mul(tile, blocks, tileBytes(block, packing))));
    const perBlock = packing ? [values.scales, ...(packing.offsets ? [values.offsets] : [])] : [];
    body.count(0, blocks, 1, (index) => {
      body.count(0, TILE_ROWS, 1, (row) => {
        const stored = body.int(int.add(int.mul(int.add(int.mul(tile, TILE_ROWS), row), blocks), index));
        const from = body.int(int.add(values.codes, int.mul(stored, codeBytes)));
        const lane = body.int(int.add(to, int.mul(row, unit)));
        for (const at of range(codeBytes / unit).map((i) => i * unit)) {
          if (!packing) body.do(int.store(lane, int.load(from)));
          else if (packing.bits === 8)
            body.do(int.store16(lane, int.xor(int.load16(from, at), 0x8080), TILE_ROWS * at));
          else
            body.do(
              int.store(lane, evenThenOdd(body.int(int.xor(int.load(from, at), 0x88888888))), TILE_ROWS * at),
            );
        }
        perBlock.forEach((source, i) => {
          const value = int.load(int.add(source, int.mul(stored, 4)));
          body.do(int.store(int.add(to, int.mul(row, 4)), value, TILE_ROWS * (codeBytes + 4 * i)));
        });
      });
      to.set(int.add(to, tileBytes(block, packing)));
    });
  });
}

/** A tile's eight rows take two vectors. */
const HALVES = [0, 1];
/** Tiles times tokens in the inner loop, whose eight sums and their operands fill the registers. */
export const SIDE_BY_SIDE = 4;

/** A rounded block: 32 integers, their scale, and the sum of each 16 floats. Four tokens' blocks alternate. */
export const ROUNDED = { values: 32, scale: 64, sums: 68, bytes: 80 };

/** An item is a token. Integer maxima order magnitudes as floats do, and carry a NaN into the scale. */
export const round = kernel(['x', 'stride', 'columns', 'out'], (body, token, { x, stride, columns, out }) => {
  const from = body.int(int.add(x, int.mul(token, stride)));
  const inGroup = body.int(int.rem(token, SIDE_BY_SIDE));
  const earlier = int.add(int.mul(int.sub(token, inGroup), int.div(columns, ROUNDED.values)), inGroup);
  const to = body.int(int.add(out, int.mul(earlier, ROUNDED.bytes)));
  body.count(from, int.add(from, int.mul(columns, 4)), 4 * ROUNDED.values, (at) => {
    const values: Code[] = range(8).map((i) => body.vector(vector.load(at, 16 * i)));
    const sizes = values.map((value) => floats.abs(value));
    const largest = acrossLanes(body, ints.max, ints.max(floats.all(1e-30), ...sizes));
    const inverse = body.vector(floats.div(floats.all(32767), largest));
    const rounded = values.map((value) =>
      ints.sub(floats.add(floats.mul(value, inverse), floats.all(ROUNDER)), floats.all(ROUNDER)),
    );
    for (const i of range(4))
      body.do(vector.store(to, shorts.narrow(rounded[2 * i]!, rounded[2 * i + 1]!), 16 * i));
    body.do(int.store(to, ints.first(floats.div(largest, floats.all(32767))), ROUNDED.scale));
    for (const half of HALVES) {
      const sum = values.slice(4 * half, 4 * half + 4).reduce((a, b) => floats.add(a, b));
      body.do(int.store(to, ints.first(acrossLanes(body, floats.add, sum)), ROUNDED.sums + 4 * half));
    }
    to.set(int.add(to, SIDE_BY_SIDE * ROUNDED.bytes));
  });
});

/** Where a product stands in each of its tiles and in its input. Sums are by tile, token and half of the tile. */
interface Cursor {
  weights: Variable[];
  input: Variable;
  sums: Variable[][][];
}

const advance = (pointer: Variable, bytes: number): void => pointer.set(int.add(pointer, bytes));

function addFloatColumn(body: Body, { weights, input, sums }: Cursor, stride: Code): void {
  const xs = sums[0]!.map((_, token) =>
    body.vector(vector.loadSplat(int.add(input, int.mul(stride, token)))),
  );
  weights.forEach((pointer, tile) => {
    for (const half of HALVES) {
      const column = body.vector(vector.load(pointer, 16 * half));
      sums[tile]!.forEach((sum, token) =>
        sum[half]!.set(floats.add(sum[half]!, floats.mul(column, xs[token]!))),
      );
    }
    advance(pointer, 4 * TILE_ROWS);
  });
  advance(input, 4);
}

/** Two columns of four rows, as 16-bit integers. */
function codePairs({ bits }: Packing, weights: Code, pair: number, half: number): Code {
  if (bits === 8) return vector.loadBytes(weights, 8 * half);
  return shorts.shiftRight(shorts.shiftLeft(vector.load(weights, 16 * half), 12 - 4 * pair), 12);
}

/** A loop, and not unrolled: Node 20 would load every operand first, and spill them. */
function integerSums(body: Body, packing: Packing, { weights, sums }: Cursor, inputs: Code): Code[][][] {
  const totals = sums.map((tile) => tile.map(() => HALVES.map(() => body.vector(ints.of(0, 0, 0, 0)))));
  const pairs = packing.bits === 8 ? 1 : 4;
  body.count(inputs, int.add(inputs, 2 * packing.block), 4 * pairs, (at) => {
    for (const pair of range(pairs)) {
      const xs = sums[0]!.map((_, token) =>
        body.vector(vector.loadSplat(at, token * ROUNDED.bytes + 4 * pair)),
      );
      weights.forEach((pointer, tile) => {
        for (const half of HALVES) {
          const codes = body.vector(codePairs(packing, pointer, pair, half));
          totals[tile]!.forEach((total, token) =>
            total[half]!.set(ints.add(total[half]!, shorts.dot(codes, xs[token]!))),
          );
        }
      });
    }
    for (const pointer of weights) advance(pointer, (TILE_ROWS * pairs * packing.bits) / 4);
  });
  return totals;
}

function addRoundedBlock(body: Body, packing: Packing, cursor: Cursor): void {
  const { weights, input, sums } = cursor;
  const { block, offsets } = packing;
  for (const part of range(ROUNDED.values / block)) {
    const totals = integerSums(body, packing, cursor, int.add(input, 2 * part * block));
    weights.forEach((pointer, tile) => {
      sums[tile]!.forEach((halves, token) => {
        const ofInput = (field: number): Code => vector.loadSplat(input, token * ROUNDED.bytes + field);
        halves.forEach((sum, half) => {
          const scales = floats.mul(vector.load(pointer, 16 * half), ofInput(ROUNDED.scale));
          sum.set(floats.add(sum, floats.mul(floats.fromInts(totals[tile]![token]![half]!), scales)));
          for (const sixteen of range(offsets ? block / 16 : 0)) {
            const offset = vector.load(pointer, 4 * TILE_ROWS + 16 * half);
            sum.set(floats.add(sum, floats.mul(offset, ofInput(ROUNDED.sums + 4 * (part + sixteen)))));
          }
        });
      });
      advance(pointer, tileBytes(block, packing) - TILE_ROWS * rowBytes(block, packing).values);
    });
  }
  advance(input, SIDE_BY_SIDE * ROUNDED.bytes);
}

const PRODUCT = ['tiles', 'tileBytes', 'items', 'x', 'xStride', 'tokens', 'out', 'outStride'] as const;

/**
 * An item is a tile from each quarter of the matrix: a core reads four streams half again as fast as one,
 * and decoding waits for memory. A token's sums are taken in the same order whatever tokens are beside it.
 */
export function product(packing: Packing | null): Kernel<(typeof PRODUCT)[number]> {
  return kernel(PRODUCT, (body, item, { tiles, tileBytes, items, x, xStride, tokens, out, outStride }) => {
    function multiply(firstQuarter: Operand, firstToken: Code, count: number): void {
      const indices = range(SIDE_BY_SIDE / count).map((i) =>
        body.int(int.add(int.mul(int.add(firstQuarter, i), items), item)),
      );
      const inGroup = packing ? int.rem(firstToken, SIDE_BY_SIDE) : 0;
      const cursor: Cursor = {
        weights: indices.map((index) => body.int(int.add(tiles, int.mul(index, tileBytes)))),
        input: body.int(
          int.add(x, int.mul(int.sub(firstToken, inGroup), xStride), int.mul(inGroup, ROUNDED.bytes)),
        ),
        sums: indices.map(() => range(count).map(() => HALVES.map(() => body.vector(floats.all(0))))),
      };
      const end = body.int(int.add(cursor.weights[0]!, tileBytes));
      body.repeat(() => {
        if (packing) addRoundedBlock(body, packing, cursor);
        else addFloatColumn(body, cursor, xStride);
        return int.below(cursor.weights[0]!, end);
      });
      indices.forEach((index, tile) =>
        cursor.sums[tile]!.forEach((halves, token) => {
          const to = int.add(
            out,
            int.mul(int.add(firstToken, token), outStride),
            int.mul(index, 4 * TILE_ROWS),
          );
          halves.forEach((sum, half) => body.do(vector.store(to, sum, 16 * half)));
        }),
      );
    }

    // The odd tokens go first, since their wider reads bring the tiles into the cache sooner.
    body.if(int.and(tokens, 1), () => multiply(0, int.sub(tokens, 1), 1));
    const inFours = body.int(int.and(tokens, -4));
    body.if(int.and(tokens, 2), () =>
      body.count(0, SIDE_BY_SIDE, 2, (quarter) => multiply(quarter, inFours, 2)),
    );
    body.if(inFours, () =>
      body.count(0, SIDE_BY_SIDE, 1, (quarter) =>
        body.count(0, inFours, 4, (token) => multiply(quarter, token, 4)),
      ),
    );
  });
}
