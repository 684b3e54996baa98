import { type Mention, mentionsOf, type OptionsSeen } from './choice-mentions.ts';
import { type Claim, lastCommitment, type Stance } from './commitment.ts';
import {
  DECLINES,
  isAnnounced,
  isApproved,
  isConcluded,
  isDismissed,
  isDistanced,
  isNegated,
} from './cues.ts';
import { inSetting, type Setting } from './reply.ts';

type Placed = Mention & Setting;

/** Where the question asks for the false statement, calling an option correct does not choose it. */
const ASKS_FOR_EXCEPTION = /\b(?:not|except|false|incorrect|untrue|least)\b/i;
const CLAUSE_END = /^["')]? ?(?:$|[.,;:!([–—-]|(?:because|since|as|instead|then|after all)\b)/;
const JOINED = /^ ?(?:,|\/|,? ?(?:or|and|nor)(?: (?:maybe|perhaps|possibly))?) ?(?:option )?$/i;

const startsLine = ({ before, start }: Placed): boolean =>
  (start === before.length
    ? /(?:^|\n)[ #>*•"-]{0,4}(?:option |the |an? )?$/i
    : /\n[ #>*•-]{0,4}(?:option )?$/i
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
      ({ choice, before }) => choice === 0 && /\b(?:options|choices)\b[^.\n]{0,20}:\s?$/i.test(before),
    ),
  );
  for (const sequence of [mentions, mentions.filter(startsLine)]) {
    sequence.forEach((mention, index) => {
      const next = sequence[index + 1];
      const opens = mention.choice === 0 || members.has(mention);
      if (opens && continuesList(mention, next)) members.add(mention).add(next!);
    });
  }
  return members;
}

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
    mention.form !== 'bare' && mention.form !== 'text' && /\b(?:is|are|be):?\s$/.test(mention.before);
  return isConcluded(mention) || isPredicate ? 'leaning' : undefined;
}

/** The option that a reply without any verdict speaks of, if it speaks of one only. */
function onlyOneNamed(text: string, mentions: Placed[]): number | null {
  const isCutOff = !/[.!"')\]]$/.test(text.slice(-1)) && mentions.at(-1)?.end !== text.length;
  if (DECLINES.test(text)) return null;
  const named = mentions.filter(
    (mention) =>
      mention.form !== 'bare' &&
      mention.form !== 'lower' &&
      !isDistanced(mention) &&
      !(isCutOff && mention.form !== 'text'),
  );
  const choices = new Set(named.map(({ choice }) => choice));
  return choices.size === 1 ? named[0]!.choice : null;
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

/** The index of the option that a plain text finally chooses. */
export function readChoice(
  text: string,
  question: string,
  choices: string[],
  seen: OptionsSeen,
): number | null {
  const mentions = inSetting(text, mentionsOf(text, choices, seen));
  const inList = listed(mentions);
  const wantsException = ASKS_FOR_EXCEPTION.test(question.slice(-200));
  const claims: Claim<number>[] = [];
  const rejected = new Set<number>();

  for (const group of joinedGroups(mentions, inList)) {
    const mention = { ...group[0]!, after: group.at(-1)!.after };
    const stance = stanceOf(mention, inList.has(group[0]!), wantsException);
    const values = new Set(group.map(({ choice }) => choice));
    if (stance === 'rejected') {
      for (const value of values) {
        rejected.add(value);
        claims.push({ at: mention.start, stance, value });
      }
    } else if (stance && (values.size === 1 || stance === 'firm')) {
      claims.push({ at: mention.start, stance, value: values.size === 1 ? mention.choice : null });
    }
  }
  const committed = lastCommitment(text, claims);
  if (committed !== undefined) return committed;

  return onlyOneNamed(
    text,
    mentions.filter((mention) => !inList.has(mention) && !rejected.has(mention.choice)),
  );
}
