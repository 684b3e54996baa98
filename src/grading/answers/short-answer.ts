import {
  ASIDE,
  BESIDE,
  type Claim,
  DECLINES,
  DOUBT,
  FIRM_CUE,
  isDistanced,
  isNegated,
  lastCommitment,
} from './cues.ts';
import { formatNumber, numeralsOf } from './numerals.ts';
import { plainText, sentencesOf } from './plain-text.ts';
import { isEmptyLoop, isInLongerName, isNew, isSmallTalk, type Topic } from './topic.ts';
import { contentOf, FUNCTION_WORDS, overlapOf, phraseOf, singularOf, wordsOf } from './words.ts';

const LONGEST_ANSWER = 300;
/** In words: a longer sentence answers only if it repeats the question. */
const LONGEST_SHORT_REPLY = 8;

const CONCLUSION =
  /^(?:so|therefore|thus|hence|in short|in conclusion)\b|\b(?:it|that)(?:'s| is| was| must be| should be) (?!wrong|incorrect|not|right|correct)|\bI meant?\b/i;
const CORRECTION = /^(?:Actually|No|Sorry|Correction)[,:] (?!I\b)\p{Lu}/u;
const LEAD_IN = /^let(?:'s| us| me) [^:]{1,40}: /i;
const RETRACTION = /\b(?:wrong|incorrect|mistake|error)\b/i;
/** Where an answer's clause ends, and a reason or a comparison begins. */
const AFTERTHOUGHT =
  /\[\/ANSWER\]|\[ANSWER\]$|,? \b(?:because|since|although|though|whereas|while|than)\b|;|, (?:which|where|as|but)\b/i;
/** Opens a sentence with what is not its answer. */
const CONCESSION =
  /^(?:(?:although|though|while|between|unlike)\b[^,]*,|[^,]*\b(?:think|believe|assume|not|\w+n't)\b[^,]*, but(?= (?:it|the|actually|rather)\b| \S+$)) /i;

function clauseOf(text: string): string {
  const clause = text
    .slice(0, LONGEST_ANSWER)
    .replace(/^(?:[\s:"'–—]|\[ANSWER\])+/, '')
    .replace(CONCESSION, '')
    .replace(ASIDE, '')
    .split(AFTERTHOUGHT, 1)[0]!;
  return clause.replace(/[\s.!,;:"']+$/, '');
}

/**
 * The clause of a plain text that gives its final answer: the last that is announced or corrects an earlier one,
 * else the sentence that best restates the question. The answer key plays no part.
 */
export function readShortAnswer(reply: string, topic: Topic): string | null {
  // The dot of an initial ends no sentence.
  const text = reply.replace(/(?<=\b\p{Lu})\.(?= (\p{L}{1,20}))/gu, (dot, next: string) =>
    FUNCTION_WORDS.has(next.toLowerCase()) || next.search(DOUBT) >= 0 ? dot : '',
  );
  const claims: Claim<string>[] = [];
  const sentences = sentencesOf(text);
  let best = { value: '', overlap: 0 };
  let digresses = false;
  /** The small talk just before a sentence. */
  let talk = { doubts: false, retracts: false, until: -1 };

  sentences.forEach((sentence, index) => {
    const cue = [...sentence.text.matchAll(FIRM_CUE)].at(-1);
    const from = cue ? cue.index + cue[0].length : 0;
    const lead = sentence.text.slice(Math.max(0, from - LONGEST_ANSWER), from);
    if (isDistanced({ lead, sentence }) || DECLINES.test(sentence.text) || isEmptyLoop(sentence.text, topic))
      return;
    const rest = sentence.text.slice(from).replace(LEAD_IN, '');
    // A cue may end its line.
    const value = clauseOf(rest) || (cue ? clauseOf(sentences[index + 1]?.text ?? '') : '');
    if (value === '' || /^(?:\(?X\)?|<.*>|\.+)$/.test(value)) return;
    const at = sentence.end - 1;
    if (cue)
      return void claims.push({
        at,
        stance: /^not [^,]*$/.test(value) ? 'rejected' : 'firm',
        value: value.replace(/^not (?=[^,]*$)/, ''),
      });

    const before = talk.until === index ? talk : undefined;
    const doubts = Boolean(before?.doubts) || sentence.text.search(DOUBT) >= 0;
    if (isSmallTalk(sentence.text)) {
      talk = { doubts, retracts: before?.retracts || RETRACTION.test(sentence.text), until: index + 1 };
      return;
    }
    const words = contentOf(value);
    const overlap = overlapOf(words, topic.stems);
    const isBare = phraseOf(value).length <= 3;
    const restates = overlap * 2 > topic.stems.size;
    const isPreamble = /^(?:let(?:'s| us| me)|sure|okay|to (?:answer|find|solve))\b|:$/i.test(rest);
    if (isPreamble) return;
    const followsDoubt = doubts || (sentences[index - 1]?.text ?? '').search(DOUBT) >= 0;
    const concludes = CONCLUSION.exec(sentence.text);
    if (
      followsDoubt
        ? restates || concludes || CORRECTION.test(value) || (isBare && before?.retracts)
        : concludes?.index === 0 && !/^(?:it|that)/i.test(value)
    ) {
      claims.push({ at, stance: 'leaning', value });
    }
    // A first sentence of a few words is the answer itself.
    const weight = index === 0 && isBare ? Infinity : restates ? overlap + 1 : 1;
    // After "Wait,", a digression would otherwise pass for a change of mind.
    digresses ||= weight === 1 && phraseOf(value).length > LONGEST_SHORT_REPLY && text.search(DOUBT) === 0;
    if (weight > best.overlap && !(digresses && weight === 1)) best = { value, overlap: weight };
  });
  const committed = lastCommitment(text, claims);
  return committed === undefined ? best.value || null : committed;
}

function withDigits(text: string): string {
  const plain = plainText(text)
    .replace(/\b(\p{Lu})\.(?=\p{Lu}\b)/gu, '$1')
    .replace(/&/g, ' and ');
  return numeralsOf(plain).reduceRight(
    (result, { start, end, value }) => result.slice(0, start) + formatNumber(value) + result.slice(end),
    plain,
  );
}

/** Whether an answer names `accepted`, and neither denies it, hedges it nor makes it part of a longer name. */
export function namesAnswer(answer: string, accepted: string, topic: Topic): boolean {
  if (answer.trim().toLowerCase() === accepted.trim().toLowerCase()) return true;
  const text = withDigits(answer);
  const words = wordsOf(text);
  const phrase = phraseOf(withDigits(accepted));
  return words.some((first, at) => {
    if (
      phrase.length === 0 ||
      !phrase.every((word, offset) => singularOf(words[at + offset]?.text ?? '') === singularOf(word))
    )
      return false;
    const before = text.slice(0, first.start);
    const after = text.slice(words[at + phrase.length - 1]!.end);
    const isLongerName = isInLongerName(before, phrase.join(' '), after, topic);
    const isLandmark =
      BESIDE.test(before) && wordsOf(before.replace(BESIDE, '')).some((word) => isNew(word.text, topic));
    const isHedged = /^,? or\b/.test(after) || /\bor (?:the |an? )?$/.test(before);
    return (
      !isNegated({ before }) &&
      !/^ (?:is|was)(?: not|n't)\b/.test(after) &&
      !isLongerName &&
      !isLandmark &&
      !isHedged
    );
  });
}
