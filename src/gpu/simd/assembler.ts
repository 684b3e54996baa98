/** Writes kernels as a WebAssembly module. */
import { ARGUMENTS, Body, type Statement, WASM } from './body.ts';
import { type Code, codeOf, int, type Operation } from './instructions.ts';

const TYPES = { int: 0x7f, vector: 0x7b };
const NO_RESULT = 0x40;
const END = 0x0b;
export const MAX_PAGES = 1 << 16;

type Bytes = readonly number[];

function unsigned(value: number): Bytes {
  return value < 128 ? [value] : [(value & 127) | 128, ...unsigned(value >>> 7)];
}

function signed(value: number): Bytes {
  return value >= -64 && value < 64 ? [value & 127] : [(value & 127) | 128, ...signed(value >> 7)];
}

const simd = (opcode: number): Bytes => [0xfd, ...unsigned(opcode)];
const atomic = (opcode: number): Bytes => [0xfe, opcode, 2, 0];
const access =
  (opcode: Bytes) =>
  (code: Code): Bytes => [...opcode, 0, ...unsigned(code.immediates[0]!)];

/** What follows an operation's operands. */
const OPCODES: Record<Operation, Bytes | ((code: Code) => Bytes)> = {
  variable: ({ immediates }) => [0x20, ...unsigned(immediates[0]!)],
  drop: [0x1a],
  prefetch: (code) => [...access([0x28])(code), 0x1a],
  runKernel: ({ operands }) => [...bytesOf(operands[2]!), 0x11, 0, 0],
  'shared.load': atomic(0x10),
  'shared.add': atomic(0x1e),
  'shared.swapIfEqual': atomic(0x48),
  'shared.sleepWhile': [0x42, ...signed(-1), ...atomic(0x01)],
  'int.constant': ({ immediates }) => [0x41, ...signed(immediates[0]!)],
  'int.load': access([0x28]),
  'int.load16': access([0x2f]),
  'int.store': access([0x36]),
  'int.store16': access([0x3b]),
  'int.equal': [0x46],
  'int.below': [0x49],
  'int.add': [0x6a],
  'int.sub': [0x6b],
  'int.mul': [0x6c],
  'int.div': [0x6e],
  'int.rem': [0x70],
  'int.and': [0x71],
  'int.or': [0x72],
  'int.xor': [0x73],
  'int.shiftLeft': [0x74],
  'int.shiftRight': [0x76],
  'int.min': ({ operands }) => [...bytesOf(int.below(...operands)), 0x1b],
  'vector.constant': ({ immediates }) => [...simd(12), ...new Uint8Array(Int32Array.from(immediates).buffer)],
  'vector.load': access(simd(0)),
  'vector.loadSplat': access(simd(9)),
  'vector.store': access(simd(11)),
  'vector.and': simd(78),
  'vector.xor': simd(81),
  'vector.reorder': ({ operands, immediates }) => [
    ...bytesOf(operands[0]!),
    ...simd(13),
    ...immediates.flatMap((lane) => [0, 1, 2, 3].map((byte) => 4 * lane + byte)),
  ],
  'wide.load': access(simd(0)),
  'wide.loadBytes': access(simd(1)),
  'wide.loadShorts': access(simd(3)),
  'wide.store': access(simd(11)),
  'shorts.narrow': simd(133),
  'shorts.shiftLeft': simd(139),
  'shorts.shiftRight': simd(140),
  'shorts.dot': simd(186),
  'ints.splat': simd(17),
  'ints.first': [...simd(27), 0],
  'ints.shiftLeft': simd(171),
  'ints.shiftRight': simd(172),
  'ints.add': simd(174),
  'ints.sub': simd(177),
  'ints.max': simd(184),
  'floats.fromInts': simd(250),
  'floats.sqrt': simd(227),
  'floats.add': simd(228),
  'floats.sub': simd(229),
  'floats.mul': simd(230),
  'floats.div': simd(231),
  'floats.min': simd(234),
  'floats.max': simd(235),
};

function bytesOf(code: Code): Bytes {
  const opcode = OPCODES[code.operation];
  return [...code.operands.flatMap(bytesOf), ...(typeof opcode === 'function' ? opcode(code) : opcode)];
}

const CONTROL_FLOW = {
  do: [],
  if: [0x04, NO_RESULT],
  end: [END],
  loop: [0x03, NO_RESULT],
  while: [0x0d, 0, END],
};

function statementBytes(statement: Statement): Bytes {
  const last =
    statement.kind === 'set' ? [0x21, ...unsigned(statement.variable)] : CONTROL_FLOW[statement.kind];
  return [...(statement.code ? bytesOf(statement.code) : []), ...last];
}

const sized = (bytes: Bytes): Bytes => [...unsigned(bytes.length), ...bytes];
const list = (items: Bytes[]): Bytes => [...unsigned(items.length), ...items.flat()];
const section = (id: number, ...items: Bytes[]): Bytes => [id, ...sized(list(items))];
const text = (name: string): Bytes => sized([...new TextEncoder().encode(name)]);

function functionBytes(write: (body: Body) => void): Bytes {
  const body = new Body(WASM);
  write(body);
  const locals = body.types.slice(ARGUMENTS).map((type) => [1, TYPES[type]]);
  return sized([...list(locals), ...body.statements.flatMap(statementBytes), END]);
}

/**
 * A module that imports `host.memory`, and exports each function under its name. Where `kernels` is only their count,
 * it also imports `host.run`, which runs them.
 */
export function assemble(
  kernels: ((body: Body) => void)[] | number,
  exported: Record<string, (body: Body) => void>,
  sharesMemory: boolean,
): Uint8Array<ArrayBuffer> {
  const isImported = typeof kernels === 'number';
  const bodies = [...(isImported ? [] : kernels), ...Object.values(exported)].map(functionBytes);
  const table = isImported ? Array<number>(kernels).fill(0) : [...kernels.keys()];
  const firstExport = isImported ? 1 : kernels.length;
  const memory = [...text('host'), ...text('memory'), 2, sharesMemory ? 3 : 1, 1, ...unsigned(MAX_PAGES)];
  const sections = {
    header: [0, ...new TextEncoder().encode('asm'), 1, 0, 0, 0],
    types: section(1, [0x60, ARGUMENTS, ...Array<number>(ARGUMENTS).fill(TYPES.int), 0]),
    imports: section(2, memory, ...(isImported ? [[...text('host'), ...text('run'), 0, 0]] : [])),
    signatures: section(3, ...bodies.map(() => [0])),
    table: section(4, [0x70, 0, ...unsigned(table.length)]),
    exports: section(
      7,
      ...Object.keys(exported).map((name, i) => [...text(name), 0, ...unsigned(firstExport + i)]),
    ),
    tableEntries: section(9, [0, ...bytesOf(codeOf(0)), END, ...list(table.map(unsigned))]),
    code: section(10, ...bodies),
  };
  return Uint8Array.from(Object.values(sections).flat());
}
