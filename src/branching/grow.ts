/**
 * Writes branches. A stored reply has no token ids, so the way to a fork is written again. That costs nothing while
 * the engine remembers it, and is checked against the text that the user saw.
 */
import { splitAtClosingTag } from '../core/thinking.ts';
import { range } from 'd3-array';
import { BeliefTrack, readBelief } from '../belief/read.ts';
import type { Call } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import type { Grade, Phase, RunToken } from '../core/run.ts';
import { MAX_SAMPLES, type Settings, withMethodDefaults } from '../core/settings.ts';
import { gradeTurn, isLooping } from '../grading/grade-turn.ts';
import type { Lab } from '../methods/lab.ts';
import { runMethod } from '../methods/run.ts';
import { checkPrefill } from '../methods/settings.ts';
import { Session } from '../prompting/session.ts';
import { closingIds, cutAfter, generatedIds, idsThrough, type Turn, withForced } from '../prompting/turn.ts';
import { type Branch, type Draw, type Fork, type Sample } from './tree.ts';

/** A reply in a tree: a phase of a run, and the forks that lead on from it. */
export interface Place {
  question: Question;
  settings: Settings;
  index: number;
  path: Fork[];
  /** The texts of the earlier phases, and of each of the reply's tokens. */
  before: string[];
  tokens: string[];
}

const differs = (): UserError =>
  new UserError(
    'bad-input',
    'This device writes that text differently, as another backend can. Run the question here, then pick a token again.',
  );

/** The turn of a run's phase, before it is written. */
async function rootTurn(lab: Lab, { question, settings, index, before }: Place, call: Call): Promise<Turn> {
  const reached = new AbortController();
  const turns: Turn[] = [];
  let texts: string[] = [];
  const run = await runMethod(
    lab,
    question,
    { ...settings, belief: undefined },
    {
      signal: AbortSignal.any([reached.signal, ...(call.signal ? [call.signal] : [])]),
      onUpdate: ({ phases }) => (texts = phases.map(({ text }) => text)),
      onBegin: (turn) => turns.push(turn) > index && reached.abort(),
    },
  ).catch((error: unknown) => {
    if (!reached.signal.aborted) throw error;
  });
  if (run?.error) throw new UserError(run.error.code, run.error.message);
  if (!turns[index] || before.some((text, at) => text !== texts[at])) throw differs();
  return turns[index];
}

function forked({ chat }: Session, turn: Turn, { text, token, endsThinking }: Fork): Turn {
  if (text !== undefined) checkPrefill(text, 'The continuation');
  if (endsThinking && turn.phase.thinking?.closed !== false)
    throw new UserError('bad-input', 'The model is not thinking at this token.');
  const force = (start: Turn, words = ''): Turn =>
    withForced(chat, start, words ? chat.encode(words, { before: idsThrough(start) }) : []);
  const isThinking = turn.phase.thinking?.closed === false;
  const [typed, answer] = isThinking ? splitAtClosingTag(text ?? '') : [text];
  const next = force(withForced(chat, turn, token === undefined ? [] : [token]), typed);
  if (answer !== undefined) return force(withForced(chat, next, [chat.thinking!.close]), answer);
  return endsThinking ? withForced(chat, next, closingIds(chat, next.phase)) : next;
}

/** A place's reply, as far as its first `count` tokens. */
async function turnAt(session: Session<Lab>, place: Place, count: number): Promise<Turn> {
  const upTo = async (start: Turn, at: number): Promise<Turn> => {
    if (at === 0) return start;
    const reached = ({ tokens }: Phase): boolean => tokens.length >= at;
    const { phase } = reached(start.phase) ? start : await session.generate(start, { onToken: reached });
    return { ...start, phase: cutAfter(phase, at) };
  };
  let turn = await rootTurn(session.lab, place, session.call);
  for (const fork of place.path) turn = forked(session, await upTo(turn, fork.at), fork);
  turn = await upTo(turn, count);
  if (place.tokens.slice(0, count).some((text, at) => text !== turn.phase.tokens[at]?.text)) throw differs();
  return turn;
}

const sessionAt = (lab: Lab, { question, settings }: Place, call: Call): Session<Lab> =>
  new Session(lab, question, settings, call);

/** The likeliest tokens in place of the one with this index. */
export async function alternativesAt(
  lab: Lab,
  place: Place,
  index: number,
  call: Call = {},
): Promise<RunToken['top']> {
  return (await turnAt(sessionAt(lab, place, call), place, index + 1)).phase.tokens[index]!.top;
}

export type Grown = Pick<Branch, 'rest' | 'grade'>;

/** Carries on from a fork, with the token limit of a whole phase. */
export async function growBranch(
  lab: Lab,
  place: Place,
  fork: Fork,
  { onUpdate, ...call }: Call & { onUpdate?: (grown: Grown) => void } = {},
): Promise<Grown> {
  const session = sessionAt(lab, place, call);
  const kept = await turnAt(session, place, fork.at);
  const endsTurn = session.chat.stopIds.includes(fork.token ?? -1);
  const start = endsTurn ? kept : forked(session, kept, fork);
  let { phase } = start;
  const grown = (): Grown => ({
    rest: {
      tokens: phase.tokens.slice(fork.at),
      thinking: phase.thinking,
      end: phase.end,
      belief: track?.upTo(phase.tokens.length),
    },
  });
  const track: BeliefTrack | undefined = place.settings.belief
    ? new BeliefTrack(session, start, () => onUpdate?.(grown()), phase.tokens.length)
    : undefined;
  const onToken = (written: Phase): void => {
    phase = written;
    track?.see(phase);
    onUpdate?.(grown());
  };
  const turn = endsTurn
    ? { ...start, phase: { ...phase, end: 'stop' as const } }
    : await session.generate(start, { onToken });
  phase = turn.phase;
  track?.seeEnd(phase);
  await track?.finished();
  const isGraded = place.question.kind !== 'free' && phase.kind !== 'critique';
  return { ...grown(), ...(isGraded && { grade: await gradeTurn(session, turn) }) };
}

/** A question with no options or key has no rules to read an answer by, so its samples are told apart by a read-out. */
async function gradeSample(session: Session<Lab>, turn: Turn): Promise<Grade> {
  if (session.question.kind !== 'free') return gradeTurn(session, turn);
  const { answer = null } = await readBelief(session, turn);
  const [cutOff, looping] = [turn.phase.end === 'length', isLooping(generatedIds(turn))];
  return { answer: answer || null, correct: null, source: answer ? 'forced' : 'missing', cutOff, looping };
}

/** Draws `count` continuations after each of these numbers of tokens, all in one batch. */
export async function resample(
  lab: Lab,
  place: Place,
  { points, count }: { points: number[]; count: number },
  { onUpdate, ...call }: Call & { onUpdate?: (draws: Draw[]) => void } = {},
): Promise<Draw[]> {
  if (!Number.isInteger(count) || count < 1 || count > MAX_SAMPLES)
    throw new UserError('bad-input', `Draw from 1 to ${MAX_SAMPLES} samples.`);
  const session = sessionAt(lab, place, call);
  const temperature = withMethodDefaults(place.settings).sampleTemperature;
  const starts = await Promise.all(points.map((at) => turnAt(session, place, at)));
  const drawn = points.map((): Sample[] => []);
  const draws = (): Draw[] => points.map((at, index) => ({ at, temperature, samples: drawn[index]!.flat() }));
  await Promise.all(
    starts.flatMap((start, index) =>
      range(count).map(async (draw) => {
        // Draw 0 is the reply itself.
        const turn = await session.generate(start, { temperature, draw: draw + 1 });
        drawn[index]![draw] = {
          text: turn.phase.text.slice(start.phase.text.length),
          tokens: turn.phase.tokens.length - start.phase.tokens.length,
          grade: await gradeSample(session, turn),
        };
        onUpdate?.(draws());
      }),
    ),
  );
  return draws();
}
