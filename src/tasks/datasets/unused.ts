/** What the columns that go into no question may hold, so that the user is told before a run. */
import { type Message, option } from '../../core/message.ts';
import type { Question } from '../../core/question.ts';
import { quoted, someOf } from '../../core/values.ts';
import type { Table } from '../rows/table.ts';
import { structured } from './cells.ts';
import { addedWords, SAMPLE_ROWS } from './columns.ts';
import { columnsOf, type Preview } from './dataset.ts';
import { DOUBTFUL_PART_NAMES, inReadingOrder, keyOf, NAMES, PART_NAMES, suggestsPassage } from './names.ts';

const NO_QUESTION_PART =
  /answer|solution|explanation|rationale|reason|equation|formula|steps|cot$|url|source|licen[cs]e|type$|topic|subject|category|^meta/;

/** The unused columns that a model may need: running text that is no copy of the question, and no explanation. */
export function likelyQuestionParts(table: Table, unused: string[], parts: string[]): string[] {
  return unused.filter((column) => {
    const key = keyOf(column);
    if (NO_QUESTION_PART.test(key) || NAMES.answer.includes(key)) return false;
    const isNamed = suggestsPassage(column) || Object.values(PART_NAMES).flat().includes(key);
    const isText = table.rows
      .slice(0, SAMPLE_ROWS)
      .some(({ cells }) => typeof [cells[column]].flat()[0] === 'string');
    const least = isNamed ? 2 : DOUBTFUL_PART_NAMES.includes(key) ? 3 : isText ? 6 : Infinity;
    return addedWords(table, column, parts) >= least;
  });
}

/** An unused column of lists that hold their row's key, in varying places. */
export function optionsNotes({ rows }: Table, { chosen, unused = [] }: Preview): Message[] {
  const { answer, choices = [], wrong = [] } = chosen;
  if (answer === undefined || choices.length + wrong.length > 0) return [];
  const column = unused.find((candidate) => {
    const places = rows.slice(0, SAMPLE_ROWS).map(({ cells }) => {
      const items = structured(cells[candidate]);
      return Array.isArray(items) ? items.map(String).indexOf(String(cells[answer])) : -1;
    });
    return !places.includes(-1) && places.some((place) => place > 0);
  });
  if (column === undefined) return [];
  return [
    [
      `The lists in ${quoted(column)} hold the answers. If they are options, `,
      passColumns(`choices=${column}`),
      '.',
    ],
  ];
}

/** Equal questions with different keys are the surest sign that the model lacks a part of them. */
export function contradictionNotes(questions: Question[], { unused = [] }: Preview): Message[] {
  if (unused.length === 0) return [];
  const firsts = new Map<string, Question>();
  const differing: [Question, Question][] = [];
  for (const question of questions.filter(({ answer }) => answer !== null)) {
    const asked = [question.question, ...question.choices].join('\n');
    const first = firsts.get(asked);
    if (!first) firsts.set(asked, question);
    else if (first.answer !== question.answer) differing.push([first, question]);
  }
  // A benchmark may repeat a few questions by mistake.
  if (differing.length <= questions.length / 10) return [];
  const ids = differing[0]!.map(({ id }) => quoted(id)).join(' and ');
  return [
    [
      `Questions such as ${ids} are the same, and their answers differ. If the rest of the question is in ${someOf(unused.map(quoted))}, add it with `,
      option('columns', 'question=…'),
      '.',
    ],
  ];
}

const passColumns = (choice: string): Message =>
  option('columns', /^[\w=+.-]+$/.test(choice) ? choice : `'${choice.replaceAll("'", '')}'`, 'pass');

/** Warns of unused columns that look like part of the question, and lists the others where `listsAll`. */
export function unusedNotes({ chosen, unused = [], missed = [] }: Preview, listsAll: boolean): Message[] {
  const parts = columnsOf(chosen, 'question');
  const others = unused.filter((column) => !missed.includes(column));
  const advice = passColumns(`question=${inReadingOrder([...missed, ...parts]).join('+')}`);
  const notes: Message[] = [];
  if (missed.length > 0)
    notes.push([
      `The model is not given the text in ${missed.map(quoted).join(', ')}. If it is part of the question, `,
      advice,
      '.',
    ]);
  if (listsAll && others.length > 0)
    notes.push([`Columns not used: ${someOf(others.map(quoted), 100)}. `, { code: 'change-columns' }, '.']);
  return notes;
}
