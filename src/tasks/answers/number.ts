import { group as groupBy } from 'd3-array';
import { type Claim, lastCommitment } from './commitment.ts';
import { DECLINES, FIRM_CUE, isAnnounced, isConcluded, isDismissed, isDistanced, isNegated } from './cues.ts';
import { formatNumber, type Numeral, numeralsOf } from './numerals.ts';
import { inSetting, plainText, type Setting } from './reply.ts';

type Placed = Numeral & Setting;

const CHECKS =
  /(?<!\ba )\b(?:check(?:ing)?|verif(?:y|ying|ication)|confirm(?:s|ing)?|matches|as (?:expected|required|given))\b/gi;
const CONCLUDES = /^(?:so|therefore|thus|hence|in total|in all|altogether|overall)\b/i;
const OPERATOR_AFTER =
  /^\)?%?(?: [a-z]{1,12}(?:\/[a-z]{1,12})?)? ?(?:[-+*/×÷x] ?[(€£]?(?:[\d.]|$)|=|(?:plus|minus|times|divided by) \d)/i;
const OPERATOR_BEFORE = /^\)?%?(?: [a-z]{1,12})? ?(?:[-+*/×÷x]|plus|minus|times|divided by) ?[(€£]?$/i;
const RESULT_BEFORE = /(?:[=≈]|\bequals) ?[€£]?$/;
/** Before a number that only qualifies another: "7 out of 9", "$5 for 2". */
const QUALIFIES =
  /\b(?:out of|of (?:the|her|his|their|its)|per|every|in|over|for|from|after|across|among)(?: (?:the|all|her|his|their))? $/i;
/** An unfinished reason or bracket. */
const IN_ASIDE = /\b(?:because|since|given that)\b[^,]*$|\([^)]*$/i;

/** Leaves out the numbers of "Step 2" and of a list that counts "1.", "2.", "3.". */
function withoutLabels(numerals: Placed[]): Placed[] {
  let label = 0;
  return numerals.filter(({ lead, before, after, start, value }) => {
    if (/\bstep $/i.test(lead)) return false;
    const opensItem =
      (start === before.length ? /(?:^|\n)[ #(]*$/ : /\n[ #(]*$/).test(before) && /^[.)] \S/.test(after);
    if (!opensItem || (value !== 1 && value !== label + 1)) return true;
    label = value;
    return false;
  });
}

const isOperand = ({ before, after }: Placed): boolean =>
  OPERATOR_AFTER.test(after) || OPERATOR_BEFORE.test(before);
const isCalculated = ({ before }: Placed): boolean => RESULT_BEFORE.test(before);
const isRejected = (numeral: Placed): boolean => isNegated(numeral) || isDismissed(numeral);

/** The number that a sentence arrives at. Each preference applies only where it leaves a candidate. */
function resultOf(numerals: Placed[], given: Set<number>): Placed | undefined {
  const usesDigits = numerals.some(({ inWords }) => !inWords);
  // "One" is more often a pronoun than a count.
  const isCount = ({ inWords, value, lead }: Placed): boolean =>
    !inWords || (!usesDigits && (value !== 1 || /(?:^|\b(?:is|has|only) )$/.test(lead)));
  const preferences: ((numeral: Placed) => boolean)[] = [
    ({ lead }) => !IN_ASIDE.test(lead),
    ({ before }) => !QUALIFIES.test(before),
    (numeral) => !given.has(numeral.value) || isCalculated(numeral),
  ];
  return preferences
    .reduce(
      (left, prefer) => (left.some(prefer) ? left.filter(prefer) : left),
      numerals.filter((numeral) => isCount(numeral) && !isOperand(numeral) && !isRejected(numeral)),
    )
    .at(-1);
}

/** What a sentence says outright: "the answer is 5", "not 5", or a hedged "5 or 6". */
function outrightClaims(numerals: Placed[]): Claim<number>[] {
  return numerals.flatMap((numeral, index): Claim<number>[] => {
    const { start: at, value } = numeral;
    if (isRejected(numeral)) return [{ at, stance: 'rejected', value }];
    if (!isAnnounced(numeral) || isOperand(numeral) || isDistanced(numeral)) return [];
    const next = numerals[index + 1];
    return [{ at, stance: 'firm', value: next?.before === ' or ' && next.value !== value ? null : value }];
  });
}

/** The number that a plain text finally gives. */
export function readNumber(text: string, question: string): string | null {
  const given = new Set(numeralsOf(plainText(question)).map(({ value }) => value));
  // A calculation counts even after an "if", which is how word problems are often restated.
  const numerals = withoutLabels(inSetting(text, numeralsOf(text))).filter(
    (numeral) => !isDistanced(numeral) || isCalculated(numeral),
  );
  const checks = Array.from(text.matchAll(CHECKS), ({ index }) => index).reverse();
  const claims: Claim<number>[] = [];
  const known = new Set(given);
  let latest: Placed | undefined;
  let isChecking = false;

  for (const [sentence, group] of groupBy(numerals, (numeral) => numeral.sentence)) {
    let opensCheck = false;
    for (; (checks.at(-1) ?? Infinity) < sentence.end; checks.pop()) opensCheck = claims.length > 0;
    isChecking ||= opensCheck;
    const outright = outrightClaims(group);
    for (const claim of outright) {
      claims.push(claim);
      if (claim.value !== null) known.add(claim.value);
    }
    if (outright.some(({ stance }) => stance === 'firm') || DECLINES.test(sentence.text)) continue;

    const result = resultOf(group, given);
    if (!result) {
      const breaksOff =
        sentence.end === text.length &&
        !isChecking &&
        isOperand(group[0]!) &&
        group[0]!.value === latest?.value;
      if (breaksOff) claims.push({ at: sentence.end, stance: 'leaning', value: null });
      continue;
    }
    const { start: at, value } = result;
    const calculated = group.some((numeral) => numeral.value === value && isCalculated(numeral));
    const concludes = isConcluded(result) || CONCLUDES.test(sentence.text);
    const cue = sentence.text.startsWith('####') || isDistanced(result) ? -1 : sentence.text.search(FIRM_CUE);
    if (cue >= 0 && sentence.start + cue < at) {
      claims.push({ at, stance: 'firm', value });
    } else if (opensCheck && calculated && !CONCLUDES.test(sentence.text)) {
      known.add(value);
      continue;
    } else if (isChecking && known.has(value) && (calculated || !concludes || given.has(value))) {
      // A check works back to a number that was there before.
      continue;
    } else if (result.inWords && latest && !concludes) {
      continue;
    } else if (calculated || concludes || !given.has(value)) {
      claims.push({ at, stance: 'leaning', value });
      isChecking &&= known.has(value);
    }
    known.add(value);
    latest = result;
  }
  const committed = lastCommitment(text, claims);
  const value = committed === undefined ? (latest?.value ?? null) : committed;
  return value === null ? null : formatNumber(value);
}
