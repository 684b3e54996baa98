import { UserError } from '../../core/errors.ts';
import { quoted, someOf, type Table } from '../rows/table.ts';
import { type Columns, UnsettledDataset } from './dataset.ts';

/** A column's name without case, accents, spaces and punctuation. */
export function keyOf(name: string): string {
  return name
    .slice(0, 100)
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

type Role = keyof Columns;

/** The likeliest name comes first. */
const NAMES: Record<Role, string[]> = {
  question:
    'question questionstem questiontext questions stem prompt problem query sent1 q input instruction text item frage pregunta pergunta domanda vraag'.split(
      ' ',
    ),
  choices:
    'choices questionchoices options answerchoices answeroptions alternatives candidates endings possibleanswers'.split(
      ' ',
    ),
  answer:
    'answeridx answerindex answerkey answerletter correctoption correctchoice correctletter correctindex correctanswer rightanswer finalanswer answer answers correct cop gold goldanswer goldlabel groundtruth expectedanswer expected expectedoutput referenceanswer reference target key label ans solution output response antwort richtigeantwort losung reponse respuesta resposta risposta antwoord'.split(
      ' ',
    ),
  id: 'id questionid qid taskid uid'.split(' '),
  aliases: 'aliases alias answeraliases acceptedanswers alternativeanswers alsoaccept'.split(' '),
  solution: 'solution explanation rationale reasoning exp'.split(' '),
};
const ROLES = Object.keys(NAMES) as Role[];

const OPTION_NAME = /^(option|opt|op|choice|answer|ans|alternative|ending|antwort|opcion|)([a-z]|\d{1,2})$/;

/** The longest run of columns such as A, B, C or option_1, option_2, in that order wherever they stand. */
function optionColumns(names: string[]): string[] {
  const families = new Map<string, Map<number, string>>();
  for (const name of names) {
    const [, prefix, mark] = OPTION_NAME.exec(keyOf(name)) ?? [];
    if (mark === undefined) continue;
    const isNumber = /\d/.test(mark);
    const family = `${prefix} ${isNumber}`;
    if (!families.has(family)) families.set(family, new Map());
    families.get(family)!.set(isNumber ? Number(mark) : parseInt(mark, 36) - 9, name);
  }
  const runs = [...families.values()].map((members) => {
    const run: string[] = [];
    for (let at = members.has(0) ? 0 : 1; members.has(at); at++) run.push(members.get(at)!);
    return run;
  });
  return runs.reduce((longest, run) => (run.length > Math.max(1, longest.length) ? run : longest), []);
}

function detect(names: string[], taken: string[] = []): Partial<Columns> {
  const found: Partial<Columns> = {};
  const options = optionColumns(names.filter((name) => !taken.includes(name)));
  if (options.length > 0) found.choices = options;
  const used = new Set([...taken, ...options]);
  for (const role of ROLES) {
    if (found[role]) continue;
    const isShorthand = role === 'answer' && keyOf(found.question ?? '') === 'q';
    const name = (isShorthand ? [...NAMES.answer, 'a'] : NAMES[role])
      .map((key) => names.find((candidate) => keyOf(candidate) === key && !used.has(candidate)))
      .find(Boolean);
    if (name === undefined) continue;
    used.add(name);
    if (role === 'choices') found.choices = [name];
    else found[role] = name;
  }
  return found;
}

/** How many cells of a row name known columns. A header names the question, or what the user has asked for. */
export function headerScore(cells: string[], given: Partial<Columns> = {}): number {
  const asked = new Set(
    Object.values(given)
      .flat()
      .filter((name) => !/^(column )?\d*$/.test(name))
      .map(keyOf),
  );
  const matches = cells.filter((cell) => asked.has(keyOf(cell))).length;
  const known = cells.filter((cell) => NAMES.question.includes(keyOf(cell)));
  if (matches === 0 && (known.length === 0 || cells.some((cell) => /\S+ \S+ .*\?/.test(cell.slice(0, 200)))))
    return 0;
  return matches + Object.values(detect(cells.slice(0, 100))).flat().length;
}

/** Reads the value of `--columns`: "question=Item,choices=A+B+C,answer=Key". */
export function parseColumns(text: string): Partial<Columns> {
  const columns: Partial<Columns> = {};
  for (const part of text.split(/,(?=[^,=]*=)/)) {
    const [, key = '', value = ''] = /^([^=]*)=(.*)$/s.exec(part) ?? [];
    const role = ROLES.find((name) => name === keyOf(key).replace(/^options$/, 'choices'));
    if (!role) {
      throw new UserError(
        'bad-input',
        `--columns can't use ${quoted(part)}. Write it like question=Item,choices=A+B+C,answer=Key. The roles are ${ROLES.join(', ')}.`,
      );
    }
    if (role === 'choices')
      columns.choices = value
        .split(/[+,|]/)
        .map((name) => name.trim())
        .filter(Boolean);
    else columns[role] = value.trim();
  }
  return columns;
}

/** A file without a header: the question, any options, and the answer last. */
function byPosition({ columns: names, rows }: Table): Partial<Columns> {
  const characters = (column: string): number =>
    rows.reduce((sum, { cells }) => sum + String(cells[column] ?? '').length, 0);
  // Ids or topics in front would shift every option by one.
  const startsWithLabel = names.length > 2 && characters(names[0]!) < characters(names[1]!) / 2;
  if (names.length === 3 || startsWithLabel) return {};
  return {
    question: names[0],
    choices: names.slice(1, -1),
    ...(names.length > 1 && { answer: names.at(-1) }),
  };
}

export function askForColumns(name: string, table: Table, doubt: string): UnsettledDataset {
  const names = someOf(table.columns.map(quoted), 20);
  return new UnsettledDataset(
    `${name}: ${doubt}. Its columns are ${names}. Choose by name or number with --columns, as in --columns question=1,choices=2+3+4,answer=5.`,
    { option: 'columns' },
  );
}

/** The user's choice of columns, completed by detection. */
export function chooseColumns(name: string, table: Table, given: Partial<Columns> = {}): Partial<Columns> {
  const find = (wanted: string): string | undefined => {
    if (wanted === '') return undefined;
    const column =
      table.columns.find((candidate) => candidate === wanted) ??
      table.columns.find((candidate) => keyOf(candidate) === keyOf(wanted)) ??
      (/^\d+$/.test(wanted) ? table.columns[Number(wanted) - 1] : undefined);
    if (column === undefined) throw askForColumns(name, table, `there is no column ${quoted(wanted)}`);
    return column;
  };
  const chosen: Partial<Columns> = {};
  for (const role of ROLES) {
    if (role === 'choices') {
      if (given.choices) chosen.choices = given.choices.flatMap((wanted) => find(wanted) ?? []);
    } else if (given[role] !== undefined) chosen[role] = find(given[role]);
  }
  const taken = Object.values(chosen).flat();
  if (!table.named) return taken.length > 0 ? chosen : byPosition(table);

  const detected = detect(table.columns, taken);
  for (const role of ['question', 'answer'] as const) {
    const column = role in chosen ? undefined : detected[role];
    const twin = table.columns.find(
      (other) =>
        column &&
        other !== column &&
        [keyOf(column), `${keyOf(column)}2`].includes(keyOf(other)) &&
        !/[^(]2$/.test(other),
    );
    if (twin)
      throw askForColumns(name, table, `both ${quoted(column)} and ${quoted(twin)} could hold the ${role}`);
  }
  return { ...detected, ...chosen };
}
