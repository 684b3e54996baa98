/** A GGUF file's description is kept with its prepared weights, since the download is freed once they exist. */
import { z } from 'zod';
import { UserError } from '../../core/errors.ts';
import { hashOf } from '../../core/hash.ts';
import type { Watch } from '../../core/progress.ts';
import { tuningSchema } from '../../core/tuning.ts';
import { isRecord } from '../../core/values.ts';
import { readJsonOrNothing } from '../../io/source.ts';
import type { Adapter } from '../../models/adapter.ts';
import { MAX_CONTEXT } from '../../models/architectures/config.ts';
import { isSupported } from '../../models/architectures/table.ts';
import type { Description, ModelFiles } from '../../models/files.ts';
import { tokenizerSchema } from '../../models/tokenizer.ts';
import { preparedFolder, type WeightChoice } from './prepare.ts';

const size = z.int().positive();
const positive = z.number().positive();
const descriptionSchema = z.object({
  config: z
    .looseObject({
      // Earlier releases ran only Llama, and did not store this.
      architecture: z.string().refine(isSupported).default('llama'),
      layers: size,
      hiddenSize: size,
      mlpSize: size,
      heads: size,
      kvHeads: size,
      headSize: size,
      vocabSize: size,
      contextLength: size,
      trainedContext: size,
      ropeTheta: positive,
      normEpsilon: positive,
      ropeFrequencies: z.array(positive),
      tiedHead: z.boolean(),
    })
    .refine(({ ropeFrequencies, headSize }) => 2 * ropeFrequencies.length === headSize)
    // Earlier releases cut contexts shorter.
    .transform((config) => ({ ...config, contextLength: Math.min(config.trainedContext, MAX_CONTEXT) })),
  chat: z.object({
    tokenizer: tokenizerSchema,
    template: z.string(),
    bosToken: z.string().optional(),
    eosToken: z.string().optional(),
    endIds: z.array(z.int()),
  }),
  quantization: z.string().optional(),
  tuning: tuningSchema.optional(),
}) satisfies z.ZodType<Description>;

const pathOf = (choice: WeightChoice): string => `${preparedFolder(choice)}/description.json`;

/** Undefined where the description is missing or damaged. One from release 0.1.0 has no checksum. */
async function readSaved(choice: WeightChoice): Promise<Description | undefined> {
  const json = await readJsonOrNothing(await choice.store.open(pathOf(choice)));
  if (!isRecord(json)) return undefined;
  const { checksum, ...description } = json;
  if (checksum !== undefined && checksum !== hashOf(JSON.stringify(description))) return undefined;
  return descriptionSchema.safeParse(description).data;
}

export async function saveDescription(choice: WeightChoice, description: Description): Promise<void> {
  const checksum = hashOf(JSON.stringify(description));
  const bytes = new TextEncoder().encode(JSON.stringify({ ...description, checksum }));
  const saved = await choice.store.open(pathOf(choice));
  const isSaved =
    saved?.size === bytes.length && (await saved.read(0, saved.size)).every((byte, at) => byte === bytes[at]);
  if (!isSaved) await choice.store.write(pathOf(choice), bytes);
}

/** Reads the model's own files, and takes a saved description only where they are not at hand. */
export async function findDescription(
  choice: WeightChoice,
  files: ModelFiles,
  adapter: Adapter | undefined,
  watch: Watch,
): Promise<{ description: Description; shouldSave?: boolean; note?: string }> {
  const isGguf = !files.config;
  try {
    const isFreed = isGguf && (await choice.repository.missingBytes(files.weights.paths)) > 0;
    const saved = isFreed && (await readSaved(choice));
    if (!saved) return { description: await files.describe(watch), shouldSave: isGguf };
    return { description: adapter ? { ...saved, chat: await adapter.readChat(saved.chat, watch) } : saved };
  } catch (error) {
    // Release 0.1.0 fetched fewer of a tokenizer's files, and what it stored must still open offline.
    const saved = error instanceof UserError && error.code === 'download-failed' && (await readSaved(choice));
    if (!saved) throw error;
    return { description: saved, note: `The stored tokenizer and chat template are used. ${error.message}` };
  }
}
