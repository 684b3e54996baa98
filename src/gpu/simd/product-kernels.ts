/**
 * x · Wᵀ. Quantized weights meet activations that are rounded to 16 bits in blocks of 32, so that a block's
 * sum is an exact integer.
 */
import { range } from 'd3-array';
import type { Packing } from '../../models/packing.ts';
import { rowBytes } from '../weights/manifest.ts';
import type { Body, Target, Variable } from './body.ts';
import {
  CACHE_LINE,
  type Code,
  floats,
  int,
  ints,
  type Operand,
  prefetch,
  shorts,
  vector,
  wide,
} from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';
import { acrossLanes, largerSize, LEAST_SIZE, roundingFor } from './token-kernels.ts';

/** A tile's rows take two vectors. */
const HALVES = [0, 1];
/** A matrix is kept in tiles, whose rows are interleaved so that each of a vector's lanes is an output. */
export const tileRows = ({ lanes }: Target): number => HALVES.length * lanes;
/** The outputs of a product's item. */
export const ITEM_ROWS = 32;
/** Tiles times tokens in the inner loop, whose totals take half of the registers. */
const sideBySide = ({ vectorRegisters }: Target): number => vectorRegisters / 2 / HALVES.length;

/** For each block of columns a tile has its codes, two columns at a time, then scales, then any offsets. */
export function tileBytes(target: Target, columns: number, packing: Packing | null): number {
  const { values, scales } = rowBytes(columns, packing);
  return tileRows(target) * (values + scales * (packing?.offsets ? 2 : 1));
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
    const rows = tileRows(body.target);
    const block = packing?.block ?? 1;
    const codeBytes = rowBytes(block, packing).values;
    const unit = packing?.bits === 8 ? 2 : 4;
    const blocks = body.int(int.div(values.columns, block));
    const to = body.int(int.add(values.out, int.mul(tile, blocks, tileBytes(body.target, block, packing))));
    const perBlock = packing ? [values.scales, ...(packing.offsets ? [values.offsets] : [])] : [];
    body.count(0, blocks, 1, (index) => {
      body.count(0, rows, 1, (row) => {
        const stored = body.int(int.add(int.mul(int.add(int.mul(tile, rows), row), blocks), index));
        const from = body.int(int.add(values.codes, int.mul(stored, codeBytes)));
        const lane = body.int(int.add(to, int.mul(row, unit)));
        for (const at of range(codeBytes / unit).map((i) => i * unit)) {
          if (!packing) body.do(int.store(lane, int.load(from)));
          else if (packing.bits === 8)
            body.do(int.store16(lane, int.xor(int.load16(from, at), 0x8080), rows * at));
          else
            body.do(
              int.store(lane, evenThenOdd(body.int(int.xor(int.load(from, at), 0x88888888))), rows * at),
            );
        }
        perBlock.forEach((source, i) => {
          const value = int.load(int.add(source, int.mul(stored, 4)));
          body.do(int.store(int.add(to, int.mul(row, 4)), value, rows * (codeBytes + 4 * i)));
        });
      });
      to.set(int.add(to, tileBytes(body.target, block, packing)));
    });
  });
}

/** A rounded block: 32 integers, their scale, and the sum of each 16 floats. The blocks of tokens that go side by side alternate. */
export const ROUNDED = { values: 32, scale: 64, sums: 68, bytes: 80 };

/** An item is a token. */
export const round = kernel(['x', 'stride', 'columns', 'out'], (body, token, { x, stride, columns, out }) => {
  const from = body.int(int.add(x, int.mul(token, stride)));
  const group = sideBySide(body.target);
  const inGroup = body.int(int.rem(token, group));
  const earlier = int.add(int.mul(int.sub(token, inGroup), int.div(columns, ROUNDED.values)), inGroup);
  const to = body.int(int.add(out, int.mul(earlier, ROUNDED.bytes)));
  body.count(from, int.add(from, int.mul(columns, 4)), 4 * ROUNDED.values, (at) => {
    const values: Code[] = range(8).map((i) => body.vector(vector.load(at, 16 * i)));
    const rounding = roundingFor(body, values.reduce(largerSize, LEAST_SIZE));
    const rounded = values.map(rounding.round);
    for (const i of range(4))
      body.do(vector.store(to, shorts.narrow(rounded[2 * i]!, rounded[2 * i + 1]!), 16 * i));
    body.do(int.store(to, rounding.scale, ROUNDED.scale));
    for (const half of HALVES) {
      const sum = values.slice(4 * half, 4 * half + 4).reduce((a, b) => floats.add(a, b));
      body.do(int.store(to, ints.first(acrossLanes(body, floats.add, sum)), ROUNDED.sums + 4 * half));
    }
    to.set(int.add(to, group * ROUNDED.bytes));
  });
});

/** Where a product stands in each of its tiles and in its input. Sums are by tile, token and half of the tile. */
interface Cursor {
  weights: Variable[];
  input: Variable;
  /** Where weights are being asked for, in each tile's stream. */
  ahead: Variable[];
  aheadStep: Code;
  sums: Variable[][][];
}

const advance = (pointer: Variable, bytes: Operand): void => pointer.set(int.add(pointer, bytes));

function addFloatColumn(body: Body, { weights, input, sums }: Cursor, stride: Code): void {
  const { lanes } = body.target;
  const xs = sums[0]!.map((_, token) =>
    body.vector(vector.loadSplat(int.add(input, int.mul(stride, token)))),
  );
  weights.forEach((pointer, tile) => {
    for (const half of HALVES) {
      const column = body.vector(wide.load(pointer, 4 * lanes * half));
      sums[tile]!.forEach((sum, token) =>
        sum[half]!.set(floats.add(sum[half]!, floats.mul(column, xs[token]!))),
      );
    }
    advance(pointer, tileBytes(body.target, 1, null));
  });
  advance(input, 4);
}

/** Two columns of half a tile, as 16-bit integers. */
function codePairs({ lanes }: Target, { bits }: Packing, weights: Code, pair: number, half: number): Code {
  if (bits === 8) return wide.loadBytes(weights, 2 * lanes * (HALVES.length * pair + half));
  const fourPairs = wide.load(weights, 4 * lanes * (HALVES.length * (pair >> 2) + half));
  return shorts.shiftRight(shorts.shiftLeft(fourPairs, 12 - 4 * (pair % 4)), 12);
}

/** How far ahead of a product its weights are asked for. */
const PREFETCH_BYTES = 8192;

function integerSums(
  body: Body,
  packing: Packing,
  { weights, ahead, sums }: Cursor,
  inputs: Code,
): Code[][][] {
  const { target } = body;
  const totals = sums.map((tile) => tile.map(() => HALVES.map(() => body.vector(ints.all(0)))));
  const pairs = target.isNative ? packing.block / 2 : packing.bits === 8 ? 1 : 4;
  const pairBytes = (tileRows(target) * packing.bits) / 4;
  // A burst of prefetches would stall, so each pair of columns has its share of them.
  const lines = range(0, tileBytes(target, packing.block, packing), CACHE_LINE);
  const linesOf = (pair: number): number[] =>
    lines.filter((_, i) => Math.floor((i * pairs) / lines.length) === pair);
  body.count(inputs, int.add(inputs, 2 * packing.block), 4 * pairs, (at) => {
    for (const pair of range(pairs)) {
      const xs = sums[0]!.map((_, token) =>
        body.vector(vector.loadSplat(at, token * ROUNDED.bytes + 4 * pair)),
      );
      weights.forEach((pointer, tile) => {
        if (target.isNative) for (const line of linesOf(pair)) body.do(prefetch(ahead[tile]!, line));
        for (const half of HALVES) {
          const codes = body.vector(codePairs(target, packing, pointer, pair, half));
          totals[tile]!.forEach((total, token) =>
            total[half]!.set(ints.add(total[half]!, shorts.dot(codes, xs[token]!))),
          );
        }
      });
    }
    for (const pointer of weights) advance(pointer, pairs * pairBytes);
  });
  return totals;
}

function addRoundedBlock(body: Body, packing: Packing, cursor: Cursor): void {
  const { target } = body;
  const { weights, input, sums } = cursor;
  const { block, offsets } = packing;
  const scalesBytes = 4 * tileRows(target) * (offsets ? 2 : 1);
  for (const part of range(ROUNDED.values / block)) {
    const totals = integerSums(body, packing, cursor, int.add(input, 2 * part * block));
    weights.forEach((pointer, tile) => {
      sums[tile]!.forEach((halves, token) => {
        const ofInput = (field: number): Code => vector.loadSplat(input, token * ROUNDED.bytes + field);
        halves.forEach((sum, half) => {
          const ofTile = (field: number): Code =>
            wide.load(pointer, 4 * target.lanes * (HALVES.length * field + half));
          const scales = floats.mul(ofInput(ROUNDED.scale), ofTile(0));
          sum.set(floats.add(floats.mul(floats.fromInts(totals[tile]![token]![half]!), scales), sum));
          for (const sixteen of range(offsets ? block / 16 : 0))
            sum.set(floats.add(floats.mul(ofInput(ROUNDED.sums + 4 * (part + sixteen)), ofTile(1)), sum));
        });
      });
      advance(pointer, scalesBytes);
      if (target.isNative) advance(cursor.ahead[tile]!, cursor.aheadStep);
    });
  }
  advance(input, sideBySide(target) * ROUNDED.bytes);
}

const PRODUCT = ['tiles', 'tileStride', 'items', 'x', 'xStride', 'tokens', 'out', 'outStride'] as const;

/**
 * Where an item has several tiles, they lie far apart in the matrix: without prefetching, a core reads four streams half again
 * as fast as one, and decoding waits for memory. A token's sums are taken in the same order whatever tokens are beside it.
 */
export function product(packing: Packing | null): Kernel<(typeof PRODUCT)[number]> {
  return kernel(PRODUCT, (body, item, { tiles, tileStride, items, x, xStride, tokens, out, outStride }) => {
    const [rows, group] = [tileRows(body.target), sideBySide(body.target)];
    const streams = ITEM_ROWS / rows;
    // Each group of tokens has a turn at a tile, and asks for its part of the next, so that memory is busy throughout.
    const turns = body.int(int.div(int.add(tokens, group - 1), group));
    const distance = body.int(PREFETCH_BYTES);
    body.if(int.below(1, turns), () => distance.set(tileStride));

    function multiply(firstStream: Operand, tileCount: number, firstToken: Code, count: number): void {
      const indices = range(tileCount).map((i) =>
        body.int(int.add(int.mul(int.add(firstStream, i), items), item)),
      );
      const weights = indices.map((index) => body.int(int.add(tiles, int.mul(index, tileStride))));
      const turn = int.div(firstToken, group);
      const cursor: Cursor = {
        weights,
        ahead: weights.map((start) =>
          body.int(int.add(start, distance, int.div(int.mul(turn, tileStride), turns))),
        ),
        aheadStep: body.int(int.div(packing ? tileBytes(body.target, packing.block, packing) : 0, turns)),
        input: body.int(int.add(x, int.mul(firstToken, xStride))),
        sums: indices.map(() => range(count).map(() => HALVES.map(() => body.vector(floats.all(0))))),
      };
      const end = body.int(int.add(cursor.weights[0]!, tileStride));
      body.repeat(() => {
        if (packing) addRoundedBlock(body, packing, cursor);
        else addFloatColumn(body, cursor, xStride);
        return int.below(cursor.weights[0]!, end);
      });
      indices.forEach((index, tile) =>
        cursor.sums[tile]!.forEach((halves, token) => {
          const to = int.add(out, int.mul(int.add(firstToken, token), outStride), int.mul(index, 4 * rows));
          halves.forEach((sum, half) => body.do(wide.store(to, sum, 4 * body.target.lanes * half)));
        }),
      );
    }

    // The last, smaller group goes first, since its wider reads bring the tiles into the cache sooner.
    const inGroups = body.int(int.and(tokens, -group));
    for (const count of range(1, group)) {
      const tileCount = Math.min(streams, Math.floor(group / count));
      body.if(int.equal(int.sub(tokens, inGroups), count), () =>
        body.count(0, streams, tileCount, (stream) => multiply(stream, tileCount, inGroups, count)),
      );
    }
    body.if(inGroups, () =>
      body.count(0, streams, 1, (stream) =>
        body.count(0, inGroups, group, (token) => multiply(stream, 1, token, group)),
      ),
    );
  });
}
