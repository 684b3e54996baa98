import { type Message, option } from '../../core/message.ts';
import { choiceLetter } from '../../core/question.ts';
import { quoted } from '../../core/values.ts';
import { ANSWER_FORMS, type AnswerForm, BadRow, UnsettledDataset } from './dataset.ts';
import type { Option } from './options.ts';

/** A row's options, and what its answer cell says. */
export interface Keyed {
  place: string;
  options: Option[];
  key: string;
}

const loose = (text: string): string => text.toLowerCase().replace(/\s+/g, ' ').replace(/\.$/, '');

function byLetter({ options, key }: Keyed): number {
  const own = options.findIndex((option) => option.label === key);
  if (own >= 0) return own;
  const [, label = key, rest = ''] =
    /^(?:(?:option|choice|answer)[ _:]{0,2})?[([]?([a-z]|\d{1,2})(?:[)\].:]{1,2}|$| -)(.*)$/is.exec(
      key.normalize('NFKC'),
    ) ?? [];
  const isNamed = /^(?:option|choice)[ _]?\d+$/i.test(key);
  const index = options.findIndex((option) =>
    option.label === undefined && isNamed
      ? option.position + 1 === Number(label)
      : loose(option.label ?? choiceLetter(option.position)) === loose(label),
  );
  return rest.trim() === '' || loose(rest.trim()) === loose(options[index]?.text ?? '') ? index : -1;
}

function byText({ options, key }: Keyed): number {
  const exact = options.findIndex(({ text }) => text === key);
  if (exact >= 0) return exact;
  return options.findIndex(({ text }) => loose(text) === loose(key) || Number(text) === Number(key));
}

const byNumber =
  (base: number) =>
  ({ options, key }: Keyed): number => {
    const number = /^\(?(\d+)(?:\.0+|[.)])?$/.exec(key.normalize('NFKC'))?.[1];
    return options.findIndex(({ position }) => position + base === Number(number));
  };

const READERS: Record<AnswerForm, (row: Keyed) => number> = {
  letter: byLetter,
  text: byText,
  '0-based': byNumber(0),
  '1-based': byNumber(1),
};

/** The forms in which the rows' answers may be written, with the number of rows that each explains. */
function supportIn(rows: Keyed[]): Map<AnswerForm, number> {
  // A file that labels its options by number has said how it counts.
  const unlabelled = rows.filter((row) => byLetter(row) < 0);
  const count = (form: AnswerForm): number =>
    (form.endsWith('based') ? unlabelled : rows).filter((row) => READERS[form](row) >= 0).length;
  const support = new Map(ANSWER_FORMS.map((form) => [form, count(form)]));
  const [fromZero, fromOne] = [support.get('0-based')!, support.get('1-based')!];
  if (fromZero !== fromOne) support.delete(fromZero < fromOne ? '0-based' : '1-based');
  return support;
}

/** Whether a key is an option's letter or text. */
export const namesOption = (row: Keyed): boolean => byLetter(row) >= 0 || byText(row) >= 0;

/**
 * How the rows' keys count, where another column gives the same answers as letters or texts. `witnesses` follow
 * the rows, and `disputed` are the places where the two columns differ even so.
 */
export function witnessedForm(
  rows: Keyed[],
  witnesses: string[],
): { form: AnswerForm; disputed: string[] } | undefined {
  const stated = rows.map((row, at) =>
    [byLetter, byText].map((read) => read({ ...row, key: witnesses[at]! })),
  );
  const [best, next] = (['0-based', '1-based'] as const)
    .map((form) => {
      const agrees = (row: Keyed, at: number): boolean => {
        const index = READERS[form](row);
        const text = row.options[index]?.text;
        return index >= 0 && stated[at]!.some((other) => row.options[other]?.text === text);
      };
      return { form, disputed: rows.filter((row, at) => !agrees(row, at)).map(({ place }) => place) };
    })
    .sort((a, b) => a.disputed.length - b.disputed.length);
  return best!.disputed.length < Math.min(next!.disputed.length, rows.length / 4) ? best : undefined;
}

/**
 * Returns a function that gives the index of a row's right option. Where a cell can be read in several forms,
 * the form that explains more rows of the file wins, and a tie is the user's to settle.
 */
export function choiceKeyReader(
  name: string,
  rows: Keyed[],
  form: AnswerForm | undefined,
  note: (note: Message) => void,
): (row: Keyed) => number {
  const support = form ? new Map([[form, rows.length]]) : supportIn(rows);
  return (row) => {
    const fitting = [...support.keys()].filter((candidate) => READERS[candidate](row) >= 0);
    const most = Math.max(...fitting.map((candidate) => support.get(candidate)!));
    const best = fitting.filter((candidate) => support.get(candidate) === most);
    if (best.length === 0) {
      const how = form ? ` when read as ${form}` : '';
      throw new BadRow(`the answer ${quoted(row.key)} names none of its ${row.options.length} options${how}`);
    }
    const isCountOpen = best[0]!.endsWith('based') && support.has('0-based') && support.has('1-based');
    if (isCountOpen || new Set(best.map((candidate) => READERS[candidate](row))).size > 1) {
      const values: AnswerForm[] = isCountOpen ? ['0-based', '1-based'] : best;
      const doubt = isCountOpen ? 'could count from 0 or from 1' : `could be ${values.join(' or ')}`;
      const advice = values.map((value, at) =>
        at === 0 ? option('answer-as', value, 'Pass') : [' or ', option('answer-as', value)],
      );
      throw new UnsettledDataset(
        [
          `${name}, ${row.place}: the answer ${quoted(row.key)} ${doubt}, and the other rows don't settle it. `,
          advice,
          '.',
        ],
        { option: 'answerAs', values },
      );
    }
    if (!form && best[0]!.endsWith('based')) {
      note([
        `Numeric answers are read as ${best[0]}, which fits more rows than the other count. `,
        option('answer-as'),
        ' overrides this.',
      ]);
    }
    return READERS[best[0]!](row);
  };
}
