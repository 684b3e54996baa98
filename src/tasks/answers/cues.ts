import type { Setting } from './reply.ts';

const pattern = (source: string, flags = 'i'): RegExp => new RegExp(source, flags);

const ADVERBS = String.raw`(?:(?:[a-z]{2,12}ly|still|now|then|thus|therefore|indeed|just|most|about|around|in fact|of course),? ){0,3}`;
const IS = String.raw`(?:is|are|remains|becomes|seems(?: to be)?|appears to be|(?:would|should|must|will|has to) ${ADVERBS}be)`;
const BEST = String.raw`(?:correct|right|best|final|closest|better|true|only|my|most [a-z]{3,12})`;
const ANSWER = String.raw`(?:answer|ans|${BEST} (?:option|choice|response|one|letter|statement|result|solution))`;
const ABOUT = String.raw`(?: (?:here|now|then|therefore|(?:to|for|from|among|of|in) [^.\n]{1,50}?))?`;
/** What may stand between a cue and its answer. */
const GAP = String.raw`[\s:=>"'({[–—-]{0,8}${ADVERBS}(?:(?:the|an?) )?(?:(?:option|choice|letter) )?[("']?`;
const PICK = String.raw`(?:choose|chose|pick|select|go(?:ing)? (?:with|for)|settle on|opt for|vote for|stick(?:ing)? with|stand by|switch(?:ing)? to|I(?:'d|'ll| would| will) say|(?:chang|revis|updat|correct)[a-z]{1,3} (?:it|that|(?:my|the) (?:answer|choice)) (?:from \S{1,12} )?to)`;

const FIRM = String.raw`(?:\[ANSWER\]|####|\b${ANSWER}(?:${ABOUT},? ${ADVERBS}${IS}\b|"? ?[:=–—]| -(?= )|(?=\n))|\b${PICK}\b)`;
/** Announces the answer, wherever it stands. */
export const FIRM_CUE = pattern(FIRM, 'gi');
const FIRM_BEFORE = pattern(`(?:${FIRM}|(?:^|\\n)(?:final )?answer)${GAP}$`);
const FIRM_AFTER = pattern(
  String.raw`^["')]?,? ${ADVERBS}${IS} ${ADVERBS}(?:the |my |our )?(?:${BEST} )?${ANSWER}\b`,
);

const LEANING_BEFORE = pattern(
  String.raw`(?:\b(?:so|thus|hence|therefore|but|rather|actually|no|wait|sorry|I meant?|I think|make that|correction|leaves(?: us with)?|leaving|points to|(?:it|that|this|which)(?:'s| ${ADVERBS}${IS}))\b[,.!]?|→|=>)${GAP}$`,
);
const APPROVED_AFTER = pattern(
  String.raw`^["')]?(?:,? ${ADVERBS}(?:${IS}|looks) ${ADVERBS}(?:the )?(?:correct|right|best|better|most [a-z]+)\b| (?:fits|matches|works)(?: best| better|[.!]|$)|[ :(–—.-]{1,4}(?:this is )?correct(?:[.!),]|$)| ?[✓✔✅])`,
);

const REJECTED_BEFORE = pattern(
  String.raw`(?:\b(?:not|never|neither|nor|cannot|than|instead of|unlike|except|rul(?:e|es|ed|ing) out|eliminat[a-z]{1,3}|exclud[a-z]{1,3}|reject)|n't)(?: (?:be|think|believe|it's|it is|the answer is|${PICK})){0,2}${GAP}$`,
);
const REJECTED_AFTER = pattern(
  String.raw`^["')]?(?:,? ${ADVERBS}(?:(?:${IS}|was|were|can be) ${ADVERBS}(?:also )?(?:wrong|incorrect|false|not|out|ruled out|eliminated|unlikely|a mistake|tempting|too)\b|(?:is|are|does|do|ca|was|would|could)n't|cannot|(?:does|do) not)|[ :(–—-]{1,4}(?:wrong|incorrect|no)(?:[.!),]|$)| ?[✗✘❌])`,
);

/** Opens a clause that quotes, supposes, recalls or instructs, and so commits to nothing. */
const DISTANCED = pattern(
  String.raw`\b(?:if|whether|unless|suppose|supposing|assum(?:e|ing)|(?:might|may|could) (?:think|say|assume|argue|${PICK})|tempt(?:ed|ing)|thought(?![,:\]]| ?(?:it's|it is))|at first(?! glance it is)|initially|originally|(?:I|you|they) said|(?:previous|earlier|original|initial|first|proposed) answer(?! (?:is|was) (?:wrong|incorrect))|for example|for instance|e\.g\.|such as|format|in the form|let(?:'s| us| me) (?:consider|look at|check|examine|start with))(?![a-z])`,
  'gi',
);
const RESUMED =
  /\b(?:but|however|so|therefore|thus|hence|now|actually|instead)\b|;|, (?:then )?(?:the|my) (?:\w+ )?answer is\b/i;

export function isDistanced({ lead, sentence }: Pick<Setting, 'lead' | 'sentence'>): boolean {
  if (/\?["')]?$/.test(sentence.text.slice(-2)) && !lead.includes('[ANSWER]')) return true;
  const last = [...lead.replace(/\b(?:second|further) thoughts?/gi, '').matchAll(DISTANCED)].at(-1);
  return last !== undefined && !RESUMED.test(last.input.slice(last.index));
}

export const isAnnounced = ({ before, after }: Setting): boolean =>
  FIRM_BEFORE.test(before) || FIRM_AFTER.test(after);
export const isConcluded = ({ before }: Setting): boolean => LEANING_BEFORE.test(before);
export const isApproved = ({ after }: Setting): boolean => APPROVED_AFTER.test(after);
export const isNegated = ({ before }: Pick<Setting, 'before'>): boolean => REJECTED_BEFORE.test(before);
export const isDismissed = ({ after }: Setting): boolean => REJECTED_AFTER.test(after);

export const DECLINES =
  /\b(?:I(?: am|'m) (?:not (?:able|sure)|unable|unsure)|I (?:can't|cannot|can not|don't know|do not know)|(?:cannot|can't) be (?:determined|answered)|not enough information|need more information|(?:difficult|hard|impossible) to (?:say|tell|know|determine))\b/i;

/** Reopens the question. */
export const DOUBT =
  /\b(?:wait|actually|hold on|hmm+|oops|sorry|scratch that|correction|(?:second|further) thoughts?|(?:on|upon) (?:reflection|review)|reconsider(?:ing)?|rethink|looking again|closer look|(?:my|an?) (?:mistake|error)|I (?:was wrong|forgot|missed|misread|meant?)|(?:that|this)(?:'s| is| was) (?:wrong|incorrect|not right))\b|(?<=^|[.?!\n] ?)no[,.]|\[CRITIQUE\]/gi;
/** Closes it again, on the answer from before the doubt. */
export const KEPT =
  /\b(?:(?:first|original|initial|earlier|previous|my) (?:answer|choice) (?:still )?(?:stands|holds|(?:is|was) (?:still )?(?:right|correct))|(?:keep|stick with|stand by) my (?:\w+ )?(?:answer|choice)|I was right)\b/gi;
