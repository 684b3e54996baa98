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
  /** One of `WEIGHTS`, or the type of a file that was quantized already: "Q4_K_M". */
  weights: z.string(),
  backend: z.enum(BACKENDS),
  /** What really computes, for people: "4 threads", or the adapter's name. */
  device: z.string(),
  /** The adapter's hub commit, or a hash of its content. */
  adapter: z.string().optional(),
  adapterName: z.string().optional(),
  /** The protocol that a tuned model says it speaks. */
  protocol: z.enum(['prompted', 'trained']).optional(),
});
export type ModelInfo = z.infer<typeof modelInfoSchema>;

/** A model's name wherever a result is credited to it. */
export function modelLabel({ name, adapter }: Pick<ModelInfo, 'name' | 'adapter'>): string {
  return adapter ? `${name} + adapter` : name;
}

/** Whether a revision is a hub commit. The hash of local files is shorter. */
export const isCommit = (revision: string): boolean => /^[0-9a-f]{40}$/.test(revision);
