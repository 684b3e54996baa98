import { type ModelConfig, rotaryAngle } from '../../models/architectures/config.ts';
import type { Feeds } from '../runtimes/session.ts';
import type { Pass, Transformer } from '../transformer.ts';
import type { Graph, Value } from './graph.ts';

/** One way to attend and to keep the cache: its part of the graph, and its part of each run. */
export interface Attention extends Pick<Transformer, 'allocate' | 'maxChunk' | 'capacityStep'> {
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

/** RoPE's cosines and sines by position. */
export function rotaryTables(graph: Graph, { contextLength, ropeFrequencies }: ModelConfig): [Value, Value] {
  const pairs = ropeFrequencies.length;
  const table = (wave: (angle: number) => number): Value => {
    const values = new Float32Array(contextLength * pairs);
    for (let i = 0; i < values.length; i++) {
      values[i] = wave(rotaryAngle(Math.floor(i / pairs), ropeFrequencies[i % pairs]!));
    }
    return graph.floats([contextLength, pairs], values);
  };
  return [table(Math.cos), table(Math.sin)];
}
