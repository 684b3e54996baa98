/** Measures what a Δ does by scoring alone, so that nothing has to be written. */
import { range, sort } from 'd3-array';
import { type Context, steeredUntil } from '../core/engine.ts';
import { seededRandom } from '../core/random.ts';
import { scoreAnswers, scoreOptions, softmax, stoppedIds } from '../prompting/read-out.ts';
import type { Session } from '../prompting/session.ts';
import { generatedIds, type Turn } from '../prompting/turn.ts';
import { deltaFor, type SteeringLab } from './delta.ts';
import type { Effect } from './effect.ts';
import { randomDirection, roundToF16, scaledLike, steerOf } from './vectors.ts';

const SHOWN_TOKENS = 6;
/** A smaller change of probability is not worth a row. */
const LEAST_CHANGE = 1e-4;

type Steered = Session<SteeringLab>;

/** The steering of a reply to `turn`, as a steered run has it. The random vector is that of the `random` control. */
async function steerFor(session: Steered, turn: Turn, isRandom = false): Promise<Context['steer']> {
  const { settings, question } = session;
  if (settings.alpha === 0) return undefined;
  const { delta } = await deltaFor(session);
  const random = seededRandom('random', settings.seed, question.question);
  const used = isRandom
    ? roundToF16(scaledLike(randomDirection(delta.length, random), delta, session.lab.engine.info.hiddenSize))
    : delta;
  const steer = steerOf(used, settings, turn.context.ids.length);
  if (settings.positions !== 'thinking') return steer;
  const thought = turn.phase.thinking?.closed ? turn.phase.thinking.tokens - 1 : turn.phase.tokens.length;
  return steeredUntil({ steer }, turn.context.ids.length + thought);
}

/**
 * The probability of each answer when the model must give one at once. Options share a probability of 1, and
 * `answers` in words, for a question without options, each have their own.
 */
export async function answerProbabilities(
  session: Steered,
  answers: string[],
  isRandom = false,
): Promise<number[]> {
  const turn = session.emptyReply();
  const context = { ids: stoppedIds(session.chat, turn), steer: await steerFor(session, turn, isRandom) };
  return session.question.choices.length > 0
    ? softmax(await scoreOptions(session, context))
    : (await scoreAnswers(session, context, answers)).map(Math.exp);
}

export async function tokenShifts(session: Steered, vanilla: Turn): Promise<number[]> {
  const context = { ids: vanilla.context.ids, steer: await steerFor(session, vanilla) };
  const { tokens } = vanilla.phase;
  if (!context.steer) return tokens.map(() => 0);
  const [logps] = await session.lab.engine.score(context, [generatedIds(vanilla)], session.call);
  return logps!.map((logp, at) => logp + tokens[at]!.surprisal);
}

/** Ranked by the change in probability, since the largest changes in log-probability are of tokens that have none. */
export async function nextTokens(session: Steered, vanilla: Turn, at: number): Promise<Effect['next']> {
  const { lab, chat, call } = session;
  const ids = [...vanilla.context.ids, ...generatedIds(vanilla).slice(0, at)];
  const next = async (context: Context): Promise<Float32Array> =>
    (await lab.engine.distributions!(context, ids.length - 1, call))[0]!.map(Math.exp);
  const [before, after] = await Promise.all([
    next({ ids }),
    next({ ids, steer: await steerFor(session, vanilla) }),
  ]);
  const most = (sign: number): NonNullable<Effect['next']>['promoted'] => {
    const gain = (id: number): number => sign * (after[id]! - before[id]!);
    return sort(
      range(before.length).filter((id) => gain(id) >= LEAST_CHANGE),
      (id) => -gain(id),
    )
      .slice(0, SHOWN_TOKENS)
      .map((id) => ({ text: chat.decode([id]), before: before[id]!, after: after[id]! }));
  };
  return { at, promoted: most(1), suppressed: most(-1) };
}
