/**
 * Block quantization in the layout of ONNX Runtime's MatMulNBits: value = scale × (code − 2^(bits−1)),
 * with one scale for each block of a row, and 4-bit codes two to a byte, the first in the low half.
 */
export interface Packing {
  bits: 4 | 8;
  block: number;
  /** Whether each block also adds an offset to its values. */
  offsets?: boolean;
}

export interface Packed {
  codes: Uint8Array;
  scales: Float32Array;
  offsets?: Float32Array;
}

export function bytesOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Uint8Array {
  return new Uint8Array(buffer, byteOffset, byteLength);
}

export function emptyPacked(values: number, { bits, block, offsets }: Packing): Packed {
  const perBlock = (): Float32Array => new Float32Array(values / block);
  return {
    codes: new Uint8Array((values * bits) / 8),
    scales: perBlock(),
    offsets: offsets ? perBlock() : undefined,
  };
}

/** The value furthest from 0, the positive one in a tie; NaN where any is not finite. */
function extremeOf(values: Float32Array, from: number, to: number): number {
  let extreme = 0;
  let size = 0;
  let spoiled = 0;
  for (let i = from; i < to; i++) {
    const value = values[i]!;
    spoiled += value * 0;
    if (Math.abs(value) >= size && (Math.abs(value) > size || value > 0)) size = Math.abs((extreme = value));
  }
  return extreme + spoiled;
}

/** Rounds to nearest. A non-finite value gives a non-finite scale. */
export function pack(values: Float32Array, { bits, block }: Packing): Packed {
  const { codes, scales } = emptyPacked(values.length, { bits, block });
  for (let index = 0, from = 0; index < scales.length; index++, from += block) {
    const extreme = extremeOf(values, from, from + block);
    // Of 16 codes none can be spared, so the extreme takes −8 whatever its sign.
    scales[index] = bits === 8 ? Math.abs(extreme) / 127 : extreme / -8;
    const inverse = scales[index] === 0 ? 0 : 1 / scales[index]!;
    if (bits === 8) {
      for (let i = from; i < from + block; i++) codes[i] = values[i]! * inverse + 128.5;
    } else {
      for (let i = from; i < from + block; i += 2) {
        const first = (values[i]! * inverse + 8.5) | 0;
        const second = (values[i + 1]! * inverse + 8.5) | 0;
        // 16 becomes 15, without a branch.
        codes[i >> 1] = (first - (first >> 4)) | ((second - (second >> 4)) << 4);
      }
    }
  }
  return { codes, scales };
}

export function unpack(
  { codes, scales, offsets }: Packed,
  { bits, block }: Packing,
): Float32Array<ArrayBuffer> {
  const values = new Float32Array(scales.length * block);
  for (let index = 0, from = 0; index < scales.length; index++, from += block) {
    const scale = scales[index]!;
    const offset = offsets?.[index] ?? 0;
    if (bits === 8) {
      for (let i = from; i < from + block; i++) values[i] = scale * (codes[i]! - 128) + offset;
    } else {
      for (let i = from; i < from + block; i += 2) {
        values[i] = scale * ((codes[i >> 1]! & 15) - 8) + offset;
        values[i + 1] = scale * ((codes[i >> 1]! >> 4) - 8) + offset;
      }
    }
  }
  return values;
}
