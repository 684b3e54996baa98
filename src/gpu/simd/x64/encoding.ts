/** The bytes of x86-64 instructions. */

export const [RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI] = [0, 1, 2, 3, 4, 5, 6, 7];

export interface Address {
  base: number;
  index?: number;
  offset: number;
}

/** A register by its number, or memory. */
export type Place = number | Address;

export const word = (value: number): number[] => [0, 8, 16, 24].map((shift) => (value >> shift) & 255);
const bit = (register: number, which: number): number => (register >> which) & 1;

/** An offset always takes four bytes, which AVX-512 does not scale. */
function operandBytes(register: number, place: Place): number[] {
  const field = (register & 7) << 3;
  if (typeof place === 'number') return [0xc0 | field | (place & 7)];
  const { base, index = RSP, offset } = place;
  return [0x84 | field, ((index & 7) << 3) | (base & 7), ...word(offset)];
}

/** The bits R, X and B, which say what the operand bytes have no room for. */
function highBits(register: number, place: Place): number {
  const [x, b] =
    typeof place === 'number'
      ? [bit(place, 4), bit(place, 3)]
      : [bit(place.index ?? 0, 3), bit(place.base, 3)];
  return (bit(register, 3) << 2) | (x << 1) | b;
}

/** On 32 bits, or 64. Some opcodes take a number of their own in place of `register`. */
export function scalar(opcode: number[], register: number, place: Place, bits: 32 | 64 = 32): number[] {
  const prefix = 0x40 | (bits === 64 ? 8 : 0) | highBits(register, place);
  return [prefix, ...opcode, ...operandBytes(register, place)];
}

/** As the manuals write it: "66 0F38 52". */
export type VectorOpcode = `${'66 ' | ''}${'0F' | '0F38'} ${string}`;

export interface VectorOperands {
  bytes: number;
  register: number;
  /** The first source, or a shift's destination. */
  other?: number;
  place: Place;
}

/** In AVX-512's encoding, or else in AVX's. */
export function vectorInstruction(
  isAvx512: boolean,
  opcode: VectorOpcode,
  { bytes, register, other = 0, place }: VectorOperands,
): number[] {
  const map = opcode.includes('0F38') ? 2 : 1;
  const first = ((~highBits(register, place) & 7) << 5) | map;
  const second = ((~other & 15) << 3) | Number(opcode.startsWith('66'));
  const length = Math.log2(bytes / 16);
  const prefix = isAvx512
    ? [0x62, first | (bit(~register, 4) << 4), second | 4, (length << 5) | (bit(~other, 4) << 3)]
    : [0xc4, first, second | (length << 2)];
  return [...prefix, parseInt(opcode.slice(-2), 16), ...operandBytes(register, place)];
}
