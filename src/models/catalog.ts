import { z } from 'zod';
import { modelDefaultsSchema, splitTag, type Weights } from '../core/model-info.ts';
import { parseJson, validateVersioned } from '../core/validate.ts';
import { type Needs, sizesOf } from './needs.ts';

export const DEFAULT_MODEL = 'HuggingFaceTB/SmolLM2-360M-Instruct';

const CATALOG_VERSION = 1;

const entrySchema = z.object({
  /** What `--model` takes. */
  id: z.string(),
  label: z.string(),
  parameters: z.number(),
  downloadBytes: z.number(),
  licence: z.string(),
  /** One sentence on when to choose it. */
  note: z.string(),
  /** Whether we have run it with its real weights. */
  tested: z.boolean().default(false),
  /** Whether it writes its thinking before it answers. */
  thinks: z.boolean().default(false),
  /** Stated only where the memory can't be estimated from the parameters. */
  memoryBytes: z.number().optional(),
  /** For a model on WebLLM, the id of the same model on the main engine. */
  onMainEngine: z.string().optional(),
  defaults: modelDefaultsSchema.optional(),
  recommendedOnGpu: z.boolean().default(false),
});
export type CatalogEntry = z.infer<typeof entrySchema>;

/** An adapter that ships with the page. `folder` is below public/. */
const adapterSchema = z.object({
  folder: z.string(),
  base: z.string(),
  downloadBytes: z.number(),
  note: z.string(),
});
export type CatalogAdapter = z.infer<typeof adapterSchema>;

const catalogSchema = z.object({
  version: z.literal(CATALOG_VERSION),
  models: z.array(entrySchema),
  adapters: z.array(adapterSchema),
});

/** Below public/. */
export const CATALOG_FILE = 'models/catalog.json';

/** What the catalog advises for a model. The hub ignores the case of an id. */
export function catalogDefaults(models: readonly CatalogEntry[], name: string): CatalogEntry['defaults'] {
  return models.find(({ id }) => id.toLowerCase() === name.toLowerCase())?.defaults;
}

export function parseCatalog(text: string): z.infer<typeof catalogSchema> {
  const what = 'The model catalog';
  return validateVersioned(catalogSchema, CATALOG_VERSION, parseJson(text, what), what);
}

/** What a listed model needs before any of it is stored. */
export function listedNeeds({ id, parameters, downloadBytes }: CatalogEntry, weights: Weights): Needs {
  const { tag } = splitTag(id);
  const sizes = sizesOf(tag ? { file: tag, bytes: downloadBytes } : { parameters }, weights);
  return { ...sizes, download: downloadBytes, storage: downloadBytes + sizes.prepared };
}
