/** The expressions that kernels are written in. They are WebAssembly's, but for vectors that may be wider than its four lanes. */

export type IntOperation =
  | `int.${'add' | 'sub' | 'mul' | 'div' | 'rem' | 'and' | 'or' | 'xor' | 'shiftLeft' | 'shiftRight' | 'min'}`
  | `int.${'constant' | 'equal' | 'below' | 'load' | 'load16' | 'store' | 'store16'}`;
export type VectorOperation =
  | `vector.${'constant' | 'load' | 'loadSplat' | 'store' | 'and' | 'xor' | 'reorder'}`
  | `wide.${'load' | 'loadBytes' | 'loadShorts' | 'store'}`
  | `shorts.${'narrow' | 'shiftLeft' | 'shiftRight' | 'dot'}`
  | `ints.${'splat' | 'first' | 'shiftLeft' | 'shiftRight' | 'add' | 'sub' | 'max'}`
  | `floats.${'fromInts' | 'sqrt' | 'add' | 'sub' | 'mul' | 'div' | 'min' | 'max'}`;
type ThreadOperation = `shared.${'load' | 'add' | 'swapIfEqual' | 'sleepWhile'}` | 'runKernel' | 'drop';
export type Operation = IntOperation | VectorOperation | ThreadOperation | 'variable' | 'prefetch';

export interface Code {
  operation: Operation;
  operands: readonly Code[];
  /** A variable's index, an access's offset, a constant's words, or an order of lanes. */
  immediates: readonly number[];
}

/** A number is an integer constant. */
export type Operand = Code | number;

export function codeOf(operand: Operand): Code {
  if (typeof operand !== 'number') return operand;
  return { operation: 'int.constant', operands: [], immediates: [operand | 0] };
}

function instruction(operation: Operation, ...immediates: number[]): (...operands: Operand[]) => Code {
  return (...operands) => ({ operation, operands: operands.map(codeOf), immediates });
}

/** Folds any number of operands from the left. */
function chain(operation: Operation): (first: Operand, ...rest: Operand[]) => Code {
  return (first, ...rest) => rest.reduce<Code>((a, b) => instruction(operation)(a, b), codeOf(first));
}

function load(operation: Operation): (address: Operand, offset?: number) => Code {
  return (address, offset = 0) => instruction(operation, offset)(address);
}

function store(operation: Operation): (address: Operand, value: Operand, offset?: number) => Code {
  return (address, value, offset = 0) => instruction(operation, offset)(address, value);
}

const shift = (operation: Operation): ((value: Code, bits: number) => Code) => instruction(operation);

/** Unsigned, since addresses pass 2 GB. */
export const int = {
  load: load('int.load'),
  load16: load('int.load16'),
  store: store('int.store'),
  store16: store('int.store16'),
  isZero: (value: Operand): Code => instruction('int.equal')(value, 0),
  equal: instruction('int.equal'),
  below: instruction('int.below'),
  add: chain('int.add'),
  sub: chain('int.sub'),
  mul: chain('int.mul'),
  div: chain('int.div'),
  rem: chain('int.rem'),
  and: chain('int.and'),
  or: chain('int.or'),
  xor: chain('int.xor'),
  shiftLeft: shift('int.shiftLeft'),
  shiftRight: shift('int.shiftRight'),
  min: chain('int.min'),
};

/** Only the threads' own loops use these, and those are always WebAssembly. */
export const shared = {
  load: instruction('shared.load'),
  /** The atomic writes give the previous value. */
  add: instruction('shared.add'),
  swapIfEqual: instruction('shared.swapIfEqual'),
  sleepWhile: instruction('shared.sleepWhile'),
  /** Takes the first item, the end of the items, and the kernel's index. */
  runKernel: instruction('runKernel'),
};

export const drop = instruction('drop');

export const CACHE_LINE = 64;
/** Asks for a cache line early. WebAssembly can only load from it, so the address must be valid. */
export const prefetch = load('prefetch');

const constant = (lanes: Float32Array | Int32Array): Code =>
  instruction('vector.constant', ...new Int32Array(lanes.buffer))();

/** Four lanes in memory. A sum across lanes is taken over these, so that it has the same bits on every processor. */
export const vector = {
  load: load('vector.load'),
  /** Four bytes, in every lane. */
  loadSplat: load('vector.loadSplat'),
  store: store('vector.store'),
  /** Each bit from `a` where `mask` has it set, else from `b`. */
  select: (a: Code, b: Code, mask: Code): Code =>
    chain('vector.xor')(chain('vector.and')(chain('vector.xor')(a, b), mask), b),
  reorder: (value: Code, lanes: number[]): Code => instruction('vector.reorder', ...lanes)(value),
};

/** As many lanes in memory as the processor has. Each must be a result of its own. */
export const wide = {
  load: load('wide.load'),
  /** Two signed bytes a lane, each widened to 16 bits. */
  loadBytes: load('wide.loadBytes'),
  /** A signed 16-bit integer a lane. */
  loadShorts: load('wide.loadShorts'),
  store: store('wide.store'),
};

export const shorts = {
  narrow: instruction('shorts.narrow'),
  shiftLeft: shift('shorts.shiftLeft'),
  shiftRight: shift('shorts.shiftRight'),
  /** Multiplies each lane's two pairs, and adds them in 32 bits. */
  dot: instruction('shorts.dot'),
};

export const ints = {
  all: (value: number): Code => constant(new Int32Array(4).fill(value)),
  of: (...lanes: [number, number, number, number]): Code => constant(Int32Array.from(lanes)),
  splat: instruction('ints.splat'),
  first: instruction('ints.first'),
  /** Of lanes whose difference does not overflow. */
  below: (a: Code, b: Code): Code => shift('ints.shiftRight')(chain('ints.sub')(a, b), 31),
  shiftLeft: shift('ints.shiftLeft'),
  add: chain('ints.add'),
  sub: chain('ints.sub'),
  max: chain('ints.max'),
};

export const floats = {
  all: (value: number): Code => constant(new Float32Array(4).fill(value)),
  fromInts: instruction('floats.fromInts'),
  abs: (value: Code): Code => chain('vector.and')(value, ints.all(0x7fffffff)),
  neg: (value: Code): Code => chain('vector.xor')(value, ints.all(0x80000000)),
  sqrt: instruction('floats.sqrt'),
  add: chain('floats.add'),
  sub: chain('floats.sub'),
  mul: chain('floats.mul'),
  div: chain('floats.div'),
  /** `min` and `max` keep a NaN in their first operand. */
  min: chain('floats.min'),
  max: chain('floats.max'),
};
