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

const SIGN_CLEARED = 0x7fffffff;
const size = new Float32Array(1);
const sizeBits = new Int32Array(size.buffer);

/** The largest magnitude, which is not finite if any is. Magnitudes are in the order of their bits, which compare without a branch. */
function largestOf(bits: Int32Array, from: number, to: number): number {
  let largest = 0;
  for (let i = from; i < to; i++) {
    const excess = (bits[i]! & SIGN_CLEARED) - largest;
    largest = (largest + (excess & ~(excess >> 31))) | 0;
  }
  sizeBits[0] = largest;
  return size[0]!;
}

function isAmong(value: number, values: Float32Array, from: number, to: number): boolean {
  for (let i = from; i < to; i++) if (values[i] === value) return true;
  return false;
}

/** Rounds to nearest. A non-finite value gives a non-finite scale. The codes may be put into `room`. */
export function pack(values: Float32Array, { bits, block }: Packing, room?: Uint8Array): Packed {
  const codeBytes = (values.length * bits) / 8;
  const codes = room?.subarray(0, codeBytes) ?? new Uint8Array(codeBytes);
  const scales = new Float32Array(values.length / block);
  const valueBits = new Int32Array(values.buffer, values.byteOffset, values.length);
  for (let index = 0, from = 0; index < scales.length; index++, from += block) {
    const largest = largestOf(valueBits, from, from + block);
    // Of 16 codes none can be spared, so the value furthest from 0 takes −8 whatever its sign: the positive one in a tie.
    scales[index] =
      bits === 8 ? largest / 127 : largest / (isAmong(largest, values, from, from + block) ? -8 : 8);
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
