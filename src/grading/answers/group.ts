// Which answers mean the same, for a vote. A vote must work where nobody knows the key, so none is read here.

import type { Question } from '../../core/question.ts';
import { formOf } from './keys.ts';
import type { Answer } from './read.ts';
import { isSameMaths } from './same-maths.ts';
import { namesAnswer } from './short-answer.ts';
import { isNew, type Topic, topicOf } from './topic.ts';
import { verdictOf } from './verdict.ts';
import { contentOf, overlapOf, phraseOf, stemOf } from './words.ts';

/** What an answer adds to the question, in its order. */
const newWordsOf = (text: string, topic: Topic): string =>
  phraseOf(text)
    .filter((word) => isNew(word, topic))
    .map(stemOf)
    .join(' ');

/** Whether a clause gives the answer of a shorter one, and at most repeats more of the question. */
function restates(longer: string, shorter: string, topic: Topic): boolean {
  const [more, fewer] = [newWordsOf(longer, topic), newWordsOf(shorter, topic)];
  // An echo of the question is part of every full answer, unless the question offers it: "Mars or Venus?"
  if (fewer === '') return (more === '' || topic.words.has('or')) && namesAnswer(longer, shorter, topic);
  const words = contentOf(shorter);
  return (
    namesAnswer(longer, shorter, topic) ||
    (more === fewer && overlapOf(words, contentOf(longer)) === words.size)
  );
}

/** Some benchmarks offer a text twice. A log without text has none to compare. */
const isSameOption = (a: number, b: number, choices: string[]): boolean =>
  Boolean(choices[a]) && choices[a] === choices[b];

async function isSameText(a: string, b: string, topic: Topic): Promise<boolean> {
  const forms = [formOf(a, topic), formOf(b, topic)];
  if (forms.includes('verdict')) return verdictOf(a) === verdictOf(b);
  if (forms.every((form) => form === 'text')) return restates(a, b, topic) || restates(b, a, topic);
  if ((await isSameMaths(a, b, topic)) || (await isSameMaths(b, a, topic))) return true;
  // "It was in 1969" names a number, and "2 + x" does not.
  const [clause, value] = forms[0] === 'text' ? [a, b] : [b, a];
  return forms.includes('text') && /\p{L}{2} /u.test(clause) && restates(clause, value, topic);
}

/**
 * For each answer, the index of the first that means the same, and null for no answer. An answer is compared with
 * the first of each group only, so "5" does not join "5 m" to "5 km".
 */
export async function groupAnswers(
  { question, choices }: Question,
  answers: readonly (Answer | null)[],
): Promise<(number | null)[]> {
  const topic = topicOf(question);
  const isSame = async (a: Answer, b: Answer): Promise<boolean> => {
    if (a === b) return true;
    if (typeof a === 'string' && typeof b === 'string') return isSameText(a, b, topic);
    return typeof a === 'number' && typeof b === 'number' && isSameOption(a, b, choices);
  };
  const firsts = new Map<number, Answer>();
  const join = async (answer: Answer, index: number): Promise<number> => {
    for (const [group, first] of firsts) if (await isSame(first, answer)) return group;
    firsts.set(index, answer);
    return index;
  };
  const groups: (number | null)[] = [];
  for (const [index, answer] of answers.entries())
    groups.push(answer === null ? null : await join(answer, index));
  return groups;
}
