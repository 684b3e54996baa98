import type { Backend, Weights } from './model-info.ts';

export interface EncoderInfo {
  /** Hub id or folder name. */
  name: string;
  revision: string;
  weights: Weights;
  backend: Backend;
  hiddenSize: number;
  /** Longer texts are cut to this many tokens. */
  maxTokens: number;
  pooling: 'cls' | 'mean';
  /** Names of the classifier's outputs; empty for a plain encoder. */
  labels: string[];
}

export interface Encoding {
  embedding: Float32Array;
  /** One per label. */
  logits: Float32Array;
  truncated: boolean;
}

/** A BERT model, with or without a classification head. */
export interface Encoder {
  info: EncoderInfo;
  /** The ids that `encode` feeds, with [CLS] and [SEP], cut to `maxTokens`. */
  tokenize(text: string): { ids: number[]; truncated: boolean };
  encode(text: string): Promise<Encoding>;
}
