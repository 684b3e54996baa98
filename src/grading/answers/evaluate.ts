// Two expressions are equal when Compute Engine gives them the same value at a few fixed points. What it is asked is
// bounded beforehand, by rules that don't depend on the machine, since "9^{9^{9^9}}" would take all memory.

import type { ComputeEngine, Expression, MathJsonExpression } from '@cortex-js/compute-engine';
import { max, sum } from 'd3-array';
import { CONSTANTS, FUNCTIONS } from './formulas.ts';
import { setOf } from './words.ts';

const MOST_DIGITS = 300;
/** A safety net for what the bounds overlook. Within them, a comparison takes a small part of this time. */
const TIME_LIMIT_MS = 10_000;
/** Variables take the first value, then the next in turn. A negative point tells |x| from x. */
const POINTS = [
  { first: 1.37, step: 0.29 },
  { first: 2.71, step: -0.43 },
  { first: -1.19, step: 0.17 },
];
const MOST_VARIABLES = 6;
const LARGEST_VALUE = 3;

const GREEK = 'alpha beta gamma theta lambda mu sigma phi omega';
const COMMANDS = new Set([...FUNCTIONS, ...setOf(`frac binom times div pi infty overline ${GREEK}`)]);
const NAMED = new RegExp(String.raw`(?<![\\a-z])(?:${[...FUNCTIONS, ...CONSTANTS].join('|')})(?![a-z])`, 'g');
const GROUP = String.raw`\((?:[^()]|\([^()]*\))*\)`;
const SIGNS: Record<string, string> = {
  '×': '\\times ',
  '·': '\\times ',
  '*': '\\times ',
  '÷': '\\div ',
  θ: '\\theta ',
};

/** LaTeX for an expression that may be typed as on a calculator: "2*sqrt(3)", "x^10", "1 1/2". */
function latexOf(text: string): string {
  return text
    .replace(/(?<=\d),(?=\d{3}\b)/g, '')
    .replace(/(?<![\d.^])(\d+) (\d+)\/(\d+)/g, '($1+\\frac{$2}{$3})')
    .replace(/(?<=\d)e\+?(-?\d+)/g, '\\times10^{$1}')
    .replace(/[π∞]/g, (sign) => (sign === 'π' ? '\\pi ' : '\\infty '))
    .replace(NAMED, (name) => (name.startsWith('inf') ? '\\infty ' : `\\${name}`))
    .replace(/√/g, '\\sqrt ')
    .replace(/\\cbrt/g, '\\sqrt[3]')
    .replace(/\\factorial/g, '!')
    .replace(new RegExp(String.raw`(\\sqrt(?:\[3\])?|\^) ?(${GROUP}|-?\d+(?:\.\d+)?|-[a-z])`, 'g'), '$1{$2}')
    .replace(/[×·*÷θ]/g, (sign) => SIGNS[sign]!);
}

/** The parser itself works out powers of ten, and has commands that loop. */
function isSafeToParse(latex: string): boolean {
  const commands = Array.from(latex.matchAll(/\\([a-zA-Z]+|.)/g), (match) => match[1]!);
  return (
    commands.every((name) => COMMANDS.has(name)) && !/[\^eE]\W*\d{5}/.test(latex.replace(/[\s,{}]/g, ''))
  );
}

type Tree = number | string | { num: string } | [string, ...Tree[]];

const KNOWN: Record<string, string> = { e: 'ExponentialE', i: 'ImaginaryUnit', Pi: 'Pi' };
const SUMS = setOf('Add Subtract');
const PRODUCTS = setOf('Multiply InvisibleOperator Divide Rational Negate Delimiter Abs Sqrt');
const SMOOTH = setOf('Sin Cos Tan Cot Sec Csc Arcsin Arccos Arctan Ln Log Lb Lg');

/** A bound on the digits of an expression's value, before or after the point. Infinite for what is not understood. */
function digitsOf(tree: Tree): number {
  if (typeof tree === 'string')
    return /^(?:[a-zA-Z](?:_\w+)?|Pi)$/.test(tree) || COMMANDS.has(tree)
      ? Math.log10(LARGEST_VALUE + 1)
      : Infinity;
  if (!Array.isArray(tree)) {
    const text = typeof tree === 'number' ? String(tree) : tree.num;
    const [, whole = '', decimals = '', power = 0] = /^-?(\d*)\.?([\d()]*)(?:e[+-]?(\d+))?$/.exec(text) ?? [];
    return whole + decimals === ''
      ? Infinity
      : Math.log10(Math.max(2, Number(whole))) + decimals.length + Number(power);
  }
  const [operator, ...operands] = tree;
  const digits = operands.map(digitsOf);
  const [first = Infinity, second = Infinity] = digits;
  if (SUMS.has(operator)) return max(digits)! + Math.log10(digits.length);
  if (PRODUCTS.has(operator)) return sum(digits);
  if (SMOOTH.has(operator)) return sum(digits) + 1;
  if (operator === 'Power' || operator === 'Root') return first * 10 ** second;
  if (operator === 'Exp') return 10 ** first;
  if (operator === 'Factorial' || operator === 'Factorial2') return first * 10 ** first;
  return operator === 'Binomial' ? Math.min(10 ** first, first * 10 ** second) + second : Infinity;
}

function variablesOf(tree: Tree): string[] {
  if (typeof tree === 'string') return tree in KNOWN ? [] : [tree];
  return Array.isArray(tree) ? tree.slice(1).flatMap(variablesOf) : [];
}

/** Numbers take the variables' place before the engine sees them, so it learns nothing from one answer for the next. */
function withValues(tree: Tree, values: Map<string, number>): Tree {
  if (typeof tree === 'string') return KNOWN[tree] ?? values.get(tree)!;
  if (!Array.isArray(tree)) return tree;
  const [operator, ...rest] = tree;
  const operands = rest.map((operand) => withValues(operand, values));
  if (operator === 'Delimiter') return operands[0]!;
  return [operator === 'InvisibleOperator' ? 'Multiply' : operator, ...operands];
}

function pointsFor(trees: Tree[]): Map<string, number>[] {
  const names = [...new Set(trees.flatMap(variablesOf))].sort();
  if (names.length > MOST_VARIABLES) return [];
  return POINTS.slice(0, names.length === 0 ? 1 : undefined).map(
    ({ first, step }) => new Map(names.map((name, at) => [name, Number((first + at * step).toFixed(2))])),
  );
}

/** Whether each pair has equal values, leaving out a negative point at which a root or a logarithm is not real. */
function haveEqualValues(
  engine: ComputeEngine,
  pairs: [Tree, Tree][],
  digits: number,
  isRounded: boolean,
): boolean {
  engine.precision = 2 * digits + 40;
  const valueOf = (tree: Tree): Expression => engine.box(tree as MathJsonExpression).N();
  const equal = pairs.map(([a, b], index) => {
    const [first, second] = [valueOf(a), valueOf(b)];
    if (
      index === POINTS.length - 1 &&
      (first.im !== 0 || second.im !== 0 || !first.isFinite || !second.isFinite)
    )
      return true;
    const scale: Tree = isRounded ? ['Divide', 1e11, b] : ['Power', 10, digits + 20];
    return valueOf(['Abs', ['Multiply', ['Subtract', a, b], scale]]).re < 1;
  });
  return equal.length > 0 && equal.every(Boolean);
}

let sharedEngine: ComputeEngine | undefined;

/** Whether two expressions are equal or, `upToFactor`, the same but for a constant factor, as an equation's sides may be. */
export async function isSameExpression(a: string, b: string, upToFactor = false): Promise<boolean> {
  const sources = [latexOf(a), latexOf(b)];
  if (!sources.every(isSafeToParse)) return false;
  const { ComputeEngine, CancellationError } = await import('@cortex-js/compute-engine');
  const engine = (sharedEngine ??= new ComputeEngine());
  try {
    return engine.withTimeLimit(TIME_LIMIT_MS, () => {
      const [first, second] = sources.map((source) => engine.parse(source, { form: 'raw' }).json) as [
        Tree,
        Tree,
      ];
      const written = JSON.stringify(first);
      if (written === JSON.stringify(second)) return !written.includes('"Error"');
      const digits = Math.ceil(Math.max(digitsOf(first), digitsOf(second)));
      if (!(digits <= MOST_DIGITS)) return false;
      const values = pointsFor([first, second]).map((point): [Tree, Tree] => [
        withValues(first, point),
        withValues(second, point),
      ]);
      const ratios = values.map((pair): Tree => ['Divide', ...pair]);
      if (upToFactor && (ratios.length < 2 || engine.box(ratios[0] as MathJsonExpression).N().re === 0))
        return false;
      const pairs = upToFactor ? ratios.map((ratio): [Tree, Tree] => [ratio, ratios[0]!]) : values;
      // A fraction that was read as a number has 12 digits.
      const isRounded = sources.some((source) =>
        /^-?(?=[\d.]{12})\d*\.\d+(?:\\times10\^\{-?\d+\})?$/.test(source),
      );
      return haveEqualValues(engine, pairs, digits, isRounded);
    });
  } catch (error) {
    if (error instanceof CancellationError) return false;
    throw error;
  }
}
