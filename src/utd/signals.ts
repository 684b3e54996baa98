/** The table of signals: the measures of uncertainty that a gate can read. Higher means less sure. */
import type { Engine } from '../core/engine.ts';
import { isTokenSignal, type RunToken } from '../core/run.ts';
import { pluginEntry, type Settings } from '../core/settings.ts';
import type { WriteOptions } from '../prompting/turn.ts';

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
}

export interface SignalDef extends Partial<Pick<SignalInfo, 'label' | 'description' | 'unit' | 'high'>> {
  /** `before` are the earlier tokens of the same phase. */
  read(token: RunToken, before: readonly RunToken[]): number;
}

export const SIGNALS: Record<string, SignalDef & Partial<SignalInfo>> = {
  surprisal: {
    label: 'Surprisal',
    description: 'How unlikely the model found the token that it wrote: −ln p.',
    unit: 'nats',
    high: 2.4,
    axis: 2,
    mostTau: 3,
    guessedTau: 0.8,
    read: (token) => token.surprisal,
  },
  entropy: {
    label: 'Entropy',
    description: 'How widely the model spread its bets over all tokens.',
    unit: 'nats',
    high: 4.2,
    axis: 3,
    mostTau: 5,
    guessedTau: 1.8,
    read: (token) => token.entropy,
  },
  margin: {
    label: 'Margin',
    description: 'How close the runner-up came to the likeliest token.',
    unit: '1 − p₁ + p₂',
    high: 0.9,
    axis: 1,
    mostTau: 1,
    guessedTau: 0.55,
    read: (token) => token.margin,
  },
};

export const SIGNAL_NAMES = Object.keys(SIGNALS);

/** Of a built-in signal, or of a plug-in's as the settings record it. */
export function signalOf(settings: Pick<Settings, 'signal' | 'plugins'>): SignalInfo {
  const { signal } = settings;
  const found = SIGNAL_NAMES.includes(signal) ? SIGNALS[signal] : pluginEntry(settings, 'signal', signal);
  const { label = signal, description = '', unit = '', high = 1 } = found ?? {};
  return { axis: high, mostTau: 2 * high, guessedTau: high / 2, ...found, label, description, unit, high };
}

export interface SignalLab {
  engine: Engine;
  plugins?: { signals: Record<string, SignalDef> };
}

/** Reads the signals that a token lacks as fields of its own, if there are any. */
export function signalReader({ plugins }: SignalLab): WriteOptions['readSignals'] {
  const further = Object.entries({ ...SIGNALS, ...plugins?.signals }).filter(
    ([name]) => !isTokenSignal(name),
  );
  if (further.length === 0) return undefined;
  return (token, before) =>
    Object.fromEntries(further.map(([name, { read }]) => [name, read(token, before)]));
}
