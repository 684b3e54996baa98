// The phrases by which a reply announces, rejects or doubts an answer, and the answer that it holds after them all.

import type { Surroundings } from './plain-text.ts';

const pattern = (source: string, flags = 'i'): RegExp => new RegExp(source, flags);

const ADVERBS = String.raw`(?:(?:[a-z]{2,12}ly|still|now|then|thus|therefore|indeed|just|most|about|around|in fact|of course),? ){0,3}`;
const IS = String.raw`(?:is|are|remains|becomes|seems(?: to be)?|appears to be|(?:would|should|must|will|has to) ${ADVERBS}be)`;
const BEST = String.raw`(?:correct|right|best|final|closest|better|true|only|my|most [a-z]{3,12})`;
const ANSWER = String.raw`(?:answer|ans|${BEST} (?:option|choice|response|one|letter|statement|result|solution))`;
const ABOUT = String.raw`(?: (?:here|now|then|therefore|(?:to|for|from|among|of|in) [^.\n]{1,50}?))?`;
/** What may stand between a cue and its answer. */
const GAP = String.raw`[\s:=>"'({[–—-]{0,8}${ADVERBS}(?:that )?(?:(?:the|an?) )?(?:(?:option|choice|letter) )?[("']?`;
const PICK = String.raw`(?:choose|chose|pick|select|go(?:ing)? (?:with|for)|settle on|opt for|vote for|stick(?:ing)? with|stand by|switch(?:ing)? to|I(?:'d|'ll| would| will) say|(?:chang|revis|updat|correct)[a-z]{1,3} (?:it|that|(?:my|the) (?:answer|choice)) (?:from \S{1,12} )?to)`;

/** What follows "Check the answer:" is working, where it holds a calculation. */
const CHECKED = String.raw`(?<=\b(?:check|verify)(?:ing)? (?:our|my|the|this) answer):(?=\s?[^\n.=]{1,80}=)`;
const HEADING = String.raw`(?:\[ANSWER\]|####|(?<!\b(?:wrong|incorrect|false|tempting|another) )\b${ANSWER}(?!${CHECKED})(?:${ABOUT},? ${ADVERBS}${IS}\b|"? ?[:=–—]| -(?= )|(?=\n)))`;
/** Announces an answer, which may come later in its sentence. */
export const FIRM_CUE = pattern(HEADING, 'gi');
/** People in a question pick things too, so these verbs count only in the first person, or with none. */
const PICKING = String.raw`(?:(?:\b(?:I|we|let)(?:'[a-z]{1,2}|(?: [a-z]{1,9})?)(?: [a-z]{1,9}){0,2}|[.,:]) |^ ?|\n|\b(?=I))${PICK}\b`;
const FIRM_BEFORE = pattern(`(?:${HEADING}|${PICKING}|(?:^|\\n)(?:final )?answer)${GAP}$`);
const FIRM_AFTER = pattern(
  String.raw`^["')]?,? ${ADVERBS}${IS} ${ADVERBS}(?:the |my |our )?(?:${BEST} )?${ANSWER}\b`,
);

const LEANING_BEFORE = pattern(
  String.raw`(?:\b(?:so|thus|hence|therefore|but|rather|actually|no|wait|sorry|I meant?|I think|make that|correction|leaves(?: us with)?|leaving|points to|(?:it|that|this|which)(?:'s| ${ADVERBS}${IS}))\b[,.!]?|→|=>)${GAP}$`,
);
const APPROVED_AFTER = pattern(
  String.raw`^["')]?(?:,? ${ADVERBS}(?:${IS}|looks) ${ADVERBS}(?:the )?(?:correct\b|(?:right|best|better|most [a-z]+)\b(?! (?:[a-z]+ed|known|next|after|before|at|in|on|when)\b))| (?:fits|matches|works)(?: best| better|[.!]|$)|[ :(–—.-]{1,4}(?:this is )?correct(?:[.!),]|$)| ?[✓✔✅])`,
);

const REJECTED_BEFORE = pattern(
  String.raw`(?:\b(?:not|never|neither|nor|cannot|than|instead of|unlike|except|rul(?:e|es|ed|ing) out|eliminat[a-z]{1,3}|exclud[a-z]{1,3}|reject)|n't)(?: (?:be|think|believe|it's|it is|the answer is|${PICK})){0,2}${GAP}$`,
);
const REJECTED_AFTER = pattern(
  String.raw`^["')]?(?:,? ${ADVERBS}(?:(?:${IS}|was|were|can be) ${ADVERBS}(?:also )?(?:wrong|incorrect|false|not|out|ruled out|eliminated|unlikely|a mistake|tempting|too)\b|(?:is|are|does|do|ca|was|would|could)n't|cannot|(?:does|do) not)|[ :(–—-]{1,4}(?:wrong|incorrect|no)(?:[.!),]|$)| ?[✗✘❌])`,
);

/** Opens a clause that supposes, recalls or illustrates, and so commits to nothing. */
const DISTANCED = pattern(
  String.raw`\b(?:(?<condition>if|unless|suppose|supposing|assuming)|whether|(?:might|may|could) (?:think|say|assume|argue|${PICK})|tempt(?:ed|ing)|(?<!second |further |\[)thought|(?:at first|initially|originally),? (?:I|the answer)|(?:I|you|they) said|for example|for instance|e\.g\.|such as|let(?:'s| us| me) (?:consider|look at|examine|start with))(?![a-z])`,
  'gi',
);
const RESUMED =
  /\b(?:but|however|so|therefore|thus|hence|now|actually|instead)\b|;|, (?:then )?(?:the|my) (?:\w+ )?answer is\b/i;
/** "If she has 5, she keeps 3" states a fact, and "she would keep 3" does not. */
const REAL_CONSEQUENCE = /(?:,| then) (?!.*(?:\b(?:would|could|might)|'d)\b)/;
const INSTRUCTS =
  /^(?:please |you (?:must|should) )?(?:give|write|put|use|reply|respond|provide|format|end|state|enclose|wrap|answer (?:with|in))\b.{0,80}\b(?:answer|form|format|tags?|letter)\b/i;

/**
 * Whether a mention commits to nothing, as in a question, an instruction or a supposition. `end` is the mention's:
 * a question mark inside it belongs to an option.
 */
export function isDistanced({
  lead,
  sentence,
  end = 0,
}: Pick<Surroundings, 'lead' | 'sentence'> & { end?: number }): boolean {
  if (/\?["')]?$/.test(sentence.text.slice(-2)) && end < sentence.end && !lead.includes('[ANSWER]'))
    return true;
  if (INSTRUCTS.test(sentence.text)) return true;
  const last = [...lead.matchAll(DISTANCED)].at(-1);
  if (!last) return false;
  const since = lead.slice(last.index);
  return !RESUMED.test(since) && !(last.groups!.condition && REAL_CONSEQUENCE.test(since));
}

export const isAnnounced = ({ before, after }: Surroundings): boolean =>
  FIRM_BEFORE.test(before) || FIRM_AFTER.test(after);
export const isConcluded = ({ before }: Surroundings): boolean => LEANING_BEFORE.test(before);
export const isApproved = ({ after }: Surroundings): boolean => APPROVED_AFTER.test(after);
export const isNegated = ({ before }: Pick<Surroundings, 'before'>): boolean => REJECTED_BEFORE.test(before);
export const isDismissed = ({ after }: Surroundings): boolean => REJECTED_AFTER.test(after);

/** A relative clause between a subject and its verb, so the answer is still to come. */
export const ASIDE = /, (?:which|where) [^,]*,(?= (?:is|are|was|were)\b)/i;

/** An unfinished reason or bracket. */
export const IN_ASIDE = /\b(?:because|since|given that)\b[^,]*$|\([^)]*$/i;

/** Opens a check of an answer already given. */
export const CHECKS =
  /(?<!\ba )\b(?:check(?:ing)?|verif(?:y|ying|ication)|confirm(?:s|ing)?|matches|as (?:expected|required|given))\b/gi;

/** What follows these only places the answer, or is compared with it. */
export const BESIDE =
  /\b(?:near|next to|close to|after|before|followed by|ahead of|behind|besides|(?:north|south|east|west) of|(?:far|away|miles|km) from|similar to|opposite of|without|between|and the \w+ (?:\w+ )?is) (?:the |an? )?$/i;

export const DECLINES =
  /\b(?:I(?: am|'m) (?:not (?:able|sure)|unable|unsure)|I (?:can't|cannot|can not|don't know|do not know)|(?:cannot|can't) be (?:determined|answered)|not enough information|need more information|(?:difficult|hard|impossible) to (?:say|tell|know|determine))\b/i;

/** A word of doubt, which reopens the question. */
export const DOUBT =
  /\b(?:wait|actually|hold on|hmm+|oops|sorry|scratch that|correction|(?:second|further) thoughts?|(?:on|upon) (?:reflection|review)|reconsider(?:ing)?|rethink|looking again|closer look|(?:my|an?) (?:mistake|error)|I (?:was wrong|forgot|missed|misread|meant?)|(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not right))\b|(?<=^|[.?!\n] ?)no[,.]|\[CRITIQUE\]/gi;
/** Ends a doubt in favour of the answer from before it. */
const KEPT =
  /\b(?:(?:first|original|initial|earlier|previous|my) (?:answer|choice) (?:still )?(?:stands|holds|(?:is|was) (?:still )?(?:right|correct))|(?:keep|stick with|stand by) my (?:\w+ )?(?:answer|choice)|I was right)\b/gi;

/**
 * - `firm`: announced as the answer.
 * - `leaning`: concluded in passing. It replaces a firm answer only after a word of doubt.
 * - `stated`: said in plain prose. It replaces any answer only after a word of doubt, since what follows an answer explains it.
 * - `rejected`: called wrong. After a word of doubt, that takes the answer back.
 */
export type Stance = 'firm' | 'leaning' | 'stated' | 'rejected';

export interface Claim<T> {
  at: number;
  stance: Stance;
  /** Null for a claim that names several answers at once, or none that was offered. */
  value: T | null;
}

/** Follows a reply through its changes of mind. Undefined where it never held an answer. */
export function lastCommitment<T>(text: string, claims: Claim<T>[]): T | null | undefined {
  const turns = (marker: RegExp, stance: 'doubt' | 'kept'): { at: number; stance: typeof stance }[] =>
    Array.from(text.matchAll(marker), ({ index }) => ({ at: index, stance }));
  const events = [...turns(DOUBT, 'doubt'), ...turns(KEPT, 'kept'), ...claims].sort((a, b) => a.at - b.at);

  let held: Claim<T> | undefined;
  let doubted: Claim<T> | undefined;
  /** What was held at the latest doubt, where `doubted` is what was held at the first. */
  let questioned: Claim<T> | undefined;
  for (const event of events) {
    if (!('value' in event)) {
      if (event.stance === 'doubt') [doubted, questioned] = [doubted ?? held, held];
      else [held, doubted, questioned] = [doubted ?? held, undefined, undefined];
    } else if (event.stance === 'firm') {
      [held, doubted] = [event, undefined];
    } else if (event.stance === 'leaning') {
      if (held?.stance !== 'firm' || doubted) held = event;
    } else if (event.stance === 'stated') {
      if (!held || held === questioned) held = event;
    } else if (doubted && held?.value === event.value) {
      held = questioned = { ...event, value: null };
    }
  }
  return held?.value;
}
