/** The table of signals: the measures of uncertainty that a gate can read. Higher means less sure. */
import { mean, sum } from 'd3-array';
import { pickBy } from 'es-toolkit/object';
import { leadingShare } from '../belief/curve.ts';
import type { Engine } from '../core/engine.ts';
import { fingerprint } from '../core/hash.ts';
import { type Belief, type Phase, type Reading, type RunToken, seriesOf, signalValues } from '../core/run.ts';
import { type MethodSetting, pluginEntry, type Settings, withMethodDefaults } from '../core/settings.ts';
import type { WriteOptions } from '../prompting/turn.ts';
import type { Probe } from './probe.ts';

export interface SignalInfo {
  label: string;
  description: string;
  unit: string;
  /** The value at which the page's hottest colour starts. Fixed, so that colours compare between runs. */
  high: number;
  /** The least that an axis spans. */
  axis: number;
  /** The end of τ's slider. */
  mostTau: number;
  /** Where τ starts in the page while there is no calibration. */
  guessedTau: number;
  /** Absent for a signal of each token. The others take no window. */
  readAt?: 'checkpoints' | 'end';
  /** The settings that its values depend on. */
  reads?: readonly MethodSetting[];
  measure?(draft: MeasuredDraft): Promise<Omit<Reading, 'at'>>;
}

/** A draft, as far as the token at which a signal is read. */
export interface MeasuredDraft {
  belief(): Promise<Omit<Belief, 'at'>>;
  /** The probability of "Yes" against "No", when the model is asked whether its answer is right. */
  selfCheck(): Promise<{ yes: number; tokens: number }>;
  samples(): Promise<{ agrees: boolean; tokens: number }[]>;
  /** The lab's probe's probability that it is wrong. */
  probe(): Promise<number>;
}

export interface SignalDef extends Partial<Pick<SignalInfo, 'label' | 'description' | 'unit' | 'high'>> {
  /** `before` are the earlier tokens of the same phase. */
  read(token: RunToken, before: readonly RunToken[]): number;
}

const SHARE = { high: 1, axis: 1, mostTau: 1, guessedTau: 0.5 };

const SIGNALS: Record<string, SignalInfo> = {
  surprisal: {
    label: 'Surprisal',
    description: 'How unlikely the model found the token that it wrote: −ln p.',
    unit: 'nats',
    high: 2.4,
    axis: 2,
    mostTau: 3,
    guessedTau: 0.8,
  },
  entropy: {
    label: 'Entropy',
    description: 'How widely the model spread its bets over all tokens.',
    unit: 'nats',
    high: 4.2,
    axis: 3,
    mostTau: 5,
    guessedTau: 1.8,
  },
  margin: {
    label: 'Margin',
    description: 'How close the runner-up came to the likeliest token.',
    unit: '1 − p₁ + p₂',
    high: 0.9,
    axis: 1,
    mostTau: 1,
    guessedTau: 0.55,
  },
  belief: {
    ...SHARE,
    label: 'Belief',
    description: 'How far the leading answer is from certain, if the model is stopped after a sentence.',
    unit: '1 − p',
    readAt: 'checkpoints',
    async measure(draft) {
      const belief = await draft.belief();
      return { value: 1 - leadingShare(belief), tokens: belief.tokens! };
    },
  },
  probe: {
    ...SHARE,
    label: 'Probe',
    description: 'What a linear read of one layer’s mean state makes of the finished draft.',
    unit: 'p of wrong',
    readAt: 'end',
    reads: ['probe'],
    measure: async (draft) => ({ value: await draft.probe(), tokens: 0 }),
  },
  'p-true': {
    ...SHARE,
    label: 'P(true)',
    description: 'How unlikely the model is to call its finished draft right, when it is asked.',
    unit: '1 − p',
    readAt: 'end',
    reads: ['selfCheck'],
    async measure(draft) {
      const { yes, tokens } = await draft.selfCheck();
      return { value: 1 - yes, tokens };
    },
  },
  agreement: {
    ...SHARE,
    label: 'Agreement',
    description: 'The share of sampled answers that differ from the finished draft’s.',
    unit: 'share that differ',
    readAt: 'end',
    reads: ['samples', 'sampleTemperature'],
    async measure(draft) {
      const samples = await draft.samples();
      return {
        value: mean(samples, ({ agrees }) => Number(!agrees))!,
        tokens: sum(samples, ({ tokens }) => tokens),
      };
    },
  },
};

export const SIGNAL_NAMES = Object.keys(SIGNALS);
/** Those that take work of the model, and so are known only where they were asked for. */
export const MEASURED_SIGNALS = SIGNAL_NAMES.filter((name) => SIGNALS[name]!.measure);

/** Of a built-in signal, or of a plug-in's as the settings record it. */
export function signalOf(settings: Pick<Settings, 'signal' | 'plugins'>): SignalInfo {
  const { signal } = settings;
  const found =
    pluginEntry(settings, 'signal', signal) ?? (SIGNAL_NAMES.includes(signal) ? SIGNALS[signal] : undefined);
  const { label = signal, description = '', unit = '', high = 1 } = found ?? {};
  return { axis: high, mostTau: 2 * high, guessedTau: high / 2, ...found, label, description, unit, high };
}

/** Whether a signal, or a method that is gated on it, takes a probe's file. */
export const readsProbe = ({ reads = [] }: Pick<SignalInfo, 'reads'>): boolean => reads.includes('probe');

type Named = Pick<Settings, 'signal' | 'plugins'>;

/** A signal's value at each token of a draft. One that the draft lacks never fires. */
export function signalSeries(
  { tokens, readings }: Pick<Phase, 'tokens' | 'readings'>,
  settings: Named,
): number[] {
  const { signal } = settings;
  return signalOf(settings).readAt
    ? seriesOf(readings?.[signal] ?? [], tokens.length)
    : signalValues(tokens, signal);
}

/** The signal that each token has under these settings: their own, or else the first. */
export const tokenSignalFor = (settings: Named): string =>
  signalOf(settings).readAt ? SIGNAL_NAMES[0]! : settings.signal;

/** The window and the halt as a signal allows them. */
export function fitToSignal<Given extends Named & Pick<Settings, 'window' | 'halt'>>(settings: Given): Given {
  const { readAt } = signalOf(settings);
  return { ...settings, ...(readAt && { window: 1 }), ...(readAt === 'end' && { halt: 'end' }) };
}

export type MeasuringSettings = Partial<Pick<Settings, 'samples' | 'sampleTemperature' | 'selfCheck'>>;

/** The settings that a signal's values depend on, but for a probe's file. */
export function measuringSettings(settings: Settings): MeasuringSettings {
  const { samples, sampleTemperature, selfCheck } = withMethodDefaults(settings);
  const { reads = [] } = signalOf(settings);
  return pickBy({ samples, sampleTemperature, selfCheck }, (_, name) => reads.includes(name));
}

/** Tells a measured signal's values from those under other settings. */
export function readingKey(settings: Settings): string {
  const all = { ...withMethodDefaults(settings), probe: settings.probe?.hash };
  return fingerprint((signalOf(settings).reads ?? []).map((name) => all[name]));
}

export interface SignalLab {
  engine: Engine;
  probe?: Probe;
  plugins?: { signals: Record<string, SignalDef> };
}

/** Reads the signals that a token lacks as fields of its own, if there are any. */
export function signalReader({ plugins }: SignalLab): WriteOptions['readSignals'] {
  const further = Object.entries(plugins?.signals ?? {});
  if (further.length === 0) return undefined;
  return (token, before) =>
    Object.fromEntries(further.map(([name, { read }]) => [name, read(token, before)]));
}
