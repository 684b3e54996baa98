import { UserError } from '../core/errors.ts';
import { DEFAULT_CONCURRENCY, runJob } from '../core/job.ts';
import type { Watch } from '../core/progress.ts';
import type { Question } from '../core/question.ts';
import { isMeasuredBy, signalIn, TOKEN_SIGNALS, withSignals } from '../core/run.ts';
import { DEFAULT_MAX_TOKENS, type Settings } from '../core/settings.ts';
import { checkRoom } from '../prompting/room.ts';
import { Session } from '../prompting/session.ts';
import { BUILT_IN_QUESTIONS } from '../tasks/built-in.ts';
import {
  type Calibration,
  CALIBRATION_VERSION,
  calibrationKey,
  type Calibrations,
  calibrationSchema,
} from './calibration-store.ts';
import { draftTurn } from './loop.ts';
import { checkMeasurable, type MeasuringLab, meterFor } from './measure.ts';
import { signalReader, signalSeries } from './signals.ts';
import { type ChosenTau, DEFAULT_RATE, peakMean, tauForRate } from './threshold.ts';

const DECIMALS = 4;

export interface CalibrationLab extends MeasuringLab {
  calibrations?: Calibrations;
}

type CalibrationDraft = Calibration['drafts'][number];
type Reading = Pick<Settings, 'signal' | 'window' | 'maxTokens'>;

export interface CalibratedTau extends ChosenTau {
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
  return drafts.map((draft) => peakMean(signalIn(draft, signal)!.slice(0, maxTokens), window));
}

export function tauFrom(calibration: Calibration, reading: Reading): CalibratedTau {
  return { ...tauForRate(calibrationPeaks(calibration, reading), calibration.rate), calibration };
}

/** "fires on 16 of 40 built-in questions". */
export function describeTau({ fired, total, calibration }: CalibratedTau): string {
  return `fires on ${fired} of ${total} ${calibration.questions}`;
}

/** The default τ for these settings, where there is a calibration for them. */
export async function findTau(
  { engine, calibrations }: CalibrationLab,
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
  lab: CalibrationLab,
  settings: Settings,
  { dataset, rate = DEFAULT_RATE, ...watch }: CalibrateOptions = {},
): Promise<CalibratedTau> {
  const questions = dataset?.questions ?? BUILT_IN_QUESTIONS;
  checkRoom(lab.engine, questions, settings, { phases: 1 });
  for (const question of questions) checkMeasurable(lab, question, settings);
  const results = new Array<CalibrationDraft | UserError>(questions.length);

  async function draft(index: number, signal: AbortSignal): Promise<void> {
    const options = { signal, priority: 'background', readSignals: signalReader(lab) } as const;
    const session = new Session(lab, questions[index]!, { ...settings, prefill: undefined }, options);
    try {
      const turn = draftTurn(session);
      const { phase } = await session.generate(turn);
      const measured = (await meterFor(session, turn)?.(phase, true)) ?? phase;
      const rounded = (name: string): number[] =>
        signalSeries(measured, { ...settings, signal: name }).map((value) =>
          value === -Infinity ? 0 : +value.toFixed(DECIMALS),
        );
      results[index] = withSignals(
        [...new Set([...TOKEN_SIGNALS, settings.signal])].filter((name) =>
          isMeasuredBy(lab.engine.info, name),
        ),
        rounded,
      ) as CalibrationDraft;
    } catch (error) {
      // Any other failure is the device's, and would spoil the rest too.
      if (!(error instanceof UserError && error.code === 'context-full')) throw error;
      results[index] = error;
    }
  }
  const groups = questions.map((_, index) => [index]);
  await runJob(groups, draft, {
    ...watch,
    label: 'Calibrating τ',
    concurrency: DEFAULT_CONCURRENCY,
    finished: 0,
  });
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
