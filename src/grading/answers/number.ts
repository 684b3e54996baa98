import { group as groupBy } from 'd3-array';
import {
  CHECKS,
  type Claim,
  DECLINES,
  DOUBT,
  FIRM_CUE,
  IN_ASIDE,
  isAnnounced,
  isConcluded,
  isDismissed,
  isDistanced,
  isNegated,
  lastCommitment,
} from './cues.ts';
import { formulasOf, withSigns } from './formulas.ts';
import { formatNumber, numeralsOf } from './numerals.ts';
import { withSurroundings, sentencesOf, type Surroundings, type Span } from './plain-text.ts';
import { coverageOf, type Topic } from './topic.ts';
import { unitAt } from './units.ts';
import { contentOf, FUNCTION_WORDS } from './words.ts';

/** A number, or an expression that stands for one. */
interface Amount extends Span {
  /** A number in its one spelling, or an expression as written. */
  value: string;
  /** In words, or with a variable, and so less likely to be the result. */
  isWeak: boolean;
}
type Placed = Amount & Surroundings;

const CONCLUDES = /^(?:so|therefore|thus|hence|in total|in all|altogether|overall)\b/i;
const OPERATOR_AFTER =
  /^\)?%?(?: [a-z]{1,12}(?:\/[a-z]{1,12})?)? ?(?:[-+*/×÷x] ?[(€£]?(?:[\d.]|$)|=|(?:plus|minus|times|divided by) \d)/i;
const OPERATOR_BEFORE = /^\)?%?(?: [a-z]{1,12})? ?(?:[-+*/×÷x]|plus|minus|times|divided by) ?[(€£]?$/i;
const RESULT_BEFORE = /(?:[=≈]|\bequals) ?[€£]?$/;
/** Before a number that only qualifies another: "7 out of 9", "$5 for 2". */
const QUALIFIES =
  /\b(?:out of|of (?:the|her|his|their|its)|per|every|in|over|for|from|after|across|among)(?: (?:the|all|her|his|their))? $/i;

const ENDS_CLAUSE = /^(?:$|[.,;]| \[\/ANSWER\])/;
/** Where "50%" may stand for 0.5. */
const ASKS_FOR_SHARE = /\b(?:probability|chance|fraction|decimal|proportion|ratio|share)\b/i;

/** An expression takes the place of the numbers in it. A sum is only working, unless it is given as the answer. */
function amountsOf(text: string): Amount[] {
  const numerals = numeralsOf(text);
  const amounts: Amount[] = [];
  let next = 0;
  const takeUntil = (offset: number): Amount[] => {
    const taken: Amount[] = [];
    for (; (numerals[next]?.start ?? Infinity) < offset; next++) {
      const { start, end, value, inWords } = numerals[next]!;
      taken.push({ start, end, value: formatNumber(value), isWeak: inWords });
    }
    return taken;
  };
  for (const formula of withSurroundings(text, formulasOf(text, false))) {
    const { start, end } = formula;
    for (const amount of takeUntil(start)) amounts.push(amount);
    const inside = takeUntil(end);
    const value = text.slice(start, end);
    const edges = [Math.max(start, amounts.at(-1)?.end ?? 0), ...inside.map((amount) => amount.end)];
    const rest = edges.map((from, index) => text.slice(from, inside[index]?.start ?? end)).join('#');
    const isArithmetic =
      /^(?:[-+*/×÷·()[\]{} #]|(?<=[#)] ?)x(?= ?[#(]))*$/.test(rest) &&
      !/(?<![.\d])\d{16}/.test(value.replaceAll(',', ''));
    const isAnswer = inside.length > 1 && ENDS_CLAUSE.test(formula.after) && isAnnounced(formula);
    if ((isArithmetic && !isAnswer) || !/\d|π|pi|∞|inf/.test(value) || edges[0] !== start) {
      for (const amount of inside) amounts.push(amount);
    } else {
      amounts.push({ start, end, value, isWeak: /(?<![\\a-z])[a-z](?![a-z])/.test(value) });
    }
  }
  return [...amounts, ...takeUntil(Infinity)];
}

/** Leaves out the numbers of "Step 2" and of a list that counts "1.", "2.", "3.". */
function withoutLabels(numerals: Placed[]): Placed[] {
  let label = 0;
  return numerals.filter(({ lead, before, after, start, value }) => {
    if (/\bstep $/i.test(lead)) return false;
    const opensItem =
      (start === before.length ? /(?:^|\n)[ #(]*$/ : /\n[ #(]*$/).test(before) && /^[.)] \S/.test(after);
    if (!opensItem || (value !== '1' && Number(value) !== label + 1)) return true;
    label = Number(value);
    return false;
  });
}

const isOperand = ({ before, after }: Placed): boolean =>
  OPERATOR_AFTER.test(after) || OPERATOR_BEFORE.test(before);
const isCalculated = ({ before }: Placed): boolean => RESULT_BEFORE.test(before);
const isRejected = (numeral: Placed): boolean => isNegated(numeral) || isDismissed(numeral);

/** The number that a sentence arrives at. Each preference applies only where it leaves a candidate. */
function resultOf(numerals: Placed[], given: Set<string>, counted?: string): Placed | undefined {
  const usesDigits = numerals.some(({ isWeak }) => !isWeak);
  // "One" is more often a pronoun than a count.
  const isCount = ({ isWeak, value, lead }: Placed): boolean =>
    !isWeak || (!usesDigits && (value !== '1' || /(?:^|\b(?:is|has|only) )$/.test(lead)));
  const preferences: ((numeral: Placed) => boolean)[] = [
    ({ lead }) => !IN_ASIDE.test(lead),
    ({ before }) => !QUALIFIES.test(before),
    (numeral) => !given.has(numeral.value) || isCalculated(numeral),
    (numeral) => counted === undefined || contentOf(unitAfter(numeral)).has(counted),
  ];
  return preferences
    .reduce(
      (left, prefer) => (left.some(prefer) ? left.filter(prefer) : left),
      numerals.filter((numeral) => isCount(numeral) && !isOperand(numeral) && !isRejected(numeral)),
    )
    .at(-1);
}

/** What a sentence says outright: "the answer is 5", "not 5", or a hedged "5 or 6". */
function outrightClaims(numerals: Placed[]): Claim<string>[] {
  return numerals.flatMap((numeral, index): Claim<string>[] => {
    const { start: at, value } = numeral;
    if (isRejected(numeral)) return [{ at, stance: 'rejected', value }];
    if (!isAnnounced(numeral) || isOperand(numeral) || isDistanced(numeral)) return [];
    const next = numerals[index + 1];
    const isSeveral =
      next &&
      next.value !== value &&
      (next.before === ' or ' ||
        (/^(?:, ?|,? and | to )$/.test(next.before) && ENDS_CLAUSE.test(next.after)));
    return [{ at, stance: 'firm', value: isSeveral ? null : value }];
  });
}

/** The unit or the noun after a number. */
function unitAfter({ after }: Placed): string {
  const noun = /^ (\p{Ll}{3,})(?: \p{Ll}{3,})?/u.exec(after);
  const words =
    noun && !FUNCTION_WORDS.has(noun[1]!)
      ? noun[0].split(' ').filter((word) => !FUNCTION_WORDS.has(word))
      : [];
  const unit = unitAt(after);
  return unit === undefined ? words.join(' ') : /^\p{L}/u.test(unit) ? ` ${unit}` : unit;
}

/** The number that a plain text finally gives, `withUnit` where it names one. */
export function readNumber(reply: string, topic: Topic, withUnit: boolean): string | null {
  const text = withSigns(reply);
  const given = new Set(amountsOf(withSigns(topic.text)).map(({ value }) => value));
  // A calculation counts even after an "if", which is how word problems are often restated.
  const numerals = withoutLabels(withSurroundings(text, amountsOf(text))).filter(
    (numeral) => !isDistanced(numeral) || isCalculated(numeral),
  );
  const checks = Array.from(text.matchAll(CHECKS), ({ index }) => index).reverse();
  const claims: Claim<string>[] = [];
  const known = new Set(given);
  let latest: Placed | undefined;
  let isChecking = false;
  // A question of fact needs no working, so the sentence that repeats it answers it, and later ones digress.
  const isFact =
    sentencesOf(topic.text).length === 1 &&
    (given.size === 0 || topic.asked.size <= 4) &&
    !numerals.some(isCalculated) &&
    text.search(DOUBT) < 0;
  const [counted] =
    isFact && given.size === 0 ? contentOf(/\bhow many (\p{L}+)/iu.exec(topic.text)?.[1] ?? '') : [];
  let answered = 0;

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

    const result = resultOf(group, given, counted);
    if (!result) {
      const breaksOff =
        sentence.end === text.length &&
        !isChecking &&
        isOperand(group[0]!) &&
        group.some(({ value }) => value === latest?.value);
      if (breaksOff) claims.push({ at: sentence.end, stance: 'leaning', value: null });
      continue;
    }
    const { start: at, value } = result;
    const calculated = group.some((numeral) => numeral.value === value && isCalculated(numeral));
    const concludes = isConcluded(result) || CONCLUDES.test(sentence.text);
    const coverage = isFact ? coverageOf(sentence.text, topic) : 0;
    const cue = sentence.text.startsWith('####') || isDistanced(result) ? -1 : sentence.text.search(FIRM_CUE);
    if (cue >= 0 && sentence.start + cue < at) {
      claims.push({ at, stance: 'firm', value });
    } else if (opensCheck && calculated && !CONCLUDES.test(sentence.text)) {
      known.add(value);
      continue;
    } else if (isChecking && known.has(value) && (calculated || !concludes || given.has(value))) {
      // A check works back to a number that was there before.
      continue;
    } else if (
      (result.isWeak && latest && !concludes) ||
      (answered > 0.5 && coverage < answered && !CONCLUDES.test(sentence.text))
    ) {
      continue;
    } else if (calculated || concludes || !given.has(value)) {
      claims.push({ at, stance: 'leaning', value });
      answered = coverage;
      isChecking &&= known.has(value);
    }
    known.add(value);
    latest = result;
  }
  const committed = lastCommitment(text, claims);
  const value = committed === undefined ? (latest?.value ?? null) : committed;
  if (value === null) return null;
  const index = numerals.findLastIndex((numeral) => numeral.value === value);
  const [last, answer, next] = [numerals[index - 1], numerals[index]!, numerals[index + 1]];
  // "10/3 ≈ 3.33" gives a number twice.
  const isRounding = (numeral?: Placed): boolean => /^ ?≈ ?$/.test(numeral?.before ?? '');
  const forms = isRounding(next)
    ? [answer, next!]
    : last && isRounding(answer) && !isOperand(last)
      ? [last, answer]
      : [answer];
  const unit = unitAfter(forms.at(-1)!);
  const keepsUnit = withUnit || (/^(?:%| per ?cent)$/.test(unit) && ASKS_FOR_SHARE.test(topic.text));
  return forms.map((form) => form.value + (keepsUnit ? unit : '')).join(' ≈ ');
}
