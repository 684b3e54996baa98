import { GGMLQuantizationType as Type } from '@huggingface/gguf';
import { FLOAT16_VALUES } from '../../io/float16.ts';
import { emptyPacked, type Packed, type Packing } from '../packing.ts';

/** One block of a file, and where its values go. */
interface Block {
  bytes: Uint8Array;
  half(at: number): number;
  /** Unsigned codes, one to a byte, in the order of the values. */
  codes: Uint8Array;
  /** Gives the `index`th group of the block the values scale × code + base. */
  group(index: number, scale: number, base?: number): void;
}

export interface BlockType {
  values: number;
  bytes: number;
  /** The code in the middle of the range, which a type without offsets reads as 0. */
  centre: number;
  packing: Packing;
  read(block: Block): void;
}

/** Byte j holds value j in its low half, and value j + `count` in its high half. */
function nibbles({ bytes, codes }: Block, from: number, count: number, to = 0): void {
  for (let j = 0; j < count; j++) {
    codes[to + j] = bytes[from + j]! & 15;
    codes[to + j + count] = bytes[from + j]! >> 4;
  }
}

/** Bit j of four bytes is the fifth bit of value j. */
function fifthBits({ bytes, codes }: Block, from: number): void {
  for (let j = 0; j < 32; j++) codes[j]! |= ((bytes[from + (j >> 3)]! >> (j & 7)) & 1) << 4;
}

/** Eight scales and eight minimums of 6 bits each, in 12 bytes, behind a factor for each kind. */
function superBlock(block: Block, nibblesAt: number): void {
  const { bytes } = block;
  const sixBits = (group: number, first: number, shift: number): number =>
    group < 4
      ? bytes[first + group]! & 63
      : ((bytes[8 + group]! >> shift) & 15) | ((bytes[first + group - 4]! >> 6) << 4);
  const [scale, minimum] = [block.half(0), block.half(2)];
  for (let group = 0; group < 8; group++)
    block.group(group, scale * sixBits(group, 4, 0), -minimum * sixBits(group, 8, 4));
  for (let quarter = 0; quarter < 4; quarter++) nibbles(block, nibblesAt + 32 * quarter, 32, 64 * quarter);
}

const packing = (bits: 4 | 8, offsets = false, block = 32): Packing => ({
  bits,
  block,
  ...(offsets && { offsets }),
});

/** Every value is kept as it is: 5- and 6-bit codes widen to 8. */
export const BLOCK_TYPES: Partial<Record<Type, BlockType>> = {
  [Type.Q8_0]: {
    values: 32,
    bytes: 34,
    centre: 128,
    packing: packing(8),
    read(block) {
      block.group(0, block.half(0));
      for (let j = 0; j < 32; j++) block.codes[j] = block.bytes[2 + j]! ^ 128;
    },
  },
  [Type.Q4_0]: {
    values: 32,
    bytes: 18,
    centre: 8,
    packing: packing(4),
    read(block) {
      block.group(0, block.half(0));
      nibbles(block, 2, 16);
    },
  },
  [Type.Q4_1]: {
    values: 32,
    bytes: 20,
    centre: 8,
    packing: packing(4, true),
    read(block) {
      block.group(0, block.half(0), block.half(2));
      nibbles(block, 4, 16);
    },
  },
  [Type.Q5_0]: {
    values: 32,
    bytes: 22,
    centre: 16,
    packing: packing(8),
    read(block) {
      block.group(0, block.half(0));
      nibbles(block, 6, 16);
      fifthBits(block, 2);
    },
  },
  [Type.Q5_1]: {
    values: 32,
    bytes: 24,
    centre: 16,
    packing: packing(8, true),
    read(block) {
      block.group(0, block.half(0), block.half(2));
      nibbles(block, 8, 16);
      fifthBits(block, 4);
    },
  },
  [Type.Q4_K]: {
    values: 256,
    bytes: 144,
    centre: 8,
    packing: packing(4, true),
    read: (block) => superBlock(block, 16),
  },
  [Type.Q5_K]: {
    values: 256,
    bytes: 176,
    centre: 16,
    packing: packing(8, true),
    read(block) {
      superBlock(block, 48);
      for (let j = 0; j < 256; j++) block.codes[j]! |= ((block.bytes[16 + (j & 31)]! >> (j >> 5)) & 1) << 4;
    },
  },
  [Type.Q6_K]: {
    values: 256,
    bytes: 210,
    centre: 32,
    packing: packing(8, false, 16),
    read(block) {
      const { bytes, codes } = block;
      const scale = block.half(208);
      for (let group = 0; group < 16; group++)
        block.group(group, scale * ((bytes[192 + group]! << 24) >> 24));
      nibbles(block, 0, 64);
      nibbles(block, 64, 64, 128);
      for (let j = 0; j < 256; j++) {
        codes[j]! |= ((bytes[128 + 32 * (j >> 7) + (j & 31)]! >> (2 * ((j >> 5) & 3))) & 3) << 4;
      }
    },
  },
};

/** Turns whole blocks of a file into the engine's packing. */
export function repack(type: BlockType, raw: Uint8Array): Packed {
  const { values, centre, packing } = type;
  const count = raw.length / type.bytes;
  const packed = emptyPacked(count * values, packing);
  const bytes = new Uint8Array(type.bytes);
  const codes = new Uint8Array(values);
  let firstGroup = 0;
  const block: Block = {
    bytes,
    codes,
    half: (at) => FLOAT16_VALUES[bytes[at]! | (bytes[at + 1]! << 8)]!,
    group(index, scale, base = 0) {
      packed.scales[firstGroup + index] = scale;
      if (packed.offsets) packed.offsets[firstGroup + index] = base + centre * scale;
    },
  };
  for (let index = 0, from = 0, to = 0; index < count; index++, firstGroup += values / packing.block) {
    for (let j = 0; j < bytes.length; j++) bytes[j] = raw[from++]!;
    type.read(block);
    if (packing.bits === 8) for (let j = 0; j < values; j++) packed.codes[to++] = codes[j]! + 128 - centre;
    else for (let j = 0; j < values; j += 2) packed.codes[to++] = codes[j]! | (codes[j + 1]! << 4);
  }
  return packed;
}
