import { ARGUMENTS, type Body, type VariableType } from '../body.ts';
import type { Code } from '../instructions.ts';

/** How many times a loop is taken to run. */
const TRIPS = 8;

/** The statements over which a variable keeps its value, and how often it is used in them. */
interface Life {
  variable: number;
  start: number;
  end: number;
  uses: number;
}

function livesOf({ statements, types }: Body): Life[] {
  const lives = types.map((_, variable) => ({
    variable,
    start: variable < ARGUMENTS ? -1 : Infinity,
    end: 0,
    uses: 0,
  }));
  const loops: { start: number; outsiders: Set<Life> }[] = [];
  statements.forEach((statement, at) => {
    function use(life: Life): void {
      life.start = Math.min(life.start, at);
      life.end = at;
      life.uses += TRIPS ** loops.length;
      loops.find(({ start }) => start > life.start)?.outsiders.add(life);
    }
    function read({ operation, operands, immediates }: Code): void {
      if (operation === 'variable') use(lives[immediates[0]!]!);
      operands.forEach(read);
    }
    if (statement.code) read(statement.code);
    if (statement.kind === 'set') use(lives[statement.variable]!);
    if (statement.kind === 'loop') loops.push({ start: at, outsiders: new Set() });
    // What a loop takes from before it is needed again on its next trip.
    if (statement.kind === 'while') for (const life of loops.pop()!.outsiders) life.end = at;
  });
  return lives;
}

/** Each variable's register; none for one that stays in memory. The most used for their length of life choose first. */
export function assignRegisters(
  body: Body,
  registers: Record<VariableType, number[]>,
): (number | undefined)[] {
  const takenAt = {
    int: new Int32Array(body.statements.length),
    vector: new Int32Array(body.statements.length),
  };
  const worth = ({ uses, start, end }: Life): number => uses / (end - start + 1);
  const assigned: (number | undefined)[] = [];
  const lives = livesOf(body).slice(ARGUMENTS);
  for (const { variable, start, end } of lives.sort((a, b) => worth(b) - worth(a))) {
    const type = body.types[variable]!;
    const span = takenAt[type].subarray(start, end + 1);
    const taken = span.reduce((all, bits) => all | bits);
    const register = registers[type].find((each) => !(taken & (1 << each)));
    if (register !== undefined) span.forEach((bits, at) => (span[at] = bits | (1 << register)));
    assigned[variable] = register;
  }
  return assigned;
}
