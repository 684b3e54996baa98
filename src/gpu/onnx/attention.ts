import { type ModelConfig, rotaryAngle } from '../../models/architectures/config.ts';
import type { Feeds } from '../runtimes/session.ts';
import type { Pass, Transformer } from '../transformer.ts';
import type { Graph, Value } from './graph.ts';

/** One way to attend and to keep the cache: its part of the graph, and its part of each run. */
export interface Attention extends Pick<Transformer, 'allocate' | 'maxChunk' | 'maxScores' | 'capacityStep'> {
  /** From [tokens, q + k + v] before rotation to [tokens, heads × headSize]. Called once per layer, in order. */
  attend(qkv: Value, layer: number, rope: boolean): Value;
  /** Called after the last layer. */
  finish?(): void;
  bind(pass: Pass): {
    feeds: Feeds;
    into?: Feeds;
    fetch: string[];
    after?(fetched: Record<string, Float32Array>): void;
  };
}

/** A layer's keys are tensor 2 × layer of a KV cache, and its values the next. */
export function cacheName(index: number): string {
  return `cache.${index}`;
}

export function cacheInputs(graph: Graph, { kvHeads, headSize }: ModelConfig, layer: number): [Value, Value] {
  const input = (index: number): Value =>
    graph.input(cacheName(index), 'float32', ['rows', kvHeads, 'capacity', headSize]);
  return [input(2 * layer), input(2 * layer + 1)];
}

/** RoPE's cosines and sines are inputs, since a table for the whole context would slow every load. */
export function rotaryInputs(graph: Graph, { ropeFrequencies }: ModelConfig): [Value, Value] {
  const input = (name: string): Value => graph.input(name, 'float32', ['angles', ropeFrequencies.length]);
  return [input('cosines'), input('sines')];
}

/** RoPE's cosines and sines, with a row for each of `positions`. */
export function rotaryTables(
  { ropeFrequencies }: ModelConfig,
  positions: readonly number[],
): Float32Array<ArrayBuffer>[] {
  return [Math.cos, Math.sin].map((wave) => {
    const table = new Float32Array(positions.length * ropeFrequencies.length);
    let at = 0;
    for (const position of positions)
      for (const frequency of ropeFrequencies) table[at++] = wave(rotaryAngle(position, frequency));
    return table;
  });
}
