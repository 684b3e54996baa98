import { z } from 'zod';
import { THINKING_MODES } from './chat.ts';
import { fingerprint } from './hash.ts';

export const SPLIT_PART = /-(\d{5})-of-(\d{5})\.gguf$/i;
const TAGGED = /^(.+):([\w.-]+(?:\/[\w.-]+)*)$/;
const TYPE_IN_NAME = /(?:^|[-._])((?:I?Q\d\w*|B?F(?:16|32)))$/i;

/** A tag picks one of a repository's GGUF files: "owner/repo:Q4_K_M" or "owner/repo:tuned-Q4_K_M". */
export function splitTag(name: string): { repository: string; tag?: string } {
  const [, repository = name, tag] = TAGGED.exec(name) ?? [];
  return { repository, tag };
}

/** A GGUF file's path without its ending, which is the same for all parts of a split file. */
export const stemOf = (path: string): string => path.replace(SPLIT_PART, '').replace(/\.gguf$/i, '');

/** The quantization type in a stem, such as "Q4_K_M", or the whole stem where it names none. */
export const typeTagOf = (stem: string): string => TYPE_IN_NAME.exec(stem)?.[1]?.toUpperCase() ?? stem;

/** What the files of one model at several precisions have in common. Empty for a bare type. */
const withoutType = (stem: string): string => stem.replace(TYPE_IN_NAME, '').toUpperCase();

export function tagPicks(tag: string, stem: string): boolean {
  return [stem.toUpperCase(), typeTagOf(stem)].includes(stemOf(tag).toUpperCase());
}

export const WEIGHTS = ['f32', 'q8', 'q4'] as const;
export type Weights = (typeof WEIGHTS)[number];

export const BACKENDS = ['cpu', 'wasm', 'webgpu', 'cuda'] as const;
/** `--backend` chooses among `BACKENDS`, and `--server` gives the other. */
export type Backend = (typeof BACKENDS)[number] | 'vllm';

/** A server does not tell its precision. */
export const SERVED_WEIGHTS = 'as served';

/** What vllm-lens adds to a server. */
export const SERVER_ABILITIES = ['steer', 'hidden'] as const;
export type ServerAbility = (typeof SERVER_ABILITIES)[number];

export const modelDefaultsSchema = z
  .object({
    temperature: z.number().nonnegative(),
    topP: z.number().positive().max(1),
    maxTokens: z.int().positive(),
    layer: z.int().nonnegative(),
    alpha: z.number(),
  })
  .partial();

export const modelInfoSchema = z.object({
  /** Hub id or folder name. */
  name: z.string(),
  /** The hub commit, or a hash of a local model's content. */
  revision: z.string(),
  /**
   * The GGUF file, without its ending, that was picked among the revision's weights. Null for a GGUF file that is
   * the only model there. Older records have only the tag in `name`.
   */
  file: z.string().nullish(),
  architecture: z.string(),
  layers: z.int().positive(),
  hiddenSize: z.int().positive(),
  vocabSize: z.int().positive(),
  contextLength: z.int().positive(),
  parameters: z.number().nonnegative(),
  /** One of `WEIGHTS`, or the type of a file that was quantized already: "Q4_K_M". */
  weights: z.string(),
  backend: z.enum([...BACKENDS, 'vllm']),
  /** What really computes, for people: "4 threads", or the adapter's name. */
  device: z.string(),
  /** The adapter's hub commit, or a hash of its content. */
  adapter: z.string().optional(),
  adapterName: z.string().optional(),
  /** Whether its template has it think by default. Absent for a model that can't. */
  thinking: z.enum(THINKING_MODES).optional(),
  /** The settings that the catalog advises for it. `maxTokens` is for thinking. */
  defaults: modelDefaultsSchema.optional(),
  /** The protocol that a tuned model says it speaks. */
  protocol: z.enum(['prompted', 'trained']).optional(),
  /** The model's name on its server, vLLM's version, and what that was proved to do. Never its address. */
  server: z
    .object({ model: z.string(), version: z.string(), can: z.array(z.enum(SERVER_ABILITIES)) })
    .optional(),
});
export type ModelInfo = z.infer<typeof modelInfoSchema>;

type Source = Pick<ModelInfo, 'name' | 'revision' | 'file'>;
type Model = Source & Pick<ModelInfo, 'weights' | 'adapter' | 'server'>;

function pickedFile({ name, file }: Source): string | undefined {
  if (file !== undefined) return file ?? undefined;
  const { tag } = splitTag(name);
  return tag && stemOf(tag);
}

/** Whether two records name the same weights on disk. An older record's tag may be a file's type or its name. */
export function isSameFile(a: Source, b: Source): boolean {
  if (a.revision !== b.revision) return false;
  if (a.file === null || b.file === null) return true;
  const [first, second] = [pickedFile(a), pickedFile(b)];
  if (!first || !second) return first === second;
  return (!a.file && tagPicks(first, second)) || (!b.file && tagPicks(second, first)) || first === second;
}

/** Whether two records name one trained model, perhaps in files of different precisions. */
export function isSameCheckpoint(a: Source, b: Source): boolean {
  if (isSameFile(a, b)) return true;
  const [first, second] = [pickedFile(a), pickedFile(b)].map((file) => file && withoutType(file));
  return a.revision === b.revision && (first === second || first === '' || second === '');
}

/**
 * All that makes a model this one, wherever it runs and whatever its folder is called. Records that are compared
 * pass the same `among`, so that they spell an equal file alike.
 */
export function modelIdentity(model: Model, among: readonly Source[] = []): object {
  const { revision, weights, adapter } = model;
  const file = pickedFile(among.find((other) => isSameFile(other, model)) ?? model);
  // A server may offer tuned models under any name, which is all that tells them apart.
  return { revision, file, weights, adapter, ...(model.server && { served: model.server.model }) };
}

/** `modelIdentity` as a key for caches and groups. */
export function modelKey(model: Model, among?: readonly Source[]): string {
  return fingerprint(modelIdentity(model, among));
}

export function isSameModel(a: Model, b: Model | undefined): boolean {
  return b !== undefined && modelKey(a) === modelKey(b, [a]);
}

/** A model's name wherever a result is credited to it. */
export function modelLabel({ name, adapter }: Pick<ModelInfo, 'name' | 'adapter'>): string {
  return adapter ? `${name} + adapter` : name;
}

/** Whether a revision is a hub commit. The hash of local files is shorter. */
export const isCommit = (revision: string): boolean => /^[0-9a-f]{40}$/.test(revision);
