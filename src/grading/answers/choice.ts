import { type Mention, mentionsOf, type OptionsSeen } from './choice-mentions.ts';
import {
  type Claim,
  DECLINES,
  isAnnounced,
  isApproved,
  isConcluded,
  isDismissed,
  isDistanced,
  isNegated,
  lastCommitment,
  type Stance,
} from './cues.ts';
import { withSurroundings, type Surroundings } from './plain-text.ts';
import { answersOtherwise, impliedChoice, statedClaims, statementsOf } from './statements.ts';
import type { Topic } from './topic.ts';
import { forVerdicts, verdictClaims, verdictOf } from './verdict.ts';

type Placed = Mention & Surroundings;

/** Where the question asks for the false statement, calling an option correct does not choose it. */
const ASKS_FOR_EXCEPTION = /\b(?:not|except|false|incorrect|untrue|least)\b/i;
const CLAUSE_END = /^["')]? ?(?:$|[.,;:!([–—-]|(?:because|since|as|instead|then|after all)\b)/;
const JOINED = /^ ?(?:,|\/|,? ?(?:or|and|nor)(?: (?:maybe|perhaps|possibly))?) ?(?:option )?$/i;

const startsLine = ({ before, start }: Placed): boolean =>
  (start === before.length
    ? /(?:^|\n)[ #>*•"-]{0,4}(?:option |the |an? )?$/i
    : /\n[ #>*•-]{0,4}(?:option |the |an? )?$/i
  ).test(before);

/** Whether `next` continues a list of the options, or a walk through them. */
function continuesList(mention: Placed, next: Placed | undefined): boolean {
  if (next?.choice !== mention.choice + 1 || (mention.form === 'text') !== (next.form === 'text'))
    return false;
  if (startsLine(next)) return startsLine(mention) && (mention.choice > 0 || !isDismissed(next));
  return mention.form === 'labelled' && next.form === 'labelled' && /^[ ,;]{1,2}$/.test(next.before);
}

function listed(mentions: Placed[]): Set<Placed> {
  const members = new Set(
    mentions.filter(
      ({ choice, before }) =>
        choice === 0 && /\b(?:options|choices)\b[^.\n]{0,20}:\s?(?:[*•-] )?$/i.test(before),
    ),
  );
  for (const sequence of [mentions, mentions.filter(startsLine)]) {
    sequence.forEach((mention, index) => {
      const next = sequence[index + 1];
      // "The answer is (A) iron, (B) zinc" gives several answers, and lists nothing.
      const isAnswer = !startsLine(mention) && isAnnounced(mention);
      const opens = (mention.choice === 0 && !isAnswer) || members.has(mention);
      if (opens && continuesList(mention, next)) members.add(mention).add(next!);
    });
  }
  // Bullets may come in any order, and leave options out.
  const bullets = mentions.filter(({ lead }) => /^\n?[*•-] "?(?:the |an? )?$/i.test(lead));
  if (new Set(bullets.map(({ choice }) => choice)).size > 1)
    for (const bullet of bullets) members.add(bullet);
  return members;
}

/** "- iron: It is iron, because…" goes on with the list, and chooses no more than its other items do. */
function withGlosses(items: Set<Placed>, mentions: Placed[]): Set<Placed> {
  const glossed = new Map(
    [...items].filter(({ after }) => after.startsWith(':')).map((item) => [item.sentence, item.choice]),
  );
  return new Set([...items, ...mentions.filter(({ sentence, choice }) => glossed.get(sentence) === choice)]);
}

/** "Iron and carbon" and "iron, zinc or lead" say something other than "iron". */
const isOneOfSeveral = ({ form, after }: Placed): boolean =>
  form === 'text' &&
  /^(?:, (?!(?:which|as|because|since|not|so|but|such|an?|the|with|i[nst]|th[a-z]{2,3}|[a-z]+(?:ing|ly))\b)[\p{L} ]{1,24},?)? (?:and|or) (?!(?:i[nst]|its|th(?:is|at|ey|us|ere[a-z]*)|not|so|are|has|can|I)\b)/iu.test(
    after,
  );

function stanceOf(mention: Placed, isListed: boolean, wantsException: boolean): Stance | undefined {
  const endsClause = CLAUSE_END.test(mention.after);
  if (isNegated(mention)) return 'rejected';
  if (isDistanced(mention)) return undefined;
  if (!isListed && isAnnounced(mention) && !(isDismissed(mention) && !wantsException)) {
    // "Answer: iron rusts, so…" starts a sentence, and names no option yet.
    return mention.form !== 'text' || endsClause || /^ is\b/.test(mention.after) ? 'firm' : 'leaning';
  }
  if (isDismissed(mention)) return wantsException ? undefined : 'rejected';
  if (isApproved(mention) && mention.form !== 'lower') return wantsException ? undefined : 'firm';
  if (isListed) return undefined;
  const opensReply =
    mention.start === mention.before.length && !mention.before.includes('\n') && startsLine(mention);
  // "(B) and a paraphrase of it" answers, and "(B) is a metal" only starts to think.
  if (!endsClause)
    return opensReply && mention.form === 'marked' && !/^ (?:is|was|are|has|would)\b/.test(mention.after)
      ? 'leaning'
      : undefined;
  const standsAlone = /^["').! ]{0,3}$/.test(mention.after);
  if (startsLine(mention) && (standsAlone || mention.form !== 'text')) {
    if (opensReply) return 'firm';
    if (standsAlone) return 'leaning';
  }
  if (mention.form === 'lower') return undefined;
  const isPredicate =
    mention.form !== 'bare' &&
    mention.form !== 'text' &&
    /\b(?:is|are|be|caused by|due to):?\s$/.test(mention.before);
  if (mention.form !== 'text') return isConcluded(mention) || isPredicate ? 'leaning' : undefined;
  // "…, which is a solid" and "…, but Mercury, …" describe something else.
  if (
    !isConcluded(mention) ||
    /\b(?:which|(?<=\S )but(?! rather| instead))\b[^,]*$/.test(mention.before) ||
    mention.after.startsWith(',')
  )
    return undefined;
  if (/\band (?:so|thus|hence|therefore) (?:the |an? )?$/.test(mention.before)) return undefined;
  return /^\s?(?:so|thus|hence|therefore|that leaves)\b.{0,30}$/i.test(mention.lead) ? 'leaning' : 'stated';
}

/** "(A) or (B)" is judged as one, by the words around the whole. */
function joinedGroups(mentions: Placed[], inList: Set<Placed>): Placed[][] {
  const groups: Placed[][] = [];
  for (const mention of mentions) {
    const { before, after } = mention;
    const startsClause =
      /^,(?: and)? $/.test(before) && !CLAUSE_END.test(after) && !/^ (?:and|or)\b/.test(after);
    if (groups.length > 0 && JOINED.test(before) && !inList.has(mention) && !startsClause)
      groups.at(-1)!.push(mention);
    else groups.push([mention]);
  }
  return groups;
}

/** The option that a reply without any verdict points at by its letter, if it names no other. */
function onlyOneMarked(text: string, mentions: Placed[]): number | null {
  const isCutOff = !/[.!"')\]]$/.test(text.slice(-1)) && mentions.at(-1)?.end !== text.length;
  const named = mentions.filter(({ form }) => form !== 'bare' && form !== 'lower');
  const isOnlyOne = named.every(({ choice, isMislabelled }) => choice === named[0]!.choice && !isMislabelled);
  return (isOnlyOne && !isCutOff ? named.find(({ form }) => form !== 'text')?.choice : null) ?? null;
}

/** The index of the option that a plain text finally chooses. Null where it settles on no one of them, and undefined where it settles on nothing. */
export function readChoice(
  reply: string,
  topic: Topic,
  choices: string[],
  seen: OptionsSeen,
): number | null | undefined {
  // "Yes" and "no" are also everyday words, so as options they count only where they are verdicts.
  const verdicts = choices.map(verdictOf);
  const isYesOrNo = verdicts.includes(true) && verdicts.includes(false);
  const text = isYesOrNo ? forVerdicts(reply) : reply;
  const mentions = withSurroundings(
    text,
    mentionsOf(text, choices, seen, topic).filter(
      ({ form, choice }) => !isYesOrNo || form !== 'text' || verdicts[choice] === undefined,
    ),
  );
  const inList = withGlosses(listed(mentions), mentions);
  const wantsException = ASKS_FOR_EXCEPTION.test(topic.text.slice(-200));
  const claims: Claim<number>[] = (isYesOrNo ? verdictClaims(text) : []).map((claim) => ({
    ...claim,
    value: verdicts.indexOf(claim.value!),
  }));
  const rejected = new Set<number>();
  const inProse: Placed[] = [];

  for (const group of joinedGroups(mentions, inList)) {
    const mention = { ...group[0]!, after: group.at(-1)!.after };
    const stance = stanceOf(mention, inList.has(group[0]!), wantsException);
    const values = new Set(group.map(({ choice }) => choice));
    const isOne = values.size === 1 && !mention.isMislabelled && !isOneOfSeveral(mention);
    if (stance === 'rejected') {
      for (const value of values) {
        rejected.add(value);
        claims.push({ at: mention.start, stance, value });
      }
    } else if (stance && (isOne || stance === 'firm')) {
      claims.push({ at: mention.start, stance, value: isOne ? mention.choice : null });
    }
    if (isOne && stance !== 'rejected' && !inList.has(group[0]!) && !isDistanced(mention))
      inProse.push(mention);
  }
  const statements = statementsOf(text, topic, inProse, mentions);
  const committed = lastCommitment(text, [...claims, ...(isYesOrNo ? [] : statedClaims(text, statements))]);
  if (committed !== undefined) return committed;
  if (DECLINES.test(text)) return undefined;
  if (mentions.length === 0) return answersOtherwise(text, statements) ? null : undefined;

  const left = mentions.filter(
    (mention) => !inList.has(mention) && !rejected.has(mention.choice) && !isDistanced(mention),
  );
  const implied = impliedChoice(text, statements, left, seen);
  return implied !== null && !rejected.has(implied) ? implied : (onlyOneMarked(text, left) ?? undefined);
}
