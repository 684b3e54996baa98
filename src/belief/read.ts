/** Reads what the model would answer if it had to stop, beside the writing of a phase. docs/methods.md defines it. */
import { maxIndex, mean, sum } from 'd3-array';
import { UserError } from '../core/errors.ts';
import { engineMemo } from '../core/memo.ts';
import { choiceLetter } from '../core/question.ts';
import type { Belief, Phase } from '../core/run.ts';
import { isCorrect, readAnswer } from '../grading/answers/read.ts';
import { fillPrompt } from '../prompting/prompts.ts';
import { isLettered, READ_OUT_TOKENS, scoreOptions, softmax, stoppedIds } from '../prompting/read-out.ts';
import type { Session } from '../prompting/session.ts';
import { cutAfter, type Turn, turnOf, writeTurn } from '../prompting/turn.ts';
import { checkpointFinder } from './checkpoints.ts';
import { leaderOf, type Reading } from './curve.ts';

const readings = engineMemo<Reading>(4096);
const scores = engineMemo<number[]>(1024);

/** Methods share their first answers, and every checkpoint of a question its empty reply. */
const keyOf = ({ question, settings: { prompts, options } }: Session, ids: number[]): unknown => [
  question,
  options,
  prompts.letterReadOut,
  prompts.textReadOut,
  ids,
];

async function amongOptions(session: Session, ids: number[]): Promise<Reading> {
  const { lab, chat, question, call } = session;
  const scoresAfter = (context: number[]): Promise<number[]> =>
    scores(lab.engine, keyOf(session, context), call, () => scoreOptions(session, { ids: context }));
  // Options in words differ in length and in how common they are, which the empty reply's scores take out.
  const [logps, unprompted] = await Promise.all([
    scoresAfter(ids),
    isLettered(session) ? [] : scoresAfter(stoppedIds(chat, session.emptyReply())),
  ]);
  const p = softmax(logps.map((logp, at) => (logp === -Infinity ? logp : logp - (unprompted[at] ?? 0))));
  const isGraded = question.answer !== null && leaderOf({ p }) !== undefined;
  const added = isLettered(session)
    ? [session.prompt('letterReadOut'), choiceLetter(0)]
    : [session.prompt('textReadOut'), ...question.choices.map((choice) => ` ${choice}`)];
  return {
    p,
    tokens: sum(added, (text) => chat.encode(text).length),
    mass: Math.min(1, sum(logps, Math.exp)),
    ...(isGraded && { correct: (await isCorrect(question, maxIndex(p)))! }),
  };
}

async function byTrial({ lab, chat, question, settings, call }: Session, ids: number[]): Promise<Reading> {
  const { phase } = await writeTurn(
    lab.engine,
    turnOf(chat, 'answer', ids, fillPrompt(settings, 'textReadOut')),
    {
      ...call,
      maxTokens: READ_OUT_TOKENS,
      isReadOut: true,
      onToken: ({ text, forced = '' }) => /\S.*\n/.test(text.slice(forced.length)),
    },
  );
  const trial = phase.text.slice(phase.forced?.length).trim().replace(/\n.*/s, '');
  const read = question.kind === 'free' ? null : readAnswer(question, phase.text);
  const correct = await isCorrect(question, read);
  return {
    answer: String(read ?? trial),
    confidence: Math.exp(-(mean(phase.tokens, ({ surprisal }) => surprisal) ?? Infinity)),
    trial,
    tokens: chat.encode(phase.forced ?? '').length + phase.tokens.length,
    ...(correct !== null && trial !== '' && { correct }),
  };
}

/** The belief after a turn's last token. The turn's steering is left out. */
export function readBelief(session: Session, turn: Turn): Promise<Reading> {
  const ids = stoppedIds(session.chat, turn);
  const read = session.question.choices.length > 0 ? amongOptions : byTrial;
  return readings(session.lab.engine, keyOf(session, ids), session.call, () => read(session, ids));
}

/** A turn as it stood after some of a phase's tokens. Where the model opens its thinking itself, it has not at 0. */
export function turnAt(start: Turn, phase: Phase, at: number): Turn {
  return { ...start, phase: at === 0 ? start.phase : cutAfter(phase, at) };
}

/** Follows one phase as it grows, and reads its belief at each checkpoint from `from` tokens on. */
export class BeliefTrack {
  private points: Belief[] = [];
  private readonly reads = new Map<number, Promise<void>>();
  private readonly checkpoints = new Set<number>();
  private readonly findCheckpoints: ReturnType<typeof checkpointFinder>;

  constructor(
    private readonly session: Session,
    private readonly start: Turn,
    private readonly onPoint: () => void,
    from = 0,
  ) {
    this.findCheckpoints = checkpointFinder(from);
    this.checkpoints.add(from);
    this.readAt(start.phase, from);
  }

  see(phase: Phase): void {
    for (const at of this.findCheckpoints(phase)) {
      this.checkpoints.add(at);
      this.readAt(phase, at);
    }
  }

  /** The points of the phase's first `count` tokens: without those of any other end, such as a halt. */
  upTo(count: number): Belief[] {
    return this.points.filter(({ at }) => at === count || (at < count && this.checkpoints.has(at)));
  }

  /** For the end of the phase, or of the part of a draft that counts. */
  seeEnd(phase: Phase): void {
    this.readAt(phase, phase.tokens.length);
  }

  async finished(): Promise<void> {
    await Promise.all(this.reads.values());
  }

  private readAt(phase: Phase, at: number): void {
    if (this.reads.has(at)) return;
    const read = readBelief(this.session, turnAt(this.start, phase, at)).then(
      (reading) => {
        this.points = [...this.points, { at, ...reading }].sort((a, b) => a.at - b.at);
        this.onPoint();
      },
      (error: unknown) => {
        // A reply that fits the context does not fail for a read-out that doesn't.
        if (!(error instanceof UserError && error.code === 'context-full')) throw error;
      },
    );
    // `finished` reports a failure.
    read.catch(() => {});
    this.reads.set(at, read);
  }
}
