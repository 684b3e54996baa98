import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import type { Question } from '../core/question.ts';
import type { Settings, Signal } from '../core/settings.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';
import { draftTurn } from './protocols.ts';
import { DEFAULT_RATE, tauForRate, type Threshold } from './threshold.ts';
import { peakMean, signalValues } from './window.ts';
import {
  type Calibration,
  CALIBRATION_VERSION,
  calibrationKey,
  calibrationSchema,
} from './calibration-store.ts';
import { runJob } from '../core/job.ts';
import type { Lab } from '../methods/lab.ts';
import { DEFAULT_MAX_TOKENS } from '../methods/settings.ts';
import { generate, trialOf } from '../prompting/session.ts';

const CONCURRENCY = 16;
const DECIMALS = 4;

type Reading = Pick<Settings, 'signal' | 'window' | 'maxTokens'>;

export interface CalibratedTau extends Threshold {
  calibration: Calibration;
}

export interface CalibrateOptions extends Watch {
  /** Default: the built-in questions. */
  dataset?: { name: string; questions: readonly Question[] };
  rate?: number;
}

/** Each draft's highest window mean. */
export function calibrationPeaks(
  { drafts }: Calibration,
  { signal, window, maxTokens }: Reading,
): (number | null)[] {
  return drafts.map((draft) => peakMean(draft[signal].slice(0, maxTokens), window));
}

export function tauFrom(calibration: Calibration, reading: Reading, rate = calibration.rate): CalibratedTau {
  return { ...tauForRate(calibrationPeaks(calibration, reading), rate), calibration };
}

/** "fires on 16 of 40 built-in questions". */
export function describeTau({ fired, total, calibration }: CalibratedTau): string {
  return `fires on ${fired} of ${total} ${calibration.questions}`;
}

/** The default τ for these settings, where there is a calibration for them. */
export async function findTau(
  { engine, calibrations }: Lab,
  settings: Settings,
): Promise<CalibratedTau | undefined> {
  const key = calibrationKey(engine.info, settings);
  const packed = (engine.tuning?.calibrations ?? []).flatMap(
    (item) => calibrationSchema.safeParse(item).data ?? [],
  );
  const candidates = [
    ...((await calibrations?.find(key, engine.info.name)) ?? []),
    ...packed.filter((item) => item.key.prompt === key.prompt),
  ];
  // Drafts that were cut short say too little about longer ones.
  const needed = Math.min(settings.maxTokens, DEFAULT_MAX_TOKENS);
  const calibration = candidates.find(
    ({ maxTokens, drafts }) =>
      maxTokens >= needed || drafts.every(({ surprisal }) => surprisal.length < maxTokens),
  );
  return calibration && tauFrom(calibration, settings);
}

/** Drafts an answer to every question, and keeps the result as the default for this set-up. */
export async function calibrate(
  lab: Lab,
  settings: Settings,
  { dataset, rate = DEFAULT_RATE, ...watch }: CalibrateOptions = {},
): Promise<CalibratedTau> {
  const questions = dataset?.questions ?? BUILT_IN_QUESTIONS;
  const results = new Array<Calibration['drafts'][number] | UserError>(questions.length);

  async function draft(index: number, signal: AbortSignal): Promise<void> {
    const trial = trialOf(lab, questions[index]!, settings, { signal, priority: 'background' });
    try {
      const { tokens } = (await generate(trial, draftTurn(trial))).phase;
      const series = (name: Signal): number[] =>
        signalValues(tokens, name).map((value) => +value.toFixed(DECIMALS));
      results[index] = {
        surprisal: series('surprisal'),
        entropy: series('entropy'),
        margin: series('margin'),
      };
    } catch (error) {
      // Any other failure is the device's, and would spoil the rest too.
      if (!(error instanceof UserError && error.code === 'context-full')) throw error;
      results[index] = error;
    }
  }
  const groups = questions.map((_, index) => [index]);
  await runJob(groups, draft, { ...watch, label: 'Calibrating τ', concurrency: CONCURRENCY, finished: 0 });
  watch.signal?.throwIfAborted();

  const drafts = results.flatMap((result) => (result instanceof UserError ? [] : [result]));
  if (drafts.length === 0)
    throw results[0] ?? new UserError('bad-input', 'There are no questions to calibrate on.');
  const calibration: Calibration = {
    version: CALIBRATION_VERSION,
    key: calibrationKey(lab.engine.info, settings),
    model: lab.engine.info.name,
    questions: questions.every((item) => BUILT_IN_QUESTIONS.includes(item))
      ? 'built-in questions'
      : `questions of ${dataset!.name}`,
    rate,
    maxTokens: settings.maxTokens,
    drafts,
    failed: questions.length - drafts.length,
  };
  const result = tauFrom(calibration, settings);
  await lab.calibrations?.save(calibration);
  return result;
}
