import { isNew, type Topic } from './topic.ts';
import { setOf, wordsOf } from './words.ts';

/** Speaking to the user, or to oneself. */
const PERSONAL = setOf(
  'i me my you your we wait hmm oh ah oops sorry actually thanks hello hi question apologies',
);
const FILLER = setOf(
  'a an the is are was be been it its that thats this there theres here heres what whats where about for of to on in at with and but so now then again not do did dont didnt have had am m ve d ll re can could may might ' +
    'let lets think see understand get got know mean meant say saying said doing going try made make found missed forgot check look hold thank help provide give happy glad apologize apologise ' +
    'answer response mistake error confusion problem issue point moment minute second previous earlier first right correct wrong incorrect confused sure good great interesting bit just really simply',
);
const ABOUT_THE_QUESTION =
  /\byou(?:'re| are| were|'ve| have| seem to be| might be| may be)? (?:asking|asked|wondering|looking for|curious|interested in|want to know|trying to)\b|\b(?:the|your|this) question (?:asks|is asking|is about)\b/i;

/** Whether a sentence only speaks of the question or the conversation: "Wait, I think I see the answer now." */
export function isSmallTalk(sentence: string): boolean {
  if (ABOUT_THE_QUESTION.test(sentence)) return true;
  const words = wordsOf(sentence).map(({ text }) => text);
  // A pronoun alone is an answer: "I" is also iodine.
  return (
    words.some((word) => PERSONAL.has(word)) &&
    words.every((word) => PERSONAL.has(word) || FILLER.has(word)) &&
    !/^(?:i|me|my|you|your|we)$/.test(words.join())
  );
}

/** A sentence is a loop when it holds each of its words this often, on average. */
const LOOP_COPIES = 4;

/** Whether a sentence goes round and adds nothing to the question, as under strong steering: "The capital of the capital of…" */
export function isEmptyLoop(sentence: string, topic: Topic): boolean {
  // The token limit may have cut the last word short.
  const words = wordsOf(sentence).slice(0, -1);
  const distinct = new Set(words.map(({ text }) => text));
  return (
    distinct.size > 2 &&
    distinct.size * LOOP_COPIES <= words.length &&
    [...distinct].every((word) => FILLER.has(word) || !isNew(word, topic))
  );
}
