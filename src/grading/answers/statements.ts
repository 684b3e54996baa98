// Replies that announce no answer still state one: "The layer below the crust is the mantle." Such a sentence repeats
// the question, and the first new thing that it says is the answer, whether or not that is an option.

import { group as groupBy, max } from 'd3-array';
import type { Mention, OptionsSeen } from './choice-mentions.ts';
import { ASIDE, BESIDE, type Claim, DECLINES, DOUBT, FIRM_CUE, isDistanced } from './cues.ts';
import { type Sentence, sentencesOf } from './plain-text.ts';
import { coverageOf, isFraming, isNew, isSmallTalk, type Topic } from './topic.ts';
import { ARTICLES, contentOf, NEGATIONS, overlapOf, setOf, wordsOf } from './words.ts';

const LONGEST_SENTENCE = 600;
const INTRODUCTION =
  /^(?:(?:(?:based on|according to|in|of|among|given|to answer|as a result|when|if|from|while|although|though|after|unlike|between)\b[^,]{0,120}|wait|well|yes|no|sure|okay|actually|however|therefore|thus|hence|so|overall|sorry|(?:[a-z']{1,12} )?(?:explanation|reasoning))[,:] ){1,3}/i;
const CONCLUDES = /^(?:so|therefore|thus|hence|in (?:conclusion|summary|short)|to (?:conclude|sum up))\b/i;
const CLAUSE_BREAK = /[,;(–—]| - |\b(?:because|since|although|though|whereas|while|but|when|if|unless)\b/;
const ADDS = /\b(?:also|another|additionally|too|second|third|next|other|however|but)\b/i;
/** "This process is called…" puts a name to the answer just given. */
const NAMES = /^(?:this|that|it|these|they)\b[^,]{0,40}\b(?:called|known as|termed|referred to as)\b/i;
const NONE =
  /\bnone of (?:the|these|them)\b(?: (?:above|given|listed|provided))?(?: (?:options|choices|answers)|\W*$| (?:is|are) (?:correct|right))/i;
const CALLED_THE_ANSWER = /\bis the (?:(?:correct|right|best) )?answer\b/;
const PREAMBLE =
  /^(?:let(?:'s| us| me)|I(?: will|'ll) (?:explain|provide|analy[sz]e)|sure|okay|to (?:answer|find|solve|determine))\b(?![^,]*, (?!we|I|let|you))|:$/i;

/** Verbs after which a sentence says what something is. */
const COPULAS = setOf('is are was were be becomes called as termed');
const MEANS = setOf('by through via');
const APPRAISALS = setOf(
  'clear simple obvious easy wrong incorrect same different complex unknown unclear accurate no yes not none follows below above',
);

export interface Statement {
  at: number;
  /** Null where the sentence says something that is no option. */
  choice: number | null;
  /** `subject`: "Mercury is closest." `name`: "The closest is Mercury", or "…is Neptune". `object`: "Plants make nectar." `whole`: "Mercury." */
  role: 'subject' | 'name' | 'object' | 'whole' | 'prose';
  /** The share of the question that it repeats. */
  coverage: number;
  namesOption: boolean;
  isOnTopic: boolean;
  concludes: boolean;
  namesLast: boolean;
  /** Its subject is a name that is no option, and the rest repeats the question: "Neptune is closest." */
  hasOtherSubject?: boolean;
}

type Said = Pick<Statement, 'choice' | 'role' | 'hasOtherSubject'>;
const PROSE: Said = { choice: null, role: 'prose' };

/** The first new thing in a clause, which starts at `offset` in the reply. Undefined for an echo of the question. */
function firstNewThing(
  clause: string,
  offset: number,
  topic: Topic,
  mentions: Map<number, Mention>,
): Said | undefined {
  const words = wordsOf(clause);
  const isAsked = (word: string): boolean => topic.words.has(word.toLowerCase());
  let link: 'copula' | 'means' | undefined;
  /** The new words before the verb, and after it. */
  let [inSubject, inPredicate] = [0, 0];
  /** Whether the last word was new, and so may be the adjective of this one. */
  let followsNew = false;

  for (const [at, word] of words.entries()) {
    const said = inSubject + inPredicate;
    const gap = clause.slice(words[at - 1]?.end ?? 0, word.end);
    if (said > 0 && CLAUSE_BREAK.test(gap)) break;
    const mention = mentions.get(offset + word.start) ?? mentions.get(offset + word.start - 1);
    const isLinked = link === 'copula' || (link === 'means' && inSubject === 0);
    if (mention) {
      const isSubject = words.slice(0, at).every(({ text }) => ARTICLES.has(text));
      const name = clause.slice(word.start, mention.end - offset);
      const isInQuestion = topic.text.toLowerCase().includes(name.toLowerCase()) && mention.form === 'text';
      const isAfterCopula = /\b(?:is|are|was|were|be|called) (?:(?:the|an?) )?"?$/.test(
        clause.slice(0, word.start),
      );
      if (isInQuestion && !isSubject && !isAfterCopula) continue;
      // One new word before it may be its verb or its adjective: "Plants make nectar", "by solar radiation".
      const isFirst =
        inPredicate > 0
          ? followsNew && said <= 2
          : isLinked ||
            said === 0 ||
            (said === 1 && !link && at > 1 && (followsNew || /^(?:it|that|this)$/.test(words[0]!.text)));
      const relation =
        BESIDE.exec(clause.slice(0, word.start))?.[0] ??
        /(?<!(?:comes?|results?|made|is|are) )\bfrom $/.exec(clause.slice(0, word.start))?.[0];
      if (!isFirst || (relation && !isAsked(relation.split(' ', 1)[0]!))) return PROSE;
      const rest = clause.slice(mention.end - offset).split(CLAUSE_BREAK, 1)[0]!;
      const around = `${clause.slice(0, word.start)} ${rest}`;
      const denies = wordsOf(around).some(
        ({ text }) => (NEGATIONS.has(text) || ADDS.test(text)) && !isAsked(text),
      );
      if (denies) return PROSE;
      const isWhole = !/[\p{L}\d]/u.test(clause.slice(mention.end - offset));
      const role = isSubject
        ? isWhole
          ? 'whole'
          : 'subject'
        : link || mention.end - mention.start > 20 || /^(?:it|that|this)$/.test(words[0]!.text)
          ? 'name'
          : 'object';
      return { choice: mention.choice, role };
    }
    if (COPULAS.has(word.text) || MEANS.has(word.text)) {
      if (inPredicate > 0 && !/^(?:called|termed)$/.test(word.text) && words[at - 1]!.text !== 'known') break;
      [link, inPredicate, followsNew] = [COPULAS.has(word.text) ? 'copula' : 'means', 0, false];
    } else if (isNew(word.text, topic) && !/..(?:ed|ly)$/.test(word.text)) {
      if (link) inPredicate++;
      else inSubject++;
      followsNew = true;
    } else if (!ARTICLES.has(word.text) && !isFraming(word.text)) {
      followsNew = false;
      if (inSubject > 0 && inPredicate === 0 && link && !isNew(word.text, topic)) inPredicate = 1;
    }
  }
  if (inSubject + inPredicate === 0) return undefined;
  const name =
    /\b(?:is|are|was|were|be|called):? (?:(?:actually|really) )?(?:(?:the|an?) )?"?([\p{L}\d-]+(?: [\p{L}\d-]+)?)"?(?:$|[.,;!])/u.exec(
      clause,
    )?.[1];
  const isName = name && wordsOf(name).every(({ text }) => isNew(text, topic) && !APPRAISALS.has(text));
  if (isName && inSubject === 0 && inPredicate <= 2) return { choice: null, role: 'name' };
  const isOnlySubjectNew = words.filter(({ text }) => isNew(text, topic)).length === inSubject;
  return { ...PROSE, hasOtherSubject: link === 'copula' && inSubject <= 2 && isOnlySubjectNew };
}

function isAssertion(sentence: Sentence): boolean {
  const { text } = sentence;
  if (text.length > LONGEST_SENTENCE || PREAMBLE.test(text) || DECLINES.test(text)) return false;
  return !isSmallTalk(text) && !isDistanced({ lead: '', sentence });
}

/** What each sentence says. `candidates` are the mentions that nothing around them rules out. */
export function statementsOf(text: string, topic: Topic, candidates: Mention[], all: Mention[]): Statement[] {
  const mentions = new Map(
    candidates
      .filter(({ form }) => form !== 'bare' && form !== 'lower')
      .map((mention) => [mention.start, mention]),
  );
  let next = 0;
  return sentencesOf(text).flatMap((sentence) => {
    const first = next;
    while ((all[next]?.start ?? Infinity) < sentence.end) next++;
    if (!isAssertion(sentence)) return [];
    const introduction = INTRODUCTION.exec(sentence.text)?.[0] ?? '';
    const clause = sentence.text
      .slice(introduction.length)
      .replace(ASIDE, (aside) => ' '.repeat(aside.length));
    const at = text.indexOf(sentence.text, sentence.start) + introduction.length;
    const findsNone = next === first && NONE.test(clause);
    const said: Said | undefined = findsNone
      ? { choice: null, role: 'name' }
      : firstNewThing(clause, at, topic, mentions);
    if (!said || isDistanced({ lead: said.choice === null ? clause.slice(0, 120) : '', sentence })) return [];
    const isAnnounced = findsNone || clause.search(FIRM_CUE) >= 0 || CALLED_THE_ANSWER.test(clause);
    return {
      ...said,
      // A sentence that names an option in a way that counts for nothing gives no other answer either.
      role: said.choice === null && next > first ? 'prose' : said.role,
      at: sentence.end - 1,
      coverage: isAnnounced ? 1 : coverageOf(sentence.text, topic),
      namesOption: next > first,
      isOnTopic: topic.asked.size === 0 || overlapOf(contentOf(clause), topic.stems) > 0,
      concludes: CONCLUDES.test(sentence.text),
      namesLast: NAMES.test(clause),
    };
  });
}

const restates = ({ coverage }: Statement): boolean => coverage > 0.5;

const RETRACTS = /\b(?:mistake|error|wrong|incorrect|sorry|actually)\b|\bno[,.]/i;

/** Whether a reply that names no option answers with something else: "No, it is Neptune." */
export function answersOtherwise(text: string, statements: Statement[]): boolean {
  const retracts = RETRACTS.test(text);
  return statements.some((statement) =>
    statement.role === 'name' ? retracts : statement.hasOtherSubject && restates(statement),
  );
}

/** The answers of the sentences that repeat the question. */
export function statedClaims(text: string, statements: Statement[]): Claim<number>[] {
  const doubts = Array.from(text.matchAll(DOUBT), ({ index }) => index);
  let turn = 0;
  const turns = groupBy(statements.filter(restates), ({ at }) => {
    while ((doubts[turn] ?? Infinity) < at) turn++;
    return turn;
  });
  return [...turns.values()].flatMap((answers) => {
    // A walk through the options makes each the subject of a sentence. Only one that fits best answers.
    // A first sentence that answers with something else is their rival too.
    const subjects = answers.filter(({ role, concludes, namesOption }, index) =>
      role === 'subject' ? !concludes : index === 0 && !namesOption,
    );
    const best = max(subjects, ({ coverage }) => coverage);
    const leaders = new Set(subjects.filter(({ coverage }) => coverage === best).map(({ choice }) => choice));
    return answers
      .filter(({ role, choice, concludes }) =>
        role === 'subject' ? concludes || (leaders.size === 1 && leaders.has(choice)) : role !== 'prose',
      )
      .map(({ at, choice, concludes, role }): Claim<number> => ({
        at,
        stance: concludes && choice !== null && role !== 'object' ? 'leaning' : 'stated',
        value: choice,
      }));
  });
}

/**
 * The option of a reply that never repeats the question: the only one that it names, if it leads with it.
 * A model that saw the options may come to it later.
 */
export function impliedChoice(
  text: string,
  statements: Statement[],
  named: Mention[],
  seen: OptionsSeen,
): number | null {
  const choices = new Set(
    named.filter(({ form }) => form !== 'bare' && form !== 'lower').map(({ choice }) => choice),
  );
  const index = statements.findIndex(({ choice }) => choice !== null);
  const statement = statements[index];
  if (!statement || choices.size > 1) return null;
  const { at, choice, role, coverage, isOnTopic, namesLast, concludes } = statement;
  // After "Wait,", a remark about an option would otherwise pass for a change of mind.
  const doubt = text.search(DOUBT);
  if (doubt >= 0 && doubt < at) return role === 'whole' || coverage >= 0.5 ? choice : null;
  if (role === 'object' && coverage < 0.4) return null;
  if (namesLast && index <= 2) return choice;
  if (statements.slice(0, index).some(restates)) return null;
  return seen !== 'hidden' || (isOnTopic && (index === 0 || concludes)) ? choice : null;
}
