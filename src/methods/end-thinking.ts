/** Writes a reply whose thinking is closed early, or not allowed to close. Up to there it is the vanilla answer. */
import { sum } from 'd3-array';
import { checkpointFinder } from '../belief/checkpoints.ts';
import { leadingShare } from '../belief/curve.ts';
import { readBelief, turnAt } from '../belief/read.ts';
import type { Belief, Phase } from '../core/run.ts';
import type { Session } from '../prompting/session.ts';
import { closingIds, idsThrough, type Turn, withForced } from '../prompting/turn.ts';
import type { ThinkingRule } from './method.ts';

const WAIT = 'Wait';

/** The belief after `at` tokens of the vanilla thinking, from an earlier reply where one has it. */
async function beliefAt(session: Session, opening: Turn, phase: Phase, at: number): Promise<Belief> {
  const shares = ({ tokens }: Phase): boolean =>
    tokens.slice(0, at).every(({ id, forced }, index) => !forced && id === phase.tokens[index]!.id);
  const known = session
    .writtenAfter(opening)
    .filter(shares)
    .flatMap(({ belief = [] }) => belief)
    .find((point) => point.at === at);
  return known ?? { at, ...(await readBelief(session, turnAt(opening, phase, at))) };
}

export async function writeThinking(
  session: Session,
  { thinkMax = Infinity, waits = 0, confidence }: ThinkingRule,
): Promise<Turn> {
  const { chat, settings } = session;
  const opening = session.opening();
  const { show, finish } = session.begin(opening);
  const findCheckpoints = checkpointFinder();
  const belief: Belief[] = [];
  const withBelief = (phase: Phase): Phase => (belief.length > 0 ? { ...phase, belief: [...belief] } : phase);
  let waited = 0;

  /** What to force in place of the newest token, if anything. */
  async function replacement(phase: Phase, at: number): Promise<'close' | 'extend' | undefined> {
    if (at >= (phase.thinking?.tokens ?? 0)) return undefined;
    if (phase.thinking!.closed) return waited < waits && at < thinkMax ? 'extend' : undefined;
    if (at >= thinkMax) return 'close';
    if (confidence === undefined || (at > 0 && findCheckpoints(phase).length === 0)) return undefined;
    belief.push(await beliefAt(session, opening, phase, at));
    return leadingShare(belief.at(-1)!) > confidence ? 'close' : undefined;
  }

  let turn = opening;
  for (;;) {
    let forced: Awaited<ReturnType<typeof replacement>>;
    turn = await session.generate(turn, {
      maxTokens: Math.max(0, settings.maxTokens - turn.phase.tokens.length),
      async onToken(phase) {
        forced = await replacement(phase, phase.tokens.length - 1);
        return forced ? true : show(withBelief(phase));
      },
    });
    if (!forced) break;
    const kept = turnAt(opening, turn.phase, turn.phase.tokens.length - 1);
    if (forced === 'extend') waited++;
    const ids =
      forced === 'extend' ? chat.encode(WAIT, { before: idsThrough(kept) }) : closingIds(chat, kept.phase);
    turn = withForced(chat, { ...kept, phase: { ...kept.phase, end: 'stop' } }, ids);
  }
  const phase = withBelief(turn.phase);
  finish(phase, belief.length > 0 ? { signalTokens: sum(belief, ({ tokens }) => tokens) } : {});
  return { ...turn, phase };
}
