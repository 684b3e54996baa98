/** What a comparison is given, what it finds, and how that is printed. */
import type { DecodeOptions, Measured } from '../src/benchmark/measure.ts';

export interface Plan {
  model: string;
  rounds: number;
  threads: number;
  /** Timed steps of a decoding run. */
  tokens: number;
  dataset?: string;
  limit: number;
  maxTokens: number;
  /** Of our `eval`. In f32 it should write the very text that PyTorch does. */
  weights: 'q8' | 'f32';
  /** PyTorch's batch sizes, and the slots of llama.cpp's server. */
  batch: number[];
  /** What to race against llama.cpp. */
  works: string[];
  /** The ONNX builds to try in transformers.js. */
  builds: string[];
}

/** The length of the prompt before every timed decoding. */
export const CONTEXT = 64;

/** How our engine decodes in every race. */
export function ourDecode(round: number, tokens: number): DecodeOptions {
  return { round, tokens, context: CONTEXT, steered: true };
}

export interface Entry extends Measured {
  name: string;
  /** Mean KL from the f32 model, in nats. */
  kl?: number;
  peakBytes?: number;
}

export interface Comparison {
  work: string;
  unit: 'tokens/s' | 'seconds' | 'dispatches';
  threads?: number;
  target?: number;
  ours: Entry;
  /** The peer's best setting, and then its others. */
  peers: Entry[];
  /** How many times better ours is than the peer's best. */
  ratio: number;
  notes: string[];
}

export function compare(found: Omit<Comparison, 'ratio'>): Comparison {
  const merit = ({ median }: Entry): number => (found.unit === 'tokens/s' ? median : 1 / median);
  const peers = found.peers.toSorted((a, b) => merit(b) - merit(a));
  return { ...found, peers, ratio: merit(found.ours) / merit(peers[0]!) };
}

const figure = (value: number): string => value.toFixed(Number.isInteger(value) ? 0 : 1);

function row({ name, median, samples, kl, peakBytes }: Entry): string[] {
  return [
    name,
    figure(median),
    samples.length > 1 ? `${figure(Math.min(...samples))}–${figure(Math.max(...samples))}` : '',
    kl?.toFixed(4) ?? '',
    peakBytes ? (peakBytes / 1e6).toFixed(0) : '',
  ];
}

export function describeComparison(comparison: Comparison): string {
  const { work, unit, threads, target, ours, peers, ratio, notes } = comparison;
  const rows = [['', unit, 'range', 'KL', 'peak MB'], ...[ours, ...peers].map(row)];
  const widths = rows[0]!.map((_, column) => Math.max(...rows.map((cells) => cells[column]!.length)));
  const verdict = target === undefined ? '' : `, target ≥ ${target}×: ${ratio >= target ? 'met' : 'missed'}`;
  const lines = rows.map((cells) =>
    cells.map((cell, at) => (at ? cell.padStart(widths[at]!) : cell.padEnd(widths[at]!))).join('  '),
  );
  return [
    `${work}${threads ? ` (threads: ${threads})` : ''}: ${ratio.toFixed(2)}×${verdict}`,
    ...[...lines, ...notes].map((line) => `  ${line}`.trimEnd()),
  ].join('\n');
}
