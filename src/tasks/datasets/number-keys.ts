import { type Message, option } from '../../core/message.ts';
import { formatNumber, parseNumber } from '../../grading/answers/numerals.ts';
import { quoted } from '../../core/values.ts';
import { type DecimalMark, UnsettledDataset } from './dataset.ts';

const LONGEST_NUMBER = 40;

function valueOf(key: string, mark: DecimalMark): number | undefined {
  // "$2$,$5$" is two formulas.
  if (key.length > LONGEST_NUMBER || /^0\d|\$\s*,\s*\$/.test(key)) return undefined;
  const swapped = mark === 'point' ? key : key.replace(/[.,]/g, (sign) => (sign === '.' ? ',' : '.'));
  const text = swapped.replace(/(?<=^-?\d{1,3}(?:[\s']\d{3})*)[\s'](?=\d{3}\b)/g, ',');
  const value = /^-?0,/.test(text) ? undefined : parseNumber(text);
  return value !== undefined && Math.abs(value) <= Number.MAX_SAFE_INTEGER ? value : undefined;
}

/** LaTeX, a power, a list of three or an ordered pair. */
const MATHS = /\\[a-z]|\^|^\$.*\$$|\d, ?-\d|\d,\d{1,2},\d|^[([]-?\d+, ?-?\d[)\]]$/i;
const ASKS_FOR_SEVERAL = /\b(?:all|both|roots|solutions|values|list|pair|coordinates|commas?)\b/i;

/** An open question, and what its answer cell says. */
interface Answered {
  question: string;
  key: string;
}

/** Among answers in maths, "2,5" is a list and "(3,4)" a pair. */
export const isMaths = (rows: Answered[]): boolean => rows.some(({ key }) => MATHS.test(key.slice(0, 200)));

function markOf(
  name: string,
  rows: Answered[],
  usesSemicolons: boolean,
  note: (note: Message) => void,
): DecimalMark {
  const maths = isMaths(rows);
  const mayBeList = ({ question, key }: Answered): boolean =>
    !usesSemicolons && valueOf(key, 'point') === undefined && (maths || ASKS_FOR_SEVERAL.test(question));
  const marked = rows.filter((row) => /[.,]/.test(row.key) && !mayBeList(row)).map(({ key }) => key);
  const only = (mark: DecimalMark, other: DecimalMark): string | undefined =>
    marked.find((key) => valueOf(key, mark) !== undefined && valueOf(key, other) === undefined);
  const [point, comma] = [only('point', 'comma'), only('comma', 'point')];
  if (point && comma) {
    throw new UnsettledDataset(
      [
        `${name}: the answer ${quoted(point)} has a decimal point and ${quoted(comma)} a decimal comma. `,
        [option('decimal', 'point', 'Pass'), ' or ', option('decimal', 'comma')],
        '; the others are then graded as text.',
      ],
      { option: 'decimal', values: ['point', 'comma'] },
    );
  }
  if (comma)
    note([
      `Answers such as ${quoted(comma)} are read with a decimal comma. `,
      option('decimal', 'point'),
      ' overrides this.',
    ]);
  const open = marked.find((key) => valueOf(key, 'point') !== valueOf(key, 'comma'));
  if (!point && !comma && open && usesSemicolons) {
    note([
      `The answer ${quoted(open)} is read as ${valueOf(open, 'point')}. If it means ${valueOf(open, 'comma')}, `,
      option('decimal', 'comma', 'pass'),
      '.',
    ]);
  }
  return comma ? 'comma' : 'point';
}

/** Returns a function that spells an answer as a plain number, or gives undefined for one that is no number. */
export function numberKeyReader(
  name: string,
  rows: Answered[],
  { decimal, usesSemicolons }: { decimal?: DecimalMark; usesSemicolons: boolean },
  note: (note: Message) => void,
): (key: string) => string | undefined {
  const mark = decimal ?? markOf(name, rows, usesSemicolons, note);
  return (key) => {
    const value = valueOf(key, mark);
    if (value === undefined) return undefined;
    return key.includes('/') ? key : formatNumber(value);
  };
}
