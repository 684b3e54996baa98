import { z } from 'zod';
import { parseJson, validateVersioned } from '../core/validate.ts';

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
  recommendedOnGpu: z.boolean().default(false),
});
export type CatalogEntry = z.infer<typeof entrySchema>;

const catalogSchema = z.object({ version: z.literal(CATALOG_VERSION), models: z.array(entrySchema) });

/** Reads public/models/catalog.json. */
export function parseCatalog(text: string): CatalogEntry[] {
  const what = 'The model catalog';
  return validateVersioned(catalogSchema, CATALOG_VERSION, parseJson(text, what), what).models;
}
