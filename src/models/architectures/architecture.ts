import type { ModelConfig } from './config.ts';

/** A family of decoder-only models. The embedding, the final norm and the head are the same in all of them. */
export interface Architecture<Config extends ModelConfig = ModelConfig> {
  /** For messages: "Llama". */
  label: string;
  /** Well-known models of the family, for messages. */
  examples: string;
  /** `general.architecture` in the GGUF files that `pack` writes. */
  gguf: string;
  /** Refuses by name whatever `block` would run wrongly. The result must survive JSON, as it is stored. */
  parse(source: ConfigSource): Config;
  /** What a GGUF file can't state of this config, if anything. */
  lostInGguf?(config: Config): string | undefined;
  /** One block's weights, by the names that `block` uses. The tensors of one weight are stacked by rows. */
  tensors(config: Config): Record<string, TensorSpec[]>;
  /** Each backend traces this once a layer when the model loads. It ends by adding a steered update to the residual. */
  block<T>(ops: Ops<T>, config: Config, x: T, layer: number): T;
}

export interface ConfigSource {
  /** The model's name, and the file that `json` came from, for messages. */
  owner: string;
  what: string;
  /** The fields of a config.json. A GGUF header is translated to them. */
  json: Record<string, unknown>;
}

export interface TensorSpec {
  /** As transformers and as GGUF call it. A block's names leave out `model.layers.N.` and `blk.N.`. */
  name: string;
  gguf: string;
  /** A vector, which stays in f32, or a matrix of [outputs, inputs]. */
  shape: [number] | [number, number];
  /** Whether GGUF interleaves each head's rows: its row 2i + j is the checkpoint's row j × headSize / 2 + i. */
  interleaved?: boolean;
}

/** What a block is made of. A `T` has a row for each token. All but `linear` and `rmsNorm` may overwrite their first operand. */
export interface Ops<T> {
  /** x · Wᵀ. */
  linear(x: T, weight: string): T;
  addBias(x: T, bias: string): T;
  /** Over the hidden size. */
  rmsNorm(x: T, weight: string): T;
  /** The RMS norm of each query head and each key head, in stacked queries, keys and values. */
  qkNorm(qkv: T, queryWeight: string, keyWeight: string): T;
  /** Causal grouped-query attention over this layer's KV cache, from stacked queries, keys and values. */
  attention(qkv: T, options: { rope: boolean }): T;
  /** silu(gate) × up, from the two stacked. */
  swiglu(gateUp: T): T;
  add(x: T, update: T): T;
  /** Adds this layer's steering vectors, at the tokens that have one. */
  steer(update: T): T;
}
