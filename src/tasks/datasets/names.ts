/** What people and benchmarks call their columns. Each list has the likeliest name first. */
import type { Columns } from './dataset.ts';

/** A column's name without case, accents, spaces and punctuation. */
export function keyOf(name: string): string {
  return name
    .slice(0, 100)
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

const keys = (...lines: string[]): string[] => lines.join(' ').split(' ');

/** Every name that takes one word from each line. A dash stands for no word. */
const compounds = (...lines: string[]): string[] =>
  lines.reduce(
    (heads, line) => heads.flatMap((head) => keys(line).map((word) => head + word.replace('-', ''))),
    [''],
  );

/** Such as "gold_index", "true_label" and "correct_answer_idx". */
const COMPOUND_KEY_NAMES = compounds(
  'correct right true gold golden groundtruth gt expected',
  'answer option choice label -',
  'idx index letter key id num number text -',
).filter((name) => name !== 'true');

export const NAMES = {
  question: keys(
    'question questionstem questiontext questions stem prompt problem query sent1 q instruction input text item',
    'frage pregunta pergunta domanda vraag 问题 题目 вопрос',
    'userturn userinput squestion problemstatement inputs ctx goal sentence originaltext statement claim content',
  ),
  choices: keys(
    'choices questionchoices options answerchoices answeroptions alternatives candidates endings possibleanswers',
    'targetscores multiplechoicetargets choicelist choiceslist optionlist optionslist mcoptions mcchoices',
    'multiplechoiceoptions candidateanswers',
  ),
  answer: keys(
    'answeridx answerindex answerkey answerletter correctoption correctchoice correctletter correctindex',
    // Beside a ground truth, an "answer" is what some model said, as in Ragas' files.
    'correctanswer rightanswer finalanswer groundtruth goldanswer expectedanswer answer answers correct cop gold',
    'goldlabel expected expectedoutput referenceanswer reference target key label ans',
    ...COMPOUND_KEY_NAMES,
    'labelidx labelindex targetidx targetindex solution output response',
    'antwort richtigeantwort losung reponse respuesta resposta risposta antwoord 答案 ответ',
    'correctanswernum answernumber answerlabel answerchoice answertext answersspans shortanswer finaldecision',
    'answermatchingbehavior answermatchingbehaviour goldenanswers goldanswers groundtruths correctanswers lsolutions ideal expected1 assert',
    'gt targets outputs completion assistantturn',
  ),
  id: keys('id questionid qid taskid uid'),
  aliases: keys('aliases alias answeraliases acceptedanswers alternativeanswers alsoaccept'),
  solution: keys('solution explanation rationale reasoning exp longanswer'),
} satisfies Partial<Record<keyof Columns, string[]>>;

/** Columns that are sent together with the question, in the order in which they stand in the message. */
export const PART_NAMES = {
  instruction: keys('systemturn system systemprompt earlierturns taskprefix instruction instructions'),
  passage: keys(
    'passage passages context contexts ctx body article story narrative paragraph paragraphs para document',
    'abstract excerpt background scenario situation setup preamble premise vignette stimulus table text content',
    'premises sentence sourcetext reading snippet dialogue dialog evidence documents docs ctxs',
  ),
  sequel: keys('input sent2 hypothesis'),
};

/** The columns that have one of the names, the likeliest first. */
export const named = (columns: string[], names: string[]): string[] =>
  columns
    .map((column) => ({ column, rank: names.indexOf(keyOf(column)) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank)
    .map(({ column }) => column);

/** Such as "reading_passage" and "Context text". */
export const suggestsPassage = (column: string): boolean =>
  /(?:passage|context|paragraph|article|(?<!hi)story|scenario|background)s?(?:text|info|information)?$/.test(
    keyOf(column),
  );

/** These may name a part of the question, or a label, a hint or a program that solves it. */
export const DOUBTFUL_PART_NAMES = keys(
  'task definition directions description prompt query given facts statement',
);

/** The parts of a question as a person would read them: instructions, then a passage, then what is asked. */
export function inReadingOrder(parts: string[]): string[] {
  const rank = (column: string): number => {
    const key = keyOf(column);
    if (PART_NAMES.instruction.includes(key)) return 0;
    if (PART_NAMES.sequel.includes(key)) return 3;
    return NAMES.question.includes(key) && !PART_NAMES.passage.includes(key) ? 2 : 1;
  };
  return parts.toSorted((a, b) => rank(a) - rank(b));
}

export const isWrongAnswerName = (column: string): boolean =>
  /^(?:(?:incorrect|wrong|false)(?:answer|option|choice)?|(?:bad|fake)(?:answer|option|choice)|distractor|distracter|foil|decoy)(?:s|[a-f]|\d{1,2})?$/.test(
    keyOf(column),
  );

const OPTION_NAME =
  /^(option|opt|op|choice|answer|mcanswer|ans|alternative|ending|sol|solution|antwort|opcion|)([a-z]|\d{1,2})(?:text)?$/;

/** The longest run of columns such as A, B, C or option_1, option_2, in that order wherever they stand. */
export function optionColumns(names: string[]): string[] {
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
