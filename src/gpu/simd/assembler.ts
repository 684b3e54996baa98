import { type Code, codeOf, int, type Operand, unsigned } from './instructions.ts';

const I32 = 0x7f;
const V128 = 0x7b;
const NO_RESULT = 0x40;
const END = 0x0b;
export const MAX_PAGES = 1 << 16;

/** As an operand, it is the variable's value. */
export type Variable = Code & { set(value: Operand): void };

/** Writes a WebAssembly function that takes one integer, a statement at a time. */
export class Body {
  private readonly types: number[] = [];
  private readonly code: number[] = [];
  readonly argument = this.variable(0);

  int(value: Operand): Variable {
    return this.declare(I32, value);
  }

  vector(value: Code): Variable {
    return this.declare(V128, value);
  }

  do(statement: Code): void {
    this.code.push(...statement);
  }

  if(condition: Code, then: () => void): void {
    this.do([...condition, 0x04, NO_RESULT]);
    then();
    this.do([END]);
  }

  /** Runs `body` once, and again for as long as the condition that it gives holds. */
  repeat(body: () => Operand): void {
    this.do([0x03, NO_RESULT]);
    this.do([...codeOf(body()), 0x0d, 0, END]);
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

  /** Calls one of the module's functions by its index. */
  call(index: Operand, argument: Operand): void {
    this.do([...codeOf(argument), ...codeOf(index), 0x11, 0, 0]);
  }

  bytes(): Code {
    return sized([...list(this.types.map((type) => [1, type])), ...this.code, END]);
  }

  private declare(type: number, value: Operand): Variable {
    const variable = this.variable(this.types.push(type));
    variable.set(value);
    return variable;
  }

  private variable(index: number): Variable {
    const set = (value: Operand): void => this.do([...codeOf(value), 0x21, ...unsigned(index)]);
    return Object.assign([0x20, ...unsigned(index)], { set });
  }
}

const sized = (bytes: Code): Code => [...unsigned(bytes.length), ...bytes];
const list = (items: Code[]): Code => [...unsigned(items.length), ...items.flat()];
const section = (id: number, ...items: Code[]): Code => [id, ...sized(list(items))];
const text = (name: string): Code => sized([...new TextEncoder().encode(name)]);

/** A module that imports `host.memory`, and exports each function under its name. */
export function assemble(
  functions: [name: string, write: (body: Body) => void][],
  sharesMemory: boolean,
): Uint8Array<ArrayBuffer> {
  const bodies = functions.map(([, write]) => {
    const body = new Body();
    write(body);
    return body.bytes();
  });
  const limits = [sharesMemory ? 3 : 1, 1, ...unsigned(MAX_PAGES)];
  const sections = {
    header: [0, ...new TextEncoder().encode('asm'), 1, 0, 0, 0],
    types: section(1, [0x60, 1, I32, 0]),
    imports: section(2, [...text('host'), ...text('memory'), 2, ...limits]),
    signatures: section(3, ...functions.map(() => [0])),
    table: section(4, [0x70, 0, ...unsigned(functions.length)]),
    exports: section(7, ...functions.map(([name], index) => [...text(name), 0, ...unsigned(index)])),
    tableEntries: section(9, [0, ...codeOf(0), END, ...list(functions.map((_, index) => unsigned(index)))]),
    code: section(10, ...bodies),
  };
  return Uint8Array.from(Object.values(sections).flat());
}
