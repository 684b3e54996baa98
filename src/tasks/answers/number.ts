import { type Claim, lastCommitment } from './commitment.ts';
import { DECLINES, FIRM_CUE, isAnnounced, isConcluded, isDismissed, isDistanced, isNegated } from './cues.ts';
import { formatNumber, type Numeral, numeralsOf } from './numerals.ts';
import { inSetting, plainText, type Sentence, type Setting } from './reply.ts';

type Placed = Numeral & Setting;

const CHECKS =
  /\b(?:check(?:ing)?|verify(?:ing)?|verification|confirm(?:s|ing)?|which matches|as (?:expected|required))\b/i;
const CONCLUDES = /^(?:so|therefore|thus|hence|in total|in all|altogether|overall)\b/i;
const OPERATOR_AFTER =
  /^\)?%?(?: [a-z]{1,12}(?:\/[a-z]{1,12})?)? ?(?:[-+*/×÷x^] ?[(€£]?(?:[\d.]|$)|=|(?:plus|minus|times|divided by) \d)/i;
const OPERATOR_BEFORE = /^\)?%?(?: [a-z]{1,12})? ?[-+*/×÷x] ?[(€£]?$/i;
const RESULT_BEFORE = /(?:[=≈]|\bequals) ?[€£]?$/;
/** Starts the reason for a number, or an aside. */
const ASIDE = /\b(?:because|since|after|given that)\b|\((?!.*\))/i;

/** "Step 2:" and "3. " number the reasoning. */
function isLabel({ lead, after, inWords }: Placed): boolean {
  if (inWords) return false;
  return /\bstep $/i.test(lead) || (/^[ #]*$/.test(lead) && /^[.)] \S/.test(after) && lead !== ' ');
}

const isOperand = ({ before, after }: Placed): boolean =>
  OPERATOR_AFTER.test(after) || OPERATOR_BEFORE.test(before);

/** The number that a sentence arrives at: not one that it calculates with, and rather not one from the question. */
function resultOf(numerals: Placed[], given: Set<number>): Placed | undefined {
  const stated = numerals.filter(
    (numeral) => !isOperand(numeral) && !isNegated(numeral) && !isDismissed(numeral),
  );
  const inDigits = stated.filter(({ inWords }) => !inWords);
  const candidates = numerals.some(({ inWords }) => !inWords)
    ? inDigits
    : stated.filter(({ value, after }) => value !== 1 || /^[.!]?$/.test(after));
  const main = candidates.filter(
    ({ lead }, index) => index === 0 || !ASIDE.test(lead) || /, [^,]*$/.test(lead.slice(lead.search(ASIDE))),
  );
  return (
    main.findLast(({ value, before }) => !given.has(value) || RESULT_BEFORE.test(before)) ??
    main.find(({ before }) => /\b(?:is|are|be|has|have|gets?) $/.test(before)) ??
    main.at(-1)
  );
}

function bySentence(numerals: Placed[]): Map<Sentence, Placed[]> {
  const groups = new Map<Sentence, Placed[]>();
  for (const numeral of numerals) {
    if (!groups.has(numeral.sentence)) groups.set(numeral.sentence, []);
    groups.get(numeral.sentence)!.push(numeral);
  }
  return groups;
}

/** The number that a plain text finally gives. */
export function readNumber(text: string, question: string): string | null {
  const given = new Set(numeralsOf(plainText(question)).map(({ value }) => value));
  const all = inSetting(text, numeralsOf(text));
  const numerals = all.filter(
    (numeral, index) =>
      !isDistanced(numeral) &&
      (!isLabel(numeral) ||
        (isAnnounced(numeral) && numeral.value !== 1) ||
        (index === 0 && numeral.start === 0 && numeral.value !== 1)),
  );
  const claims: Claim<number>[] = [];
  let passing: number | undefined;
  let checking = false;

  for (const [sentence, group] of bySentence(numerals)) {
    const claim = (stance: Claim<number>['stance'], { start, value }: Placed): void =>
      void claims.push({ at: start, stance, value });
    let isFirm = false;
    group.forEach((numeral, index) => {
      if (isNegated(numeral) || isDismissed(numeral)) return claim('rejected', numeral);
      if (!isAnnounced(numeral) || isOperand(numeral)) return;
      isFirm = true;
      const isHedged =
        /^ or $/.test(group[index + 1]?.before ?? '') && group[index + 1]!.value !== numeral.value;
      claims.push({ at: numeral.start, stance: 'firm', value: isHedged ? null : numeral.value });
    });
    const result = resultOf(group, given);
    const lead = text.slice(Math.max(0, sentence.start - 40), sentence.start);
    checking = CHECKS.test(sentence.text) || (CHECKS.test(lead) && !CONCLUDES.test(sentence.text));
    if (isFirm || DECLINES.test(sentence.text)) continue;
    if (!result) {
      // A reply that breaks off in a calculation has not reached its answer.
      if (sentence.end === text.length && group.some(isOperand) && !checking) passing = undefined;
      continue;
    }
    const cue = sentence.text.search(FIRM_CUE);
    if (cue >= 0 && sentence.start + cue < result.start && !/^(?:####|\[ANSWER\])/.test(sentence.text))
      claim('firm', result);
    else if (checking && passing !== undefined) continue;
    else if (
      !checking &&
      (RESULT_BEFORE.test(result.before) ||
        isConcluded(result) ||
        CONCLUDES.test(sentence.text) ||
        !given.has(result.value))
    ) {
      if (!result.inWords || passing === undefined) claim('leaning', result);
    }
    if (!result.inWords || passing === undefined) passing = result.value;
  }
  const committed = lastCommitment(text, claims);
  const value = committed === undefined ? passing : committed;
  return value === null || value === undefined ? null : formatNumber(value);
}
