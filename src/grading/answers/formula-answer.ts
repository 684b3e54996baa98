import {
  CHECKS,
  type Claim,
  DECLINES,
  FIRM_CUE,
  IN_ASIDE,
  isAnnounced,
  isDismissed,
  isDistanced,
  isNegated,
  lastCommitment,
} from './cues.ts';
import { formulasOf, withSigns } from './formulas.ts';
import { withSurroundings, type Span } from './plain-text.ts';
import type { Topic } from './topic.ts';

const TAGGED = /(?<=\[ANSWER\] ?)[^\n]{1,400}?(?= ?\[\/ANSWER\])/g;

/** "x = 1 or x = 2" is one answer, and so is all that a tag holds. */
function answersOf(text: string): Span[] {
  const tagged = Array.from(text.matchAll(TAGGED), ({ 0: inside, index }) => ({
    start: index,
    end: index + inside.length,
  }));
  const spans: Span[] = [];
  for (const span of [...tagged, ...formulasOf(text, true)].sort((a, b) => a.start - b.start)) {
    const last = spans.at(-1);
    if (last && span.start < last.end) continue;
    if (last && /^(?:[,;] ?|,? (?:and|or) )$/.test(text.slice(last.end, span.start))) last.end = span.end;
    else spans.push({ ...span });
  }
  return spans;
}

const withoutSpaces = (text: string): string => text.replaceAll(' ', '');

/** The expression, equation, interval or list that a plain text finally gives. */
export function readFormula(reply: string, topic: Topic): string | null {
  const text = withSigns(reply);
  const given = new Set(
    formulasOf(topic.text, true).map(({ start, end }) => withoutSpaces(topic.text.slice(start, end))),
  );
  const checksFrom = text.search(CHECKS);
  const claims: Claim<string>[] = [];
  for (const formula of withSurroundings(text, answersOf(text))) {
    const { start: at, end, lead, after, sentence } = formula;
    const value = text.slice(at, end).trim();
    if (isDistanced(formula) || /^ ?[-+*/×=^]/.test(after)) continue;
    if (isNegated(formula) || isDismissed(formula)) claims.push({ at, stance: 'rejected', value });
    else if (isAnnounced(formula)) claims.push({ at, stance: 'firm', value });
    else if (
      (/[^a-z]/i.test(value) || (/(?:^|\bis )$/.test(lead) && /^\.?$/.test(after))) &&
      !given.has(withoutSpaces(value)) &&
      !IN_ASIDE.test(lead) &&
      !/\b(?:where|when|for|with|at|step|by) (?:all |any )?$/i.test(lead) &&
      !(
        claims.length > 0 &&
        checksFrom >= 0 &&
        at > checksFrom &&
        !/^\s?(?:so|therefore|thus|hence)\b/i.test(lead)
      ) &&
      !DECLINES.test(sentence.text.slice(0, 200))
    ) {
      const followsCue = lead.search(FIRM_CUE) >= 0 && (claims.at(-1)?.at ?? -1) < sentence.start;
      claims.push({ at, stance: followsCue ? 'firm' : 'leaning', value });
    }
  }
  return lastCommitment(text, claims) ?? null;
}
