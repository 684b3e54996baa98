/** Runs one method on one question, and grades it. */
import type { Call } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import { type Outcome, type Phase, readingCost, type Run, RUN_VERSION } from '../core/run.ts';
import { gradingOf, pluginEntry, type Settings } from '../core/settings.ts';
import { gradedText } from '../core/thinking.ts';
import { readAnswer } from '../grading/answers/read.ts';
import { afterWait, gradeTurn } from '../grading/grade-turn.ts';
import { optionsOf, pose } from '../prompting/pose.ts';
import { Session, type SessionOptions } from '../prompting/session.ts';
import { conversation, replyAfter, replyTo, shotMessages } from '../prompting/turn.ts';
import { answerSteered, type SteerOptions } from '../steering/delta.ts';
import { critiqueAndRefine, draftTurn, gate } from '../utd/loop.ts';
import { signalReader } from '../utd/signals.ts';
import { checkRunnable, type Lab } from './lab.ts';
import { writeThinking } from './end-thinking.ts';
import { holdVote } from './vote.ts';
import type { BuiltInSession } from './method.ts';
import { RunBelief } from './run-belief.ts';
import { withPluginsInUse } from './settings.ts';
import { methodOf, METHODS, settingsRead, sharesSamples } from './table.ts';

export type FirstAnswer = Pick<Outcome, 'initialGrade' | 'initialText'>;

export interface RunOptions
  extends Call, SteerOptions, Pick<SessionOptions, 'onUpdate' | 'onBegin' | 'written'> {
  /** Finish a halted draft, and keep the rest as the run's ghost. */
  keepDraft?: boolean;
  /** The vanilla answer, where it is known. A method that needs no such answer then writes none. */
  first?: FirstAnswer;
}

function methodSession(session: Session<Lab>, options: RunOptions): BuiltInSession {
  const { lab, chat, question, settings, call } = session;
  const kind = (): Phase['kind'] => (session.begunPhases > 0 ? 'answer' : 'thought');
  return {
    question,
    settings: settingsRead(settings),
    engine: lab.engine,
    signal: call.signal!,
    prompt: (name, answer) => session.prompt(name, answer),
    ask(message = pose(question, settings).task, { examples = [], start, temperature } = {}) {
      return session.write(
        replyTo(
          chat,
          kind(),
          conversation(settings, message, shotMessages(examples)),
          session.startOf(kind(), start),
        ),
        temperature,
      );
    },
    followUp: (turn, message, { start, temperature } = {}) =>
      session.write(replyAfter(chat, kind(), turn, message, start), temperature),
    answerIn: ({ phase }) => readAnswer(question, gradedText(phase), optionsOf(question, settings)),
    draft: () => session.write(draftTurn(session)),
    gate: (rethink) => gate(session, rethink, options.keepDraft),
    critique: (draft) => critiqueAndRefine(session, draft),
    steer: (draft) => answerSteered(session, options, draft),
    vote: () => holdVote(session),
    think: (rule) => writeThinking(session, rule),
  };
}

/** The vanilla answer, for a method that writes none. */
async function firstAnswer(session: Session<Lab>): Promise<FirstAnswer> {
  const turn = await session.generate(session.opening());
  return { initialGrade: await gradeTurn(session, turn), initialText: turn.phase.text };
}

async function perform(session: Session<Lab>, options: RunOptions): Promise<Outcome> {
  const { lab, question, settings } = session;
  const { run } = pluginEntry(settings, 'method', settings.method)
    ? lab.plugins!.methods[settings.method]!
    : METHODS[settings.method]!;
  const { drafts, reasons, waits, votes } = methodOf(settings);
  // A vote's vanilla answer costs less as one more row of its batch.
  const beside =
    votes && !drafts && !options.first && question.kind !== 'free' ? firstAnswer(session) : undefined;
  beside?.catch(() => {});
  const { last, initial } = await run(methodSession(session, options));
  const { phases } = session.outcome;
  // A halted draft is not among the phases as it was completed.
  const finalPhase = Math.max(0, phases.indexOf(last.phase));
  const readings = phases[0]!.readings?.[settings.signal];
  const isShared = session.outcome.votes && sharesSamples(settings);
  const outcome = {
    ...session.outcome,
    ...(finalPhase < phases.length - 1 && { finalPhase }),
    ...(readings && { signalTokens: isShared ? 0 : readingCost(readings) }),
  };
  if (question.kind === 'free') return outcome;
  const grade = await gradeTurn(session, last, reasons);
  if (!initial) return { ...outcome, grade, ...(options.first ?? (await (beside ?? firstAnswer(session)))) };
  const initialGrade = initial === last ? grade : await gradeTurn(session, initial);
  const mayBeSilent = waits && initial !== last && gradingOf(settings) !== 'forced';
  return {
    ...outcome,
    // Of a halted draft, only what was written can stand.
    grade: mayBeSilent
      ? afterWait(await gradeTurn(session, { ...initial, phase: phases[0]! }), grade)
      : grade,
    initialGrade,
    ...(!drafts && initial.phase !== phases[0] && { initialText: initial.phase.text }),
  };
}

/** What was finished when a run failed. */
function failed({ outcome, finishedPhases }: Session, { code, message }: UserError): Outcome {
  const phases = outcome.phases.slice(0, finishedPhases);
  const firedAt = phases.length > 0 ? outcome.firedAt : null;
  return { promptIds: outcome.promptIds, phases, firedAt, error: { code, message } };
}

/** Settings that cannot run are thrown, as is a cancel; a failure on the way is the run's `error`. */
export async function runMethod(
  lab: Lab,
  question: Question,
  given: Settings,
  options: RunOptions = {},
): Promise<Run> {
  options.signal?.throwIfAborted();
  const settings = withPluginsInUse(given);
  checkRunnable(lab, question, settings);
  if (methodOf(settings).gated && settings.tau === null)
    throw new UserError('bad-input', `${settings.method} needs a τ. Calibrate it, or set it.`);
  const over = new AbortController();
  const signal = AbortSignal.any(options.signal ? [options.signal, over.signal] : [over.signal]);
  const session = new Session(lab, question, settings, {
    ...options,
    signal,
    readSignals: signalReader(lab),
    onBegin(turn) {
      options.onBegin?.(turn);
      belief?.begin(turn);
    },
    onUpdate(outcome) {
      const shown = belief?.follow(outcome) ?? outcome;
      options.onUpdate?.(shown);
    },
  });
  const belief: RunBelief | undefined = settings.belief ? new RunBelief(session) : undefined;
  const head = { version: RUN_VERSION, model: lab.engine.info, question, settings } as const;
  try {
    const outcome = await perform(session, options);
    return { ...head, ...((await belief?.finish(outcome)) ?? outcome) };
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof UserError)) throw error;
    return { ...head, ...failed(session, error) };
  } finally {
    // Stops whatever was running beside the call that failed.
    over.abort();
  }
}
