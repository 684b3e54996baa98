import { type Code, codeOf, int, type Operand } from './instructions.ts';

/** What a function is compiled for. It decides how work is blocked, and never a result. */
export interface Target {
  name: string;
  /** The 32-bit values in a wide vector. */
  lanes: number;
  vectorRegisters: number;
  /** Whether statements run as written, with a true prefetch. V8 moves loads ahead, and spills what an unrolled loop loads. */
  isNative: boolean;
}

export const WASM: Target = { name: 'WebAssembly', lanes: 4, vectorRegisters: 16, isNative: false };

export type VariableType = 'int' | 'vector';

/** As an operand, it is the variable's value. */
export type Variable = Code & { set(value: Operand): void };

/** A block runs from its `if` or `loop` to the matching `end` or `while`. */
export type Statement =
  | { kind: 'do' | 'if' | 'while'; code: Code }
  | { kind: 'set'; code: Code; variable: number }
  | { kind: 'loop' | 'end'; code?: undefined };

/** Every function takes a first item, the end of its items, and a kernel's index. */
export const ARGUMENTS = 3;

/** Writes a function, a statement at a time. */
export class Body {
  readonly types = Array<VariableType>(ARGUMENTS).fill('int');
  readonly statements: Statement[] = [];
  readonly from = this.variable(0);
  readonly to = this.variable(1);
  readonly kernel = this.variable(2);

  constructor(readonly target: Target) {}

  int(value: Operand): Variable {
    return this.declare('int', value);
  }

  vector(value: Code): Variable {
    return this.declare('vector', value);
  }

  do(code: Code): void {
    this.statements.push({ kind: 'do', code });
  }

  if(condition: Code, then: () => void): void {
    this.statements.push({ kind: 'if', code: condition });
    then();
    this.statements.push({ kind: 'end' });
  }

  /** Runs `body` once, and again for as long as the condition that it gives holds. */
  repeat(body: () => Code): void {
    this.statements.push({ kind: 'loop' });
    this.statements.push({ kind: 'while', code: body() });
  }

  /** Counts from `from` to below `to`, which must be above `from`. */
  count(from: Operand, to: Operand, step: Operand, body: (counter: Code) => void): void {
    const [counter, limit] = [this.int(from), this.int(to)];
    this.repeat(() => {
      body(counter);
      counter.set(int.add(counter, step));
      return int.below(counter, limit);
    });
  }

  private declare(type: VariableType, value: Operand): Variable {
    const variable = this.variable(this.types.push(type) - 1);
    variable.set(value);
    return variable;
  }

  private variable(index: number): Variable {
    const set = (value: Operand): void =>
      void this.statements.push({ kind: 'set', variable: index, code: codeOf(value) });
    return { operation: 'variable', operands: [], immediates: [index], set };
  }
}
