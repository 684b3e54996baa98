import { z } from 'zod';

export const WEIGHTS = ['f32', 'q8', 'q4'] as const;
export type Weights = (typeof WEIGHTS)[number];

export const BACKENDS = ['cpu', 'wasm', 'webgpu', 'cuda'] as const;
export type Backend = (typeof BACKENDS)[number];

export const modelInfoSchema = z.object({
  /** Hub id or folder name. */
  name: z.string(),
  /** The hub commit, or a hash of a local model's content. */
  revision: z.string(),
  architecture: z.string(),
  layers: z.int().positive(),
  hiddenSize: z.int().positive(),
  vocabSize: z.int().positive(),
  contextLength: z.int().positive(),
  parameters: z.number().nonnegative(),
  weights: z.enum(WEIGHTS),
  backend: z.enum(BACKENDS),
  /** What really computes, for people: "4 threads, 8-bit values expanded to f32". */
  device: z.string(),
  /** A hash of the merged adapter's content. */
  adapter: z.string().optional(),
});
export type ModelInfo = z.infer<typeof modelInfoSchema>;
