/** The WebAssembly instructions that the kernels use, as functions from operands to bytes. */

export type Code = readonly number[];
/** A number is an i32 constant. */
export type Operand = Code | number;

export function unsigned(value: number): Code {
  return value < 128 ? [value] : [(value & 127) | 128, ...unsigned(value >>> 7)];
}

function signed(value: number): Code {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) | 128, ...signed(value >> 7)];
}

export function codeOf(operand: Operand): Code {
  return typeof operand === 'number' ? [0x41, ...signed(operand | 0)] : operand;
}

function instruction(...opcode: number[]): (...operands: Operand[]) => Code {
  return (...operands) => [...operands.flatMap(codeOf), ...opcode];
}

/** Folds any number of operands from the left. */
function chain(...opcode: number[]): (first: Operand, ...rest: Operand[]) => Code {
  return (first, ...rest) => [...codeOf(first), ...rest.flatMap((next) => [...codeOf(next), ...opcode])];
}

function load(...opcode: number[]): (address: Operand, offset?: number) => Code {
  return (address, offset = 0) => instruction(...opcode, 0, ...unsigned(offset))(address);
}

function store(...opcode: number[]): (address: Operand, value: Operand, offset?: number) => Code {
  return (address, value, offset = 0) => instruction(...opcode, 0, ...unsigned(offset))(address, value);
}

const simd = (opcode: number): Code => [0xfd, ...unsigned(opcode)];
const atomic = (opcode: number): Code => [0xfe, opcode, 2, 0];

/** Unsigned, since addresses pass 2 GB. */
export const int = {
  load: load(0x28),
  load16: load(0x2f),
  store: store(0x36),
  store16: store(0x3b),
  isZero: instruction(0x45),
  equal: instruction(0x46),
  below: instruction(0x49),
  add: chain(0x6a),
  sub: chain(0x6b),
  mul: chain(0x6c),
  div: chain(0x6e),
  rem: chain(0x70),
  and: chain(0x71),
  or: chain(0x72),
  xor: chain(0x73),
  shiftLeft: chain(0x74),
  shiftRight: chain(0x76),
  min: (a: Operand, b: Operand): Code => instruction(0x1b)(a, b, instruction(0x49)(a, b)),
};

export const shared = {
  load: instruction(...atomic(0x10)),
  /** The atomic writes give the previous value. */
  add: instruction(...atomic(0x1e)),
  swapIfEqual: instruction(...atomic(0x48)),
  sleepWhile: (address: number, value: number): Code =>
    instruction(...atomic(0x01))(address, value, [0x42, ...signed(-1)]),
};

export const drop = instruction(0x1a);

function constant(lanes: Float32Array | Int32Array): Code {
  return [...simd(12), ...new Uint8Array(lanes.buffer)];
}

export const vector = {
  load: load(...simd(0)),
  /** Eight signed bytes, widened to 16 bits. */
  loadBytes: load(...simd(1)),
  /** Four bytes, in every lane. */
  loadSplat: load(...simd(9)),
  store: store(...simd(11)),
  /** Each bit from the first operand where the third has it set, else from the second. */
  select: instruction(...simd(82)),
  reorder: (value: Code, lanes: number[]): Code =>
    instruction(...simd(13), ...lanes.flatMap((lane) => [0, 1, 2, 3].map((byte) => 4 * lane + byte)))(
      value,
      value,
    ),
};

export const shorts = {
  narrow: instruction(...simd(133)),
  shiftLeft: instruction(...simd(139)),
  shiftRight: instruction(...simd(140)),
  /** Multiplies eight pairs, and adds neighbours into four 32-bit sums. */
  dot: instruction(...simd(186)),
};

export const ints = {
  of: (...lanes: [number, number, number, number]): Code => constant(Int32Array.from(lanes)),
  splat: instruction(...simd(17)),
  first: instruction(...simd(27), 0),
  below: instruction(...simd(57)),
  shiftLeft: instruction(...simd(171)),
  add: chain(...simd(174)),
  sub: chain(...simd(177)),
  max: chain(...simd(184)),
};

export const floats = {
  all: (value: number): Code => constant(new Float32Array(4).fill(value)),
  fromInts: instruction(...simd(250)),
  abs: instruction(...simd(224)),
  neg: instruction(...simd(225)),
  sqrt: instruction(...simd(227)),
  add: chain(...simd(228)),
  sub: chain(...simd(229)),
  mul: chain(...simd(230)),
  div: chain(...simd(231)),
  /** `min` and `max` keep a NaN in their first operand. */
  min: chain(...simd(234)),
  max: chain(...simd(235)),
};
