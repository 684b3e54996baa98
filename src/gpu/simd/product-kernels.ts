/**
 * x · Wᵀ. A matrix is kept in tiles of eight rows, interleaved so that a product reads memory in one straight
 * run and a vector's lanes are four outputs. Quantized weights meet activations that are rounded to 16 bits
 * in blocks of 32, so that a block's sum is an exact integer.
 */
import type { Packing } from '../../models/packing.ts';
import { rowBytes } from '../weights/manifest.ts';
import type { Body, Variable } from './assembler.ts';
import { type Code, floats, int, ints, shorts, vector } from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';
import { acrossLanes, range, ROUNDER } from './math.ts';

export const TILE_ROWS = 8;
const HALVES = [0, 1];
/** Eight sums and their operands fill the registers. */
const TOKENS_AT_ONCE = [4, 2, 1];

/** A rounded block of activations: 32 integers, their scale, and the sum of each 16 floats. */
export const ROUNDED = { values: 32, scale: 64, sums: 68, bytes: 80 };

export function tileBytes(columns: number, packing: Packing | null): number {
  const { values, scales } = rowBytes(columns, packing);
  return TILE_ROWS * (values + scales * (packing?.offsets ? 2 : 1));
}

/** An item is a token. Integer maxima order magnitudes as floats do, and carry a NaN into the scale. */
export const round = kernel(['x', 'stride', 'columns', 'out'], (body, token, { x, stride, columns, out }) => {
  const from = body.int(int.add(x, int.mul(token, stride)));
  const to = body.int(int.add(out, int.mul(token, int.div(columns, ROUNDED.values), ROUNDED.bytes)));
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
    to.set(int.add(to, ROUNDED.bytes));
  });
});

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

/** Where a product stands in its tile, and in each token's input. Sums are by token, then by half of the tile. */
interface Cursor {
  weights: Variable;
  inputs: Variable[];
  sums: Variable[][];
}

function addFloatColumn(body: Body, { weights, inputs, sums }: Cursor): void {
  const column = HALVES.map((half) => body.vector(vector.load(weights, 16 * half)));
  inputs.forEach((input, token) => {
    const x = body.vector(vector.loadSplat(input));
    sums[token]!.forEach((sum, half) => sum.set(floats.add(sum, floats.mul(column[half]!, x))));
    input.set(int.add(input, 4));
  });
  weights.set(int.add(weights, 4 * TILE_ROWS));
}

/** Two columns of four rows, as 16-bit integers. */
function codePairs({ bits }: Packing, weights: Code, pair: number, half: number): Code {
  if (bits === 8) return vector.loadBytes(weights, 16 * pair + 8 * half);
  const codes = vector.load(weights, 32 * (pair >> 2) + 16 * half);
  return shorts.shiftRight(shorts.shiftLeft(codes, 12 - 4 * (pair % 4)), 12);
}

function addRoundedBlock(body: Body, packing: Packing, { weights, inputs, sums }: Cursor): void {
  const { block } = packing;
  const codeBytes = TILE_ROWS * rowBytes(block, packing).values;
  for (const part of range(ROUNDED.values / block)) {
    const totals = inputs.map(() => HALVES.map(() => body.vector(ints.of(0, 0, 0, 0))));
    for (const pair of range(block / 2)) {
      const codes = HALVES.map((half) => body.vector(codePairs(packing, weights, pair, half)));
      inputs.forEach((input, token) => {
        const x = body.vector(vector.loadSplat(input, 2 * part * block + 4 * pair));
        totals[token]!.forEach((total, half) => total.set(ints.add(total, shorts.dot(codes[half]!, x))));
      });
    }
    inputs.forEach((input, token) => {
      const scale = body.vector(vector.loadSplat(input, ROUNDED.scale));
      sums[token]!.forEach((sum, half) => {
        const scales = floats.mul(vector.load(weights, codeBytes + 16 * half), scale);
        sum.set(floats.add(sum, floats.mul(floats.fromInts(totals[token]![half]!), scales)));
        if (!packing.offsets) return;
        const offsets = vector.load(weights, codeBytes + 4 * TILE_ROWS + 16 * half);
        for (const sixteen of range(block / 16))
          sum.set(
            floats.add(
              sum,
              floats.mul(offsets, vector.loadSplat(input, ROUNDED.sums + 4 * (part + sixteen))),
            ),
          );
      });
    });
    weights.set(int.add(weights, tileBytes(block, packing)));
  }
  for (const input of inputs) input.set(int.add(input, ROUNDED.bytes));
}

const PRODUCT = ['tiles', 'tileBytes', 'x', 'xStride', 'tokens', 'out', 'outStride'] as const;

/** An item is a tile. A token's sums are taken in the same order whatever tokens are beside it. */
export function product(packing: Packing | null): Kernel<(typeof PRODUCT)[number]> {
  return kernel(PRODUCT, (body, tile, { tiles, tileBytes, x, xStride, tokens, out, outStride }) => {
    const start = body.int(int.add(tiles, int.mul(tile, tileBytes)));
    const end = body.int(int.add(start, tileBytes));
    const done = body.int(0);
    for (const count of TOKENS_AT_ONCE) {
      const enoughLeft = int.below(int.add(done, count - 1), tokens);
      body.if(enoughLeft, () =>
        body.repeat(() => {
          const cursor: Cursor = {
            weights: body.int(start),
            inputs: range(count).map((token) => body.int(int.add(x, int.mul(int.add(done, token), xStride)))),
            sums: range(count).map(() => HALVES.map(() => body.vector(floats.all(0)))),
          };
          body.repeat(() => {
            if (packing) addRoundedBlock(body, packing, cursor);
            else addFloatColumn(body, cursor);
            return int.below(cursor.weights, end);
          });
          cursor.sums.forEach((halves, token) => {
            const to = int.add(out, int.mul(int.add(done, token), outStride), int.mul(tile, 4 * TILE_ROWS));
            halves.forEach((sum, half) => body.do(vector.store(to, sum, 16 * half)));
          });
          done.set(int.add(done, count));
          return enoughLeft;
        }),
      );
    }
  });
}
