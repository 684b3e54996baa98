import {
  type Claim,
  DECLINES,
  isAnnounced,
  isDismissed,
  isDistanced,
  isNegated,
  lastCommitment,
} from './cues.ts';
import { withSurroundings, plainText, type Surroundings } from './plain-text.ts';
import { setOf, type Word, wordsOf } from './words.ts';

const AFFIRMING = setOf('yes true yeah yep ja oui si sim да 是 对');
const DENYING = setOf('no false nope untrue nein nee non nao нет 否 不');
const VERDICT = '(?:yes|no|true|false)';
/** The request "(yes or no)", which a reply repeats and does not choose from. */
const BOTH = new RegExp(
  String.raw` ?[([{<]["']?${VERDICT}["']?(?:,? or | ?[/|,] ?)["']?${VERDICT}["']?\??[)\]}>]|, ${VERDICT} or ${VERDICT},|["']?\b${VERDICT}["']?(?:,? (?:or|and) |-or-| ?[/|] ?)["']?${VERDICT}\b["']?`,
  'gi',
);
const ENDS_CLAUSE = /^["')]?(?: ?(?:$|[.,;:!([–—]|- )| (?:because|since|as|and|but|it|the|I|is the)\b)/i;
const JUDGES =
  /\b(?:it|that|this|statement|claim|sentence|assertion|expression|result|hypothesis)(?:["')]?|(?: ["'][^\n]{0,100}["']))(?:'s| is| was| must be| evaluates to)(?: [a-z]+ly| indeed| therefore)?(?: not|n't)? ["']?$/i;
const CONCLUDES = /(?:\b(?:so|therefore|thus|hence|actually|wait|then|say|think|in short)[,:]?|[?:]) ["']?$/i;
const CHECKS = /\b(?:check|verify|confirm)(?!.*\b(?:wrong|mistake|incorrect)\b)/is;

/** True for "yes" and "true", false for "no" and "false", and undefined for any other key or option. */
export function verdictOf(text: string): boolean | undefined {
  const word = /^(yes|true|no|false)\.?$/i.exec(plainText(text))?.[1];
  return word === undefined ? undefined : AFFIRMING.has(word.toLowerCase());
}

function claimOf(word: Word & Surroundings): Claim<boolean> | undefined {
  const { start: at, text, lead, after } = word;
  const value = AFFIRMING.has(text);
  const isAdjective = /^(?:true|false|untrue)$/.test(text);
  // "No way" and "a true story" are no verdicts.
  const endsClause =
    ENDS_CLAUSE.test(after) ||
    (isAdjective && after.startsWith(' that ')) ||
    (text === 'yes' && !/^ (?:or|if)\b/.test(after));
  if (!endsClause || isDistanced(word)) return undefined;
  if (isDismissed(word) && after.startsWith(' ')) return { at, stance: 'rejected', value };
  if (isNegated(word)) {
    if (!isAdjective) return { at, stance: 'rejected', value };
    return JUDGES.test(lead) || /^\s?not $|answer is not $/i.test(lead)
      ? { at, stance: 'stated', value: !value }
      : undefined;
  }
  if (isAnnounced(word)) return { at, stance: 'firm', value };
  // "No, wait" and "Yes, that's right" speak of the answer before, and not of the question.
  if (
    /^[,.!]? (?:wait|sorry|hold on|I was|my (?:\w+ )?answer|that(?:'s| is| was) (?:not )?(?:wrong|right|correct))\b/i.test(
      after,
    )
  )
    return at === 0 && !/^.{0,2}wait/i.test(after) ? { at, stance: 'stated', value } : undefined;
  const opensSentence = /^\s?[#>*•"'( -]{0,4}$/.test(lead);
  if (CONCLUDES.test(lead) || (opensSentence && /^["').!]{0,3}$/.test(after)))
    return { at, stance: 'leaning', value };
  // "It is true that…, but" concedes a point.
  const judges = isAdjective && JUDGES.test(lead) && !/\bbut\b/.test(after);
  if (judges && /^\s?(?:so|therefore|thus|hence)\b/i.test(lead)) return { at, stance: 'leaning', value };
  return opensSentence || judges || /, ["']?$/.test(lead) ? { at, stance: 'stated', value } : undefined;
}

/** A plain text without the request for a verdict, and with each verdict as one word. */
export const forVerdicts = (text: string): string =>
  text
    .replace(BOTH, '')
    .replace(/是的|はい/g, ' yes')
    .replace(/不是|いいえ/g, ' no')
    .trim();

/** The claims made by each yes or no in a text from `forVerdicts`. */
export function verdictClaims(text: string): Claim<boolean>[] {
  const words = wordsOf(text).filter((word) => AFFIRMING.has(word.text) || DENYING.has(word.text));
  return withSurroundings(text, words).flatMap((word) => {
    const claim = claimOf(word);
    if (!claim || claim.stance === 'firm') return claim ?? [];
    // "No, I don't know" declines, and "Let me check. Yes." confirms.
    const confirms = word.text === 'yes' && CHECKS.test(word.before) && !CONCLUDES.test(word.lead);
    return confirms || DECLINES.test(word.after.split(/[.!]/, 1)[0]!) ? [] : claim;
  });
}

/** The yes or no that a plain text finally gives. */
export function readVerdict(reply: string): boolean | null {
  const text = forVerdicts(reply);
  return lastCommitment(text, verdictClaims(text)) ?? null;
}
