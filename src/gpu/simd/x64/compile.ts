/**
 * Compiles kernels to x86-64 for the System V convention. Every float operation stays as it is written, so that results
 * have the bits of WebAssembly's.
 */
import { range } from 'd3-array';
import { Body, type Target } from '../body.ts';
import type { Code, Operation } from '../instructions.ts';
import {
  type Address,
  type Place,
  RAX,
  RBP,
  RBX,
  RCX,
  RDI,
  RDX,
  RSI,
  RSP,
  scalar,
  vectorInstruction,
  type VectorOpcode,
  word,
} from './encoding.ts';
import { assignRegisters } from './registers.ts';

export interface Processor extends Target {
  /** Whether one instruction adds a dot product to a total. */
  hasVnni: boolean;
}

const [MEMORY, CONSTANTS, FRAME] = [RDI, RSI, RSP];
const SAVED = [RBP, RBX, 12, 13, 14, 15];
const INT_REGISTERS = [RCX, RBX, ...range(8, 16)];
/** The first vector registers hold an expression's parts. */
const TEMPORARIES = 3;
/** A constant or a variable in memory takes a cache line. */
const SLOT_BYTES = 64;

const [LOAD, STORE, COMPARE] = [[0x8b], [0x89], [0x3b]];
const ARITHMETIC: Partial<Record<Operation, number[]>> = {
  'int.add': [0x03],
  'int.sub': [0x2b],
  'int.mul': [0x0f, 0xaf],
  'int.and': [0x23],
  'int.or': [0x0b],
  'int.xor': [0x33],
};

const VECTOR_LOAD = '0F 10';
const VECTOR_STORE = '0F 11';
const BROADCAST = '66 0F38 18';
const BINARY: Partial<Record<Operation, VectorOpcode>> = {
  'vector.and': '66 0F DB',
  'vector.xor': '66 0F EF',
  'shorts.narrow': '66 0F 6B',
  'shorts.dot': '66 0F F5',
  'ints.add': '66 0F FE',
  'ints.sub': '66 0F FA',
  'ints.max': '66 0F38 3D',
  'floats.add': '0F 58',
  'floats.mul': '0F 59',
  'floats.sub': '0F 5C',
  'floats.min': '0F 5D',
  'floats.div': '0F 5E',
  'floats.max': '0F 5F',
};
const UNARY: Partial<Record<Operation, VectorOpcode>> = {
  'floats.fromInts': '0F 5B',
  'floats.sqrt': '0F 51',
};
const SHIFTS: Partial<Record<Operation, [VectorOpcode, number]>> = {
  'shorts.shiftLeft': ['66 0F 71', 6],
  'shorts.shiftRight': ['66 0F 71', 4],
  'ints.shiftLeft': ['66 0F 72', 6],
  'ints.shiftRight': ['66 0F 72', 4],
};

const unsupported = ({ operation }: Code): Error => new TypeError(`${operation} has no machine code here.`);

/** Integers are computed in eax, and vectors in the temporaries. */
class Compiler {
  private readonly bytes: number[] = [];
  private readonly constants = new Map<string, number>();
  private readonly places: Place[];
  private readonly vectorBytes: number;
  private frameBytes = 0;

  constructor(
    private readonly body: Body,
    private readonly processor: Processor,
  ) {
    const registers = assignRegisters(body, {
      int: INT_REGISTERS,
      vector: range(TEMPORARIES, processor.vectorRegisters),
    });
    this.places = body.types.map(
      (type, index) => registers[index] ?? this.slot(type === 'int' ? 4 : SLOT_BYTES),
    );
    this.vectorBytes = 4 * processor.lanes;
  }

  compile(memory: bigint): Uint8Array {
    for (const register of SAVED) this.emit(scalar([0xff], 6, register));
    this.emit(scalar(LOAD, RBP, RSP, 64), scalar([0x81], 5, RSP, 64));
    const frameSize = this.blank();
    this.emit(scalar([0x81], 4, RSP, 64), word(-SLOT_BYTES));
    [RDI, RSI, RDX].forEach((register, i) => this.emit(scalar(STORE, register, this.places[i]!)));
    this.emit([0x48, 0xb8 + MEMORY, ...new Uint8Array(BigUint64Array.of(memory).buffer)]);
    this.emit([0x48, 0x8d, 0x05 | (CONSTANTS << 3)]);
    const toConstants = this.blank();

    this.statements();

    const clearUpperLanes = [0xc5, 0xf8, 0x77];
    this.emit(clearUpperLanes, scalar(LOAD, RSP, RBP, 64));
    for (const register of SAVED.toReversed()) this.emit(scalar([0x8f], 0, register));
    this.emit([0xc3]);
    while (this.bytes.length % SLOT_BYTES) this.emit([0]);
    this.fill(frameSize, this.frameBytes);
    this.fill(toConstants, this.bytes.length - toConstants);
    for (const words of this.constants.keys()) {
      const lanes = words.split(',').map(Number);
      this.emit(...range(SLOT_BYTES / 4).map((lane) => word(lanes[lane % lanes.length]!)));
    }
    return Uint8Array.from(this.bytes);
  }

  private statements(): void {
    const blocks: number[] = [];
    const jump = (condition: Code, opcode: number): number => {
      this.int(condition);
      this.emit(scalar([0x85], RAX, RAX), [0x0f, opcode]);
      return this.blank();
    };
    const [ifZero, unlessZero] = [0x84, 0x85];
    for (const statement of this.body.statements) {
      if (statement.kind === 'do') this.effect(statement.code);
      else if (statement.kind === 'set') this.assign(statement.variable, statement.code);
      else if (statement.kind === 'if') blocks.push(jump(statement.code, ifZero));
      else if (statement.kind === 'loop') blocks.push(this.bytes.length);
      else {
        const start = blocks.pop()!;
        if (statement.kind === 'while') {
          const end = jump(statement.code, unlessZero);
          this.fill(end, start - end);
        } else this.fill(start, this.bytes.length - start);
      }
    }
  }

  private assign(variable: number, code: Code): void {
    const place = this.places[variable]!;
    if (this.body.types[variable] === 'int') {
      this.int(code);
      return this.emit(scalar(STORE, RAX, place));
    }
    if (typeof place !== 'number') return this.vector(VECTOR_STORE, this.inRegister(code, 0), place);
    const [total, term] = code.operands as [Code, Code];
    const addsDot = code.operation === 'ints.add' && term.operation === 'shorts.dot';
    if (this.processor.hasVnni && addsDot && this.placeOf(total) === place)
      this.binary('66 0F38 52', term.operands, place, 0);
    else this.compute(code, place, 0);
  }

  private effect(code: Code): void {
    const value = code.operands[1]!;
    switch (code.operation) {
      case 'prefetch':
        return this.emit(scalar([0x0f, 0x18], 1, this.addressOf(code)));
      case 'vector.store':
      case 'wide.store': {
        const register = this.inRegister(value, 0);
        return this.vector(
          VECTOR_STORE,
          register,
          this.addressOf(code),
          code.operation === 'wide.store' ? undefined : 16,
        );
      }
      case 'int.store':
      case 'int.store16': {
        const stored = this.intOperand(value);
        const address = this.addressOf(code);
        return this.emit(
          scalar(LOAD, RDX, stored),
          code.operation === 'int.store' ? [] : [0x66],
          scalar(STORE, RDX, address),
        );
      }
      default:
        throw unsupported(code);
    }
  }

  /** Leaves the value in eax. */
  private int(code: Code): void {
    const { operation, operands } = code;
    const [left, right] = operands as [Code, Code];
    const known = this.placeOf(code);
    if (known !== undefined) return this.emit(scalar(LOAD, RAX, known));
    if (operation === 'int.load') return this.emit(scalar(LOAD, RAX, this.addressOf(code)));
    if (operation === 'int.load16') return this.emit(scalar([0x0f, 0xb7], RAX, this.addressOf(code)));
    if (operation === 'ints.first') return this.vector('66 0F 7E', this.inRegister(left, 0), RAX, 16);
    if (!operation.startsWith('int.')) throw unsupported(code);

    const other = this.intOperand(right);
    this.int(left);
    switch (operation) {
      case 'int.shiftLeft':
      case 'int.shiftRight':
        return this.emit(scalar([0xc1], operation === 'int.shiftLeft' ? 4 : 5, RAX), right.immediates);
      case 'int.div':
      case 'int.rem':
        this.emit(scalar(ARITHMETIC['int.xor']!, RDX, RDX), scalar([0xf7], 6, other));
        return this.emit(operation === 'int.rem' ? scalar(LOAD, RAX, RDX) : []);
      case 'int.min':
        return this.emit(scalar(COMPARE, RAX, other), scalar([0x0f, 0x47], RAX, other));
      case 'int.equal':
      case 'int.below':
        this.emit(
          scalar(COMPARE, RAX, other),
          scalar([0x0f, operation === 'int.equal' ? 0x94 : 0x92], 0, RAX),
        );
        return this.emit(scalar([0x0f, 0xb6], RAX, RAX));
      default:
        return this.emit(scalar(ARITHMETIC[operation]!, RAX, other));
    }
  }

  /** Where the value stays while others are computed. */
  private intOperand(code: Code): Place {
    const known = this.placeOf(code);
    if (known !== undefined) return known;
    const slot = this.slot(4);
    this.int(code);
    this.emit(scalar(STORE, RAX, slot));
    return slot;
  }

  /** Of a load or a store. It may lie in eax, and so is for the very next instruction. */
  private addressOf({ operands, immediates }: Code): Address {
    const place = this.placeOf(operands[0]!);
    if (typeof place !== 'number') this.int(operands[0]!);
    return { base: MEMORY, index: typeof place === 'number' ? place : RAX, offset: immediates[0]! };
  }

  /** Writes `register` last, so that the expression may read it. Temporaries from `free` on may be used. */
  private compute(code: Code, register: number, free: number): void {
    const { operation, operands, immediates } = code;
    const [first, second] = operands as [Code, Code];
    const [binary, unary, shift] = [BINARY[operation], UNARY[operation], SHIFTS[operation]];
    // Where a NaN leaves it open, x86 keeps its second operand.
    const isSwapped = operation === 'floats.min' || operation === 'floats.max';
    if (binary) return this.binary(binary, isSwapped ? [second, first] : operands, register, free);
    if (unary) return this.vector(unary, register, this.operand(first, free));
    if (shift) {
      this.vector(shift[0], shift[1], this.inRegister(first, free), undefined, register);
      return this.emit(second.immediates);
    }
    switch (operation) {
      case 'variable':
      case 'vector.constant':
      case 'wide.load':
        return this.vector(VECTOR_LOAD, register, this.operand(code, free));
      case 'vector.load':
        return this.vector(VECTOR_LOAD, register, this.addressOf(code), 16);
      case 'vector.loadSplat':
        return this.vector(BROADCAST, register, this.addressOf(code));
      case 'wide.loadBytes':
        return this.vector('66 0F38 20', register, this.addressOf(code));
      case 'wide.loadShorts':
        return this.vector('66 0F38 23', register, this.addressOf(code));
      case 'vector.reorder':
        this.vector('66 0F 70', register, this.operand(first, free));
        return this.emit([immediates.reduce((order, lane, at) => order | (lane << (2 * at)), 0)]);
      case 'ints.splat':
        this.int(first);
        this.vector('66 0F 6E', register, RAX, 16);
        return this.vector(BROADCAST, register, register);
      default:
        throw unsupported(code);
    }
  }

  private binary(opcode: VectorOpcode, operands: readonly Code[], register: number, free: number): void {
    const [left, right] = operands as [Code, Code];
    const after = (taken: Place): number => (taken === free ? free + 1 : free);
    // The side with more to compute goes first, while more temporaries are free.
    if (depthOf(right) > depthOf(left)) {
      const second = this.inRegister(right, free);
      return this.vector(opcode, register, second, undefined, this.inRegister(left, after(second)));
    }
    const first = this.inRegister(left, free);
    this.vector(opcode, register, this.operand(right, after(first)), undefined, first);
  }

  private operand(code: Code, free: number): Place {
    return code.operation === 'wide.load'
      ? this.addressOf(code)
      : (this.placeOf(code) ?? this.inRegister(code, free));
  }

  private inRegister(code: Code, free: number): number {
    const known = this.placeOf(code);
    if (typeof known === 'number') return known;
    if (free >= TEMPORARIES) throw new TypeError('An expression is too deep. Give a part of it a variable.');
    this.compute(code, free, free);
    return free;
  }

  /** Of a variable or a constant. */
  private placeOf({ operation, immediates }: Code): Place | undefined {
    if (operation === 'variable') return this.places[immediates[0]!];
    if (!operation.endsWith('.constant')) return undefined;
    const words = immediates.join();
    if (!this.constants.has(words)) this.constants.set(words, SLOT_BYTES * this.constants.size);
    return { base: CONSTANTS, offset: this.constants.get(words)! };
  }

  private slot(bytes: number): Address {
    const offset = Math.ceil(this.frameBytes / bytes) * bytes;
    this.frameBytes = offset + bytes;
    return { base: FRAME, offset };
  }

  private vector(
    opcode: VectorOpcode,
    register: number,
    place: Place,
    bytes = this.vectorBytes,
    other = 0,
  ): void {
    this.emit(vectorInstruction(this.vectorBytes === 64, opcode, { bytes, register, other, place }));
  }

  private emit(...instructions: (readonly number[])[]): void {
    for (const bytes of instructions) this.bytes.push(...bytes);
  }

  /** Leaves four bytes for `fill`, and gives their end, from which jumps count. */
  private blank(): number {
    return this.bytes.push(...word(0));
  }

  private fill(end: number, value: number): void {
    this.bytes.splice(end - 4, 4, ...word(value));
  }
}

function depthOf({ operation, operands }: Code): number {
  return operation.includes('load') ? 0 : Math.max(-1, ...operands.map(depthOf)) + 1;
}

/** A function whose addresses count from `memory`. It may lie anywhere that is aligned to a cache line. */
export function compile(write: (body: Body) => void, processor: Processor, memory: bigint): Uint8Array {
  const body = new Body(processor);
  write(body);
  return new Compiler(body, processor).compile(memory);
}
