/** A matrix is kept in tiles of eight rows, interleaved so that a vector's lanes are four outputs. */
import { range } from 'd3-array';
import type { Packing } from '../../models/packing.ts';
import { rowBytes } from '../weights/manifest.ts';
import { type Code, int } from './instructions.ts';
import { type Kernel, kernel } from './kernel.ts';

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
