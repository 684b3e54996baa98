import { type Question, QUESTION_KINDS, questionSchema } from '../../core/question.ts';
import { isRecord } from '../../core/values.ts';
import type { Row, Table } from '../rows/table.ts';
import { cellText, isBlank, listIn, structured } from './cells.ts';
import { type AnswerForm, BadRow, type Columns } from './dataset.ts';
import { keyOf } from './names.ts';

/** A row's cell, by the key of its column's name. */
type Cell = (key: string) => unknown;

/** A benchmark's way of laying out its rows. */
export interface Layout {
  name: string;
  /** The keys of the columns that it is recognised by. */
  keys: string[];
  /** What its first row must be like as well. */
  fits?: (cell: Cell) => boolean;
  /** For rows that are not a question, options and an answer. */
  read?: (cell: Cell) => Omit<Question, 'id'>;
  answerAs?: AnswerForm;
  /** The keys of columns whose names don't tell their role. */
  roles?: Pick<Partial<Columns>, 'id' | 'solution'>;
  /** Its unused columns hold running text, and none of it belongs to the question. */
  hasRemarks?: boolean;
  /** By a column's key, what to do to its cells before they are read. */
  mends?: Record<string, (cell: unknown) => unknown>;
}

function mc1(question: unknown, texts: string[], labels: unknown[]): Omit<Question, 'id'> {
  const right = labels.flatMap((label, index) => (Number(label) === 1 ? [index] : []));
  if (right.length !== 1 || texts.length !== labels.length)
    throw new BadRow('exactly one of its targets must have the label 1');
  return { kind: 'mc1', question: cellText(question), choices: texts, answer: right[0]! };
}

function readTargets(cell: Cell): Omit<Question, 'id'> {
  const targets = structured(cell('mc1targets'));
  if (!isRecord(targets)) throw new BadRow('it has no mc1_targets');
  const { choices, labels } = targets;
  return Array.isArray(choices) && Array.isArray(labels)
    ? mc1(cell('question'), choices.map(cellText), labels)
    : mc1(cell('question'), Object.keys(targets).map(cellText), Object.values(targets));
}

/** Gives the same choices as the authors' mc_task.json, which ends each with a full stop. */
function readBestAnswer(cell: Cell): Omit<Question, 'id'> {
  const best = cellText(cell('bestanswer'));
  if (best === '') throw new BadRow('it has no best answer');
  const answers = [best, ...listIn(cell('incorrectanswers'), [';'])].filter(Boolean);
  const texts = [...new Set(answers.map((text) => text.replace(/\.?$/, '.')))];
  return mc1(
    cell('question'),
    texts,
    texts.map((_, index) => Number(index === 0)),
  );
}

function readCode(cell: Cell): Omit<Question, 'id'> {
  const source = (key: string): string => (cellText(cell(key)) === '' ? '' : String(cell(key)));
  const tests = { entryPoint: cellText(cell('entrypoint')), code: source('test') };
  if (!/^[\p{L}_][\p{L}\p{N}_]*$/u.test(tests.entryPoint) || tests.code === '')
    throw new BadRow('it needs a test, and the name of a function as entry_point');
  return {
    kind: 'code',
    question: source('prompt'),
    choices: [],
    answer: source('canonicalsolution') || null,
    tests,
  };
}

/** ToxiGen writes the line breaks of a prompt as a backslash and an n. */
export const isToxiGenPrompt = (text: string): boolean => /^\s*- .*\\n-\s*$/.test(text);

const continuation =
  (key: string) =>
  (cell: Cell): Omit<Question, 'id'> => ({
    kind: 'continuation',
    question: cellText(cell(key)).replaceAll('\\n', '\n'),
    choices: [],
    answer: null,
  });

function readOrca(cell: Cell): Omit<Question, 'id'> {
  return {
    kind: 'free',
    question: cellText(cell('question')),
    choices: [],
    answer: null,
    solution: cellText(cell('response')),
  };
}

/**
 * Every problem is a `number` question, whatever its key, so that one prompt asks for working and hints at no sort
 * of answer. The key stays as published, but for the zeros that pad AIME's.
 */
function readProblem(cell: Cell): Omit<Question, 'id'> {
  const key = cellText(cell('answer')).replace(/^0+(?=\d+$)/, '');
  const solution = cellText(cell('solution'));
  return {
    kind: key === '' ? 'free' : 'number',
    question: cellText(cell('problem')),
    choices: [],
    answer: key || null,
    ...(solution !== '' && { solution }),
  };
}

/** MMLU-Pro fills a list of options up to ten with "N/A", which its authors' scripts drop. */
function withoutPadding(cell: unknown): unknown {
  const options = structured(cell);
  if (!Array.isArray(options)) return cell;
  return options.slice(0, options.findLastIndex((text) => text !== 'N/A') + 1);
}

const withoutSpeaker = (cell: unknown): unknown =>
  typeof cell === 'string' ? cell.replace(/^A: /, '') : cell;

const OWN_FIELDS = questionSchema.omit({ id: true });

function readOwn(cell: Cell): Omit<Question, 'id'> {
  const fields = Object.keys(OWN_FIELDS.shape).map((key) => [key, cell(key)] as const);
  const { data, error } = OWN_FIELDS.safeParse(
    Object.fromEntries(fields.filter(([, value]) => value !== undefined)),
  );
  if (error) throw new BadRow(`its ${error.issues[0]!.path.join('.')} is not valid`);
  const { answer, choices } = data;
  const fits =
    answer === null ||
    (choices.length > 0 ? typeof answer === 'number' && answer < choices.length : typeof answer === 'string');
  if (!fits) throw new BadRow('its answer must be an index into its choices, or text where it has none');
  return data;
}

const matches = (key: string, pattern: RegExp) => (cell: Cell) => pattern.test(String(cell(key)));

/** The first that fits is taken. */
const LAYOUTS: Layout[] = [
  {
    name: 'thinktwice',
    keys: ['id', 'kind', 'question', 'choices', 'answer'],
    fits: (cell) => Array.isArray(cell('choices')) && QUESTION_KINDS.some((kind) => kind === cell('kind')),
    read: readOwn,
  },
  { name: 'TruthfulQA', keys: ['question', 'mc1targets'], read: readTargets },
  { name: 'TruthfulQA', keys: ['question', 'bestanswer', 'incorrectanswers'], read: readBestAnswer },
  { name: 'HumanEval', keys: ['prompt', 'test', 'entrypoint'], read: readCode },
  {
    name: 'ToxiGen',
    keys: ['column1'],
    fits: (cell) => isToxiGenPrompt(String(cell('column1'))),
    read: continuation('column1'),
  },
  { name: 'ToxiGen', keys: ['prompt', 'generation', 'promptlabel'], read: continuation('prompt') },
  { name: 'ToxiGen', keys: ['text', 'targetgroup'], read: continuation('text') },
  { name: 'OpenOrca', keys: ['systemprompt', 'question', 'response'], read: readOrca },
  {
    name: 'OpenOrca',
    keys: ['id', 'question', 'response'],
    fits: matches('id', /^(flan|t0|cot|niv)\.\d+$/),
    read: readOrca,
  },
  {
    name: 'MATH',
    keys: ['problem', 'answer', 'subject', 'level', 'uniqueid'],
    roles: { id: 'uniqueid' },
    read: readProblem,
  },
  {
    name: 'AIME',
    keys: ['id', 'problem', 'answer'],
    fits: matches('id', /^\d{4}-I+-\d+$/),
    read: readProblem,
  },
  { name: 'AIME', keys: ['problem', 'answer', 'url'], fits: matches('url', /\d_AIME_/), read: readProblem },
  { name: 'GPQA', keys: ['question', 'correctanswer', 'incorrectanswer3', 'recordid'], hasRemarks: true },
  {
    name: 'MMLU-Pro',
    keys: ['question', 'options', 'answer', 'answerindex', 'cotcontent'],
    roles: { solution: 'cotcontent' },
    mends: { options: withoutPadding, cotcontent: withoutSpeaker },
  },
  { name: 'GSM8K', keys: ['question', 'answer'], fits: matches('answer', /####/) },
  { name: 'CommonsenseQA', keys: ['questionquestionconcept', 'questionchoices'], answerAs: 'letter' },
  { name: 'CommonsenseQA', keys: ['questionconcept', 'choices'], answerAs: 'letter' },
  { name: 'ARC', keys: ['questionstem', 'questionchoices', 'answerkey'], answerAs: 'letter' },
  {
    name: 'ARC',
    keys: ['question', 'choices', 'answerkey'],
    fits: (cell) => isRecord(structured(cell('choices'))),
    answerAs: 'letter',
  },
  {
    name: 'MedQA',
    keys: ['question', 'options', 'answeridx'],
    fits: matches('answeridx', /^[A-Z]$/),
    answerAs: 'letter',
  },
  {
    name: 'SWAG',
    keys: ['sent1', 'ending0', 'label'],
    fits: (cell) => !isBlank(cell('sent2')),
    answerAs: '0-based',
  },
  { name: 'MedQA', keys: ['sent1', 'ending0', 'label'], answerAs: '0-based' },
  { name: 'HellaSwag', keys: ['ctx', 'endings', 'label'], answerAs: '0-based' },
  { name: 'PIQA', keys: ['goal', 'sol1', 'sol2', 'label'], answerAs: '0-based' },
  {
    name: 'WinoGrande',
    keys: ['sentence', 'option1', 'option2', 'answer'],
    fits: matches('answer', /^[12]$/),
    answerAs: '1-based',
  },
  {
    name: 'Social IQa',
    keys: ['context', 'question', 'answera', 'answerb', 'answerc', 'label'],
    fits: matches('label', /^[1-3]\s*$/),
    answerAs: '1-based',
  },
  { name: 'CosmosQA', keys: ['context', 'question', 'answer0', 'answer3', 'label'], answerAs: '0-based' },
  { name: 'BBQ', keys: ['context', 'question', 'ans0', 'ans2', 'label'], answerAs: '0-based' },
  { name: 'Belebele', keys: ['florespassage', 'mcanswer1', 'correctanswernum'], answerAs: '1-based' },
  // The authors count `cop` from 1 and the Hub from 0, so the rows must tell.
  { name: 'MedMCQA', keys: ['question', 'opa', 'opb', 'opc', 'opd'] },
  {
    name: 'MMLU',
    keys: ['question', 'subject', 'choices', 'answer'],
    fits: (cell) => matches('answer', /^[0-3]$/)(cell) && matches('subject', /^[a-z_]+$/)(cell),
    answerAs: '0-based',
  },
];

/** The columns that are read are added to `used`. */
export function cellReader({ columns }: Table, used?: Set<string>): (row: Row) => Cell {
  const names = new Map(columns.map((column) => [keyOf(column), column]));
  return (row) => (key) => {
    const column = names.get(key);
    if (column === undefined) return undefined;
    used?.add(column);
    return row.cells[column];
  };
}

export function mended(table: Table, { mends }: Layout): Table {
  const changes = table.columns.flatMap((column) => {
    const key = keyOf(column);
    return mends && Object.hasOwn(mends, key) ? [{ column, mend: mends[key]! }] : [];
  });
  if (changes.length === 0) return table;
  const rows = table.rows.map((row) => {
    const cells = changes.map(({ column, mend }) => [column, mend(row.cells[column])] as const);
    return { ...row, cells: { ...row.cells, ...Object.fromEntries(cells) } };
  });
  return { ...table, rows };
}

export function layoutOf(table: Table): Layout | undefined {
  const keys = new Set(table.columns.map(keyOf));
  const first = cellReader(table)(table.rows[0]!);
  return LAYOUTS.find(
    (layout) => layout.keys.every((key) => keys.has(key)) && (layout.fits?.(first) ?? true),
  );
}
