/** Measures signals on a log's first answers, without writing those again. */
import { UserError } from '../core/errors.ts';
import { fingerprint } from '../core/hash.ts';
import { type Question, questionSchema } from '../core/question.ts';
import type { Settings } from '../core/settings.ts';
import { fromBase64, toBase64 } from '../core/values.ts';
import type { Lab } from '../methods/lab.ts';
import { methodOf, writesFirst } from '../methods/table.ts';
import { Session } from '../prompting/session.ts';
import { draftTurn } from '../utd/loop.ts';
import { checkMeasurable, meanState, meterFor } from '../utd/measure.ts';
import {
  defaultProbeLayer,
  fitProbe,
  type ProbedDraft,
  type ProbeFile,
  probeValue,
  tooFewDrafts,
} from '../utd/probe.ts';
import { wholeDraft } from '../utd/replay.ts';
import {
  MEASURED_SIGNALS,
  readingKey,
  signalOf,
  readsProbe,
  measuringSettings,
  type MeasuringSettings,
} from '../utd/signals.ts';
import type { Header, LogRecord, RunRecord } from './format.ts';
import { restoreOutcome } from './stored-outcome.ts';
import type { Study } from './study.ts';
import { type ReadRecord, writtenFor } from './written.ts';

/** The signals to measure, and the settings by which that differs from the log's. */
export interface SignalRequest extends MeasuringSettings {
  signals?: readonly string[];
  probeLayer?: number;
}

export interface SignalWork {
  /** Whether a question's first answer has all that was asked for, or there is no such answer to measure. */
  isDone(index: number): boolean;
  measure(index: number, signal: AbortSignal): AsyncIterable<LogRecord>;
  /** Fits the probe, if one is to be fitted. `records` has the scores that the log lacks. */
  fit(): Promise<{ records: LogRecord[]; probe?: ProbeFile; note?: string }>;
}

/** The settings of each signal that was asked for, and of the log's own. */
function signalSettings(
  { probe }: Lab,
  { settings }: Header,
  { signals = [], ...own }: SignalRequest,
): Settings[] {
  const {
    samples = settings.samples,
    sampleTemperature = settings.sampleTemperature,
    selfCheck = settings.selfCheck,
  } = own;
  const used = probe && { name: probe.name, hash: probe.hash };
  return [...new Set([settings.signal, ...signals])]
    .map((signal) => ({ ...settings, signal, samples, sampleTemperature, selfCheck, probe: used }))
    .filter((each) => signalOf(each).measure);
}

/** Refuses, before any work, signals that this job can't have. */
export function checkSignals(lab: Lab, header: Header, request: SignalRequest, sample: Question): void {
  const { signals = [], probeLayer = 0 } = request;
  const { layers } = lab.engine.info;
  const unknown = signals.find((signal) => !signalOf({ ...header.settings, signal }).measure);
  if (unknown !== undefined)
    throw new UserError(
      'bad-input',
      `"${unknown}" is no signal to measure. Choose from ${MEASURED_SIGNALS.join(', ')}: a log has each token’s own already.`,
    );
  if (probeLayer >= layers)
    throw new UserError(
      'bad-input',
      `Layer ${probeLayer} is out of range: this model has layers 0 to ${layers - 1}.`,
    );
  const methods = header.arms.map(({ method }) => methodOf(header.settings, method));
  const hasFirst = methods.some((method) =>
    header.settings.protocol === 'prompted' ? writesFirst(method) : method.drafts,
  );
  if (signals.length > 0 && !hasFirst)
    throw new UserError(
      'bad-input',
      'Signals are measured on first answers, which none of these methods logs. Add vanilla or always to them.',
    );
  for (const settings of signalSettings(lab, header, request)) {
    const willFit = readsProbe(signalOf(settings)) && !lab.probe && lab.engine.can.has('hidden');
    if (!willFit) checkMeasurable(lab, sample, settings);
  }
}

/** Undefined where there is nothing to measure. Without a probe in the lab, one is fitted to the log. */
export function signalWork(
  lab: Lab,
  study: Study,
  request: SignalRequest,
  read: ReadRecord,
): SignalWork | undefined {
  const { header, firsts } = study;
  const all = signalSettings(lab, header, request);
  if (all.length === 0) return undefined;
  const fitted = lab.probe ? undefined : all.find((settings) => readsProbe(signalOf(settings)));
  const begun = [...firsts.values()].find(({ state }) => state)?.state!.layer;
  const layer = request.probeLayer ?? begun ?? defaultProbeLayer(lab.engine.info);

  const lacking = (index: number): Settings[] =>
    all.filter((settings) => {
      const { measured, state, result } = firsts.get(index)!;
      return settings === fitted
        ? result.tokens > 0 && state?.layer !== layer
        : measured[settings.signal]?.key !== readingKey(settings);
    });

  async function* measure(index: number, signal: AbortSignal): AsyncGenerator<LogRecord> {
    const record = (await read(firsts.get(index)!.result.place)) as RunRecord;
    if (record.withoutText) return;
    const outcome = restoreOutcome(record.outcome);
    const question = questionSchema.parse(study.questions.get(index));
    for (const settings of lacking(index)) {
      const written = signalOf(settings).reads?.includes('samples')
        ? await writtenFor(study, index, settings, read)
        : [];
      const session = new Session(lab, question, settings, {
        signal,
        priority: 'background',
        written,
      });
      const start = { ...draftTurn(session), context: { ids: outcome.promptIds } };
      const draft = { ...start, phase: wholeDraft(outcome)! };
      try {
        if (settings === fitted) {
          const state = await meanState(session, draft, layer);
          yield {
            type: 'state',
            index,
            layer,
            state: toBase64(new Uint8Array(Float32Array.from(state).buffer)),
          };
          continue;
        }
        const { readings } = await meterFor(session, start)!(draft.phase, true);
        yield {
          type: 'signal',
          index,
          signal: settings.signal,
          key: readingKey(settings),
          under: measuringSettings(settings),
          readings: readings![settings.signal]!,
        };
      } catch (error) {
        // A draft that fills the context has no room for a read-out, and stays without this signal.
        if (!(error instanceof UserError && error.code === 'context-full')) throw error;
      }
    }
  }

  async function fit(): ReturnType<SignalWork['fit']> {
    if (!fitted) return { records: [] };
    const drafts: (ProbedDraft & { index: number })[] = [];
    for (const [index, { result, state }] of firsts) {
      const record = state && (await read(state.place));
      const correct = result.grade?.correct;
      if (record?.type !== 'state' || record.layer !== layer || correct == null) continue;
      const question = study.questions.get(index)!;
      drafts.push({
        index,
        question,
        state: new Float32Array(fromBase64(record.state).buffer),
        isWrong: !correct,
      });
    }
    const note = tooFewDrafts(drafts);
    if (note) return { records: [], note };
    const probe = fitProbe(header.model, layer, drafts);
    const key = fingerprint([probe.layer, probe.folds]);
    const records = drafts
      .filter(({ index }) => firsts.get(index)!.measured[fitted.signal]?.key !== key)
      .map(({ index, question, state }): LogRecord => {
        const reading = {
          at: firsts.get(index)!.result.tokens,
          value: probeValue(probe, question, state),
          tokens: 0,
        };
        return { type: 'signal', index, signal: fitted.signal, key, readings: [reading] };
      });
    return { records, probe };
  }

  return { isDone: (index) => !firsts.has(index) || lacking(index).length === 0, measure, fit };
}
