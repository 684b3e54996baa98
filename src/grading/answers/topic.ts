import { plainText, sentencesOf } from './plain-text.ts';
import { contentOf, FUNCTION_WORDS, overlapOf, setOf, stemOf, wordsOf } from './words.ts';

/** Words that frame an answer without being one. */
const FRAMING = contentOf(
  'answer option choice statement question word term name example following given provided information context case scenario ' +
    'best most main primary correct right true likely common important key specific general major ' +
    'describe explain call known refer consider think believe say mean use made composed consist due result cause responsible ' +
    'process phenomenon method way type kind form state factor reason thing one presence called among all many much',
);

export const isFraming = (word: string): boolean => FRAMING.has(stemOf(word));

/** What a question is about, which tells an answer from an echo or a digression. */
export interface Topic {
  text: string;
  words: Set<string>;
  /** The stems of the question's content words. */
  stems: Set<string>;
  /** The stems of the one sentence that asks, without framing words. */
  asked: Set<string>;
}

export function topicOf(question: string): Topic {
  const text = plainText(question);
  const sentences = sentencesOf(text).map((sentence) => sentence.text);
  const asking = sentences.findLast((sentence) => sentence.endsWith('?')) ?? sentences.at(-1) ?? '';
  const asked = new Set([...contentOf(asking)].filter((stem) => !FRAMING.has(stem)));
  return { text, words: new Set(wordsOf(text).map((word) => word.text)), stems: contentOf(text), asked };
}

/** Whether a word says something that the question did not. */
export const isNew = (word: string, topic: Topic): boolean =>
  !FUNCTION_WORDS.has(word) && !isFraming(word) && !topic.stems.has(stemOf(word));

/** The share of what was asked that a sentence repeats. */
export const coverageOf = (sentence: string, { asked }: Topic): number =>
  overlapOf(contentOf(sentence), asked) / Math.max(1, asked.size);

const NAME_PREFIX = /\b(?:new|north|south|east|west|non|anti|semi|sub|pre|post)[ -]$/i;
/** Prepositions, adverbs and irregular verbs, none of which goes on a name. */
const AFTER_A_NAME = setOf(
  'after before without inside outside over under above below near while whereas although though ' +
    'unlike like such rather not only alone again first until via up down out off both each still always often either once ' +
    'every all most more less together today wrote written built made won led took gave given found drew sang became came went held ' +
    'began grew flew ran brought sent set put taught spoke spoken seen shown lay stood kept',
);

/**
 * Whether a name is only part of a longer one, as carbon is of "carbon dioxide" and Virginia of "West Virginia".
 * The word after a subject may be its verb, which no list could hold, so endings decide.
 */
export function isInLongerName(before: string, name: string, after: string, topic: Topic): boolean {
  if (NAME_PREFIX.test(before) || /^(?:\+|-\p{L})/u.test(after)) return true;
  const [, next = '', rest = ''] = /^ (\p{L}+)(?!['\p{L}])(.*)/u.exec(after) ?? [];
  const word = next.toLowerCase();
  if (!word || /\d$/.test(name) || !isNew(word, topic) || AFTER_A_NAME.has(word) || /..(?:ly|ed)$/.test(word))
    return false;
  if (!/^ \S/.test(rest) || /^ (?:is|are|was|were|has|have|can)\b/.test(rest) || next !== word) return true;
  const isSubject = !/\b(?:is|are|was|were|be|in|of|by|to|from|with) (?:\w+ ){0,2}$/i.test(before);
  return !word.endsWith('ing') && !(isSubject && (word.endsWith('s') || name.endsWith('s')));
}

/** Words of speaking to the user, or to oneself. */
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
