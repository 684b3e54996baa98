/** Any signal of a log with any of its second thoughts, as if that gated method had been run. */
import { sum } from 'd3-array';
import { isEqual } from 'es-toolkit/predicate';
import { UserError } from '../core/errors.ts';
import { readingCost } from '../core/run.ts';
import { pluginEntry, withMethodDefaults } from '../core/settings.ts';
import { GATED_METHODS, methodOf, sharesSamples, writesFirst } from '../methods/table.ts';
import { carriesOn } from '../steering/after-halt.ts';
import type { Draft, Gate, HaltingPoint } from '../utd/replay.ts';
import {
  fitToSignal,
  MEASURED_SIGNALS,
  SIGNAL_NAMES,
  signalOf,
  measuringSettings,
  type MeasuringSettings,
  readsProbe,
} from '../utd/signals.ts';
import { PAPER_PRESET } from '../utd/threshold.ts';
import { type Arm, sweptMethod } from './format.ts';
import { type Result, seriesIn, type Study } from './study.ts';

/** The signals that were measured under one setting on some questions, and under another on others. Shards fit a probe each. */
export function mixedSignals({ firsts }: Study): string[] {
  return MEASURED_SIGNALS.filter((signal) => {
    const keys = new Set([...firsts.values()].flatMap(({ measured }) => measured[signal]?.key ?? []));
    return keys.size > 1 && !readsProbe(signalOf({ signal }));
  });
}

export const whyMixed = (signal: string): string =>
  `The signal ${signal} is left out, since it was not measured under the same settings on all questions. “thinktwice signals” measures it again.`;

/** The signals that any of a log's first answers has, but for mixed ones. */
export function loggedSignals(study: Study): string[] {
  const known = new Set<string>();
  for (const { series, measured } of study.firsts.values())
    for (const name of [...Object.keys(series), ...Object.keys(measured)]) known.add(name);
  for (const name of mixedSignals(study)) known.delete(name);
  return [...new Set([...SIGNAL_NAMES, ...known])].filter((name) => known.has(name));
}

/** Where a signal was measured under other settings than the log's, those. */
export function measuredUnder({ header, firsts }: Study, signal: string): MeasuringSettings | undefined {
  const { under } = [...firsts.values()].find(({ measured }) => measured[signal])?.measured[signal] ?? {};
  return isEqual(under, measuringSettings({ ...header.settings, signal })) ? undefined : under;
}

/** The arm that has a gated method's second thought on every question. A grid of steering has no one such arm, nor has steering that carries a draft on. */
export function ungatedArm({ header: { settings, arms, plan } }: Study, method: string): Arm | undefined {
  const { ungated } = methodOf(settings, method);
  const { steers, waits } = methodOf(settings, ungated ?? method);
  const isReplaced = pluginEntry(settings, 'method', ungated) && !pluginEntry(settings, 'method', method);
  if (
    isReplaced ||
    (steers && (plan.type === 'steering' || carriesOn(settings))) ||
    (waits && settings.protocol !== 'prompted')
  )
    return undefined;
  return arms.find((arm) => arm.method === ungated);
}

/** The gated methods that a log can replay, its own first. */
export function loggedMethods(study: Study): string[] {
  const { header, firsts } = study;
  const own = sweptMethod(header);
  const wasRun = (method: string): boolean => method === own && header.arms.some((arm) => arm.method === own);
  const gated = [...new Set([own, ...GATED_METHODS])].filter(
    (method) => methodOf(header.settings, method).gated,
  );
  return firsts.size === 0 ? [] : gated.filter((method) => wasRun(method) || ungatedArm(study, method));
}

export function ownGate(study: Study): Gate {
  const { settings } = study.header;
  const signals = loggedSignals(study);
  return {
    signal: signals.includes(settings.signal) ? settings.signal : (signals[0] ?? settings.signal),
    method: loggedMethods(study)[0] ?? sweptMethod(study.header),
  };
}

/** Refuses a gate that a log can't replay, and says how to get it. */
export function checkGate(study: Study, { signal, method }: Partial<Gate>): void {
  const [signals, methods, [file]] = [loggedSignals(study), loggedMethods(study), study.files];
  const { settings } = study.header;
  if (mixedSignals(study).includes(signal!)) throw new UserError('bad-input', whyMixed(signal!));
  if (signal !== undefined && !signals.includes(signal)) {
    const advice = MEASURED_SIGNALS.includes(signal)
      ? ` “thinktwice signals ${file} --signal ${signal}” measures it.`
      : '';
    throw new UserError(
      'bad-input',
      `${file} has no signal "${signal}". It has ${signals.join(', ') || 'no first answers'}.${advice}`,
    );
  }
  if (method !== undefined && !methods.includes(method)) {
    const { gated, ungated } = methodOf(settings, method);
    const cause = gated
      ? `Replaying it needs vanilla and ${ungated} among a log’s methods`
      : `The methods with a gate are ${GATED_METHODS.join(', ')}`;
    throw new UserError('bad-input', `${file} can’t replay "${method}". ${cause}.`);
  }
}

/** Whether a log's settings halt drafts, while it compares second thoughts and has only those of whole ones. */
function lacksHalts(study: Study, method: string): boolean {
  const { settings, plan, arms } = study.header;
  const isRun = plan.type === 'thresholds' || arms.some((arm) => arm.method === method);
  if (settings.halt === 'end' || isRun || !ungatedArm(study, method) || loggedMethods(study).length < 2)
    return false;
  return [...study.drafts.values()].every(({ critiques }) =>
    [...critiques.keys()].every((at) => at === 'end'),
  );
}

/** A study whose `drafts` are those of a gate, with the signal's tokens charged. Under any gate but the log's own, drafts end. */
export function underGate(study: Study, asked: Partial<Gate> = {}): Study {
  const { header, firsts } = study;
  const own = asked.signal && asked.method ? undefined : ownGate(study);
  const gate = { signal: asked.signal ?? own!.signal, method: asked.method ?? own!.method };
  const isSwept = gate.method === sweptMethod(header);
  const isOwn = isSwept && gate.signal === header.settings.signal && !lacksHalts(study, gate.method);
  const wasMeasured = signalOf(header.settings).readAt;
  const arm = ungatedArm(study, gate.method);
  const second = arm && methodOf(header.settings, arm.method);
  if (isOwn && !wasMeasured && (!second || second.drafts)) return study;

  const settings = fitToSignal({
    ...header.settings,
    signal: gate.signal,
    ...(wasMeasured && { window: PAPER_PRESET.window }),
    ...(!isOwn && { halt: 'end' as const, tau: null }),
  });
  const { sampleTemperature } = withMethodDefaults(settings);
  const isShared =
    sharesSamples({ ...settings, method: gate.method }) &&
    (measuredUnder(study, gate.signal)?.sampleTemperature ?? sampleTemperature) === sampleTemperature;
  const drafts = new Map<number, Draft<Result>>();
  for (const [index, first] of firsts) {
    const signal = seriesIn(first, gate.signal);
    if (!signal) continue;
    const { readings = [] } = first.measured[gate.signal] ?? {};
    const charged = (result: Result, at: HaltingPoint, shares = false): Result => {
      const read = readingCost(at === 'end' ? readings : readings.filter((reading) => reading.at <= at + 1));
      const signalTokens = shares
        ? Math.max(0, read - sum(result.votes ?? [], ({ tokens }) => tokens))
        : read;
      return { ...result, signalTokens, tokens: result.tokens - (result.signalTokens ?? 0) + signalTokens };
    };
    const seconds = new Map(isSwept ? study.drafts.get(index)?.critiques : []);
    const ungated = arm && study.results.get(arm.name)!.get(index);
    if (ungated && !seconds.has('end')) {
      const tokens = ungated.tokens + (writesFirst(second!) ? 0 : first.result.tokens);
      seconds.set('end', { ...ungated, tokens, fired: true, initial: first.result.grade });
    }
    const critiques = new Map(
      [...seconds].map(([at, result]) => [at, charged(result, at, isShared)] as const),
    );
    drafts.set(index, { signal, unfired: charged(first.result, 'end'), critiques });
  }
  const plan = isOwn ? header.plan : ({ type: 'methods' } as const);
  return { ...study, header: { ...header, settings, plan }, drafts, gate };
}
