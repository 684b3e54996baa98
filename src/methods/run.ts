import type { Call } from '../core/engine.ts';
import { UserError } from '../core/errors.ts';
import type { Question } from '../core/question.ts';
import { type Outcome, type Run, RUN_VERSION } from '../core/run.ts';
import { gradingOf, type Method, type Settings } from '../core/settings.ts';
import { cotTurn, reflectTurn, vanillaTurn, waitTurn } from '../prompting/baselines.ts';
import type { Reply, Turn } from '../prompting/reply.ts';
import { deltaToText } from '../steering/carried.ts';
import { hiddenNorms } from '../steering/hidden.ts';
import { cosine, norm, steerOf } from '../steering/vectors.ts';
import { critiqueTurn, draftTurn, refinedTurn } from '../utd/protocols.ts';
import { haltAt } from '../utd/replay.ts';
import { crosses, firingPoint, signalValues, windowMean } from '../utd/window.ts';
import { Attempt } from './attempt.ts';
import { findTau } from '../utd/calibration.ts';
import { checkSource, deltaFor, originOf } from '../steering/delta.ts';
import { afterWait, checkGradable, gradeReply } from '../grading/grade-turn.ts';
import type { Lab } from './lab.ts';
import { engineMemo } from '../core/memo.ts';
import { METHOD_INFO } from './settings.ts';
import { generate, type Trial, trialOf } from '../prompting/session.ts';

export type FirstAnswer = Pick<Outcome, 'initialGrade' | 'initialText'>;

export interface RunOptions extends Call {
  /** Finish a halted draft, and keep the rest as the run's ghost. */
  keepDraft?: boolean;
  /** Keep a steered run's Δ, for a link to carry. */
  keepDelta?: boolean;
  /** The other questions of the job, for the `mean` and `shuffled` controls. Default: the built-in ones. */
  peers?: readonly Question[];
  /** The vanilla answer, where it is known. A method that needs no such answer then writes none. */
  first?: FirstAnswer;
  /** Gets the outcome so far, as a new value, after each token. A phase's `end` counts once it is over. */
  onUpdate?: (outcome: Outcome) => void;
}

/** The reply to grade, and the one from before any reflection where the method made it. */
interface Replies {
  last: Reply;
  initial?: Reply;
}

const promptNorms = engineMemo<number[]>(256);

async function twoTurns(attempt: Attempt, second: typeof waitTurn): Promise<Replies> {
  const initial = await attempt.write(vanillaTurn(attempt.trial));
  return { initial, last: await attempt.write(second(attempt.trial, initial)) };
}

async function deliberate(attempt: Attempt, draft: Reply): Promise<Reply> {
  const critique = await attempt.write(critiqueTurn(attempt.trial, draft));
  return attempt.write(refinedTurn(attempt.trial, draft, critique));
}

async function answerSteered(
  attempt: Attempt,
  { peers, keepDelta }: RunOptions,
  draft?: Reply,
): Promise<Reply> {
  const { trial } = attempt;
  const { lab, settings, call } = trial;
  const { source } = settings;
  const turn: Turn = { ...vanillaTurn(trial), kind: draft ? 'answer' : 'thought' };
  if (settings.alpha === 0) {
    attempt.update({ steering: { source, norm: 0, chargedTokens: 0 } });
    return attempt.write(turn);
  }
  const { ids } = turn.context;
  const { delta, tokens } = await deltaFor(trial, peers);
  const steer = steerOf(delta, settings, ids.length);
  const norms = await promptNorms(lab.engine, ids, call, () => hiddenNorms(lab.engine, ids, call));
  // A prompted draft is the start of the pair's first answer, and is counted as a phase.
  const counted = draft && !lab.carried && settings.protocol === 'prompted' ? draft.phase.tokens.length : 0;
  const chargedTokens = Math.max(0, tokens - counted);
  const origin = originOf(lab, source);
  const file = lab.carried?.file ?? (origin === 'pair' ? undefined : lab[origin]);
  const mean = origin === 'trigger' ? lab.trigger?.mean[steer.layer] : undefined;
  attempt.update({
    steering: {
      source,
      norm: norm(steer.vector),
      hiddenNorm: norms[steer.layer],
      chargedTokens,
      ...(file && { file: { name: file.name, hash: file.hash } }),
      ...(keepDelta && { delta: deltaToText(delta) }),
      ...(mean && { meanCosine: cosine(delta, mean) }),
    },
  });
  return attempt.write({ ...turn, context: { ids, steer } });
}

/** Drafts, and calls `rethink` if uncertainty crosses τ. */
async function gated(
  attempt: Attempt,
  { keepDraft }: RunOptions,
  rethink: (draft: Reply) => Promise<Reply>,
): Promise<Replies> {
  const { trial } = attempt;
  const { signal, window, halt } = trial.settings;
  const tau = trial.settings.tau!;
  const turn = draftTurn(trial);
  // The initial grade is that of the complete draft.
  const needsRest = keepDraft || trial.question.kind !== 'free';
  let firedAt: number | null = null;
  let second: Promise<Reply> | undefined;

  attempt.begin(turn);
  const initial = await generate(trial, turn, (phase) => {
    if (second) return keepDraft ? attempt.update({ ghost: haltAt(phase, firedAt!).ghost }) : false;
    const index = phase.tokens.length - 1;
    const mean = windowMean(signalValues(phase.tokens, signal), window, index, false);
    if (firedAt === null && crosses(mean, tau)) firedAt = index;
    if (firedAt === null || halt === 'end') return attempt.show(phase, { firedAt });

    const halted = haltAt(phase, firedAt).phase;
    attempt.finish(halted, { firedAt });
    // The rest of the draft is written beside the second thoughts, which are awaited below.
    second = rethink({ context: turn.context, phase: halted });
    second.catch(() => {});
    return !needsRest;
  });

  if (second) {
    if (keepDraft) attempt.update({ ghost: haltAt(initial.phase, firedAt!).ghost });
    return { initial, last: await second };
  }
  firedAt = firingPoint(signalValues(initial.phase.tokens, signal), window, tau);
  attempt.finish(initial.phase, { firedAt });
  return { initial, last: firedAt === null ? initial : await rethink(initial) };
}

const METHOD_TABLE: Record<Method, (attempt: Attempt, options: RunOptions) => Promise<Replies>> = {
  async vanilla(attempt) {
    const initial = await attempt.write(vanillaTurn(attempt.trial));
    return { initial, last: initial };
  },
  cot: async (attempt) => ({ last: await attempt.write(cotTurn(attempt.trial)) }),
  wait: (attempt) => twoTurns(attempt, waitTurn),
  reflect: (attempt) => twoTurns(attempt, reflectTurn),
  async always(attempt) {
    const initial = await attempt.write(draftTurn(attempt.trial));
    return { initial, last: await deliberate(attempt, initial) };
  },
  utd: (attempt, options) => gated(attempt, options, (draft) => deliberate(attempt, draft)),
  steer: async (attempt, options) => ({ last: await answerSteered(attempt, options) }),
  'utd-steer': (attempt, options) =>
    gated(attempt, options, (draft) => answerSteered(attempt, options, draft)),
};

/** The vanilla answer, for a method that writes none. */
async function firstAnswer(trial: Trial): Promise<FirstAnswer> {
  const reply = await generate(trial, vanillaTurn(trial));
  return { initialGrade: await gradeReply(trial, reply), initialText: reply.phase.text };
}

async function perform(attempt: Attempt, options: RunOptions): Promise<Outcome> {
  const { trial } = attempt;
  const { method } = trial.settings;
  const { last, initial } = await METHOD_TABLE[method](attempt, options);
  if (trial.question.kind === 'free') return attempt.outcome;
  const grade = await gradeReply(trial, last, method === 'cot');
  if (!initial) return { ...attempt.outcome, grade, ...(options.first ?? (await firstAnswer(trial))) };
  const initialGrade = initial === last ? grade : await gradeReply(trial, initial);
  const mayBeSilent = method === 'wait' && gradingOf(trial.settings) === 'text';
  return { ...attempt.outcome, grade: mayBeSilent ? afterWait(initialGrade, grade) : grade, initialGrade };
}

/** Refuses, before any work, what this lab cannot run or grade. */
export function checkRunnable(lab: Lab, question: Question, settings: Settings): void {
  checkGradable(lab, question);
  if (METHOD_INFO[settings.method].steers) checkSource(lab, settings);
}

async function withTau(lab: Lab, settings: Settings): Promise<Settings> {
  if (settings.tau !== null || !METHOD_INFO[settings.method].gated) return settings;
  const found = await findTau(lab, settings);
  if (found) return { ...settings, tau: found.tau };
  throw new UserError(
    'bad-input',
    'τ is not calibrated for this model and these prompts. Calibrate it, or set τ.',
  );
}

/**
 * Runs one method on one question. A null τ is taken from the lab's calibrations. Settings that cannot
 * run are thrown, as is a cancel; a failure on the way is the run's `error`.
 */
export async function runMethod(
  lab: Lab,
  question: Question,
  given: Settings,
  options: RunOptions = {},
): Promise<Run> {
  options.signal?.throwIfAborted();
  checkRunnable(lab, question, given);
  const settings = await withTau(lab, given);
  const over = new AbortController();
  const signal = AbortSignal.any(options.signal ? [options.signal, over.signal] : [over.signal]);
  const attempt = new Attempt(trialOf(lab, question, settings, { ...options, signal }), options.onUpdate);
  const head = { version: RUN_VERSION, model: lab.engine.info, question, settings } as const;
  try {
    return { ...head, ...(await perform(attempt, options)) };
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof UserError)) throw error;
    return { ...head, ...attempt.failed(error) };
  } finally {
    // Stops whatever was running beside the call that failed.
    over.abort();
  }
}
