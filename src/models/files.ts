import type { z } from 'zod';
import { UserError } from '../core/errors.ts';
import type { Message } from '../core/message.ts';
import { formatBytes, type Watch } from '../core/progress.ts';
import type { Tuning } from '../core/tuning.ts';
import { parseJson, validate } from '../core/validate.ts';
import type { Repository } from '../io/repository.ts';
import { readText } from '../io/source.ts';
import type { ModelConfig } from './architectures/config.ts';
import type { ChatFiles } from './chat-template.ts';
import type { WeightFiles } from './tensors.ts';

/** All of a model but its weights, as plain JSON. */
export interface Description {
  config: ModelConfig;
  chat: ChatFiles;
  /** The type of a file that is quantized already: "Q4_K_M". */
  quantization?: string;
  tuning?: Tuning;
}

/** A language model in either format. Its large files may not be here yet. */
export interface ModelFiles {
  /** Absent for GGUF, whose config is inside the weights' file. */
  config?: ModelConfig;
  /** What `describe` reads besides the weights' files. */
  smallPaths: readonly string[];
  describe(watch?: Watch): Promise<Description>;
  weights: WeightFiles;
}

/** Llama 3's tokenizer.json, the largest in use, has 17 MB. */
const MAX_TEXT_BYTES = 64e6;

/** A small file of a model, or undefined where it has none. */
export async function readTextFile(
  repository: Repository,
  path: string,
  watch?: Watch,
): Promise<string | undefined> {
  const size = repository.files.get(path);
  if (size === undefined) return undefined;
  if (size > MAX_TEXT_BYTES) {
    const sizes = `${formatBytes(size)}, and the limit is ${formatBytes(MAX_TEXT_BYTES)}`;
    throw new UserError('damaged-file', `${path} of ${repository.name} has ${sizes}.`);
  }
  const [source] = await repository.open([path], watch);
  const text = await readText(source!);
  if (text.startsWith('version https://git-lfs'))
    throw new UserError(
      'damaged-file',
      `${path} of ${repository.name} is a Git LFS pointer, so run \`git lfs pull\`.`,
    );
  return text;
}

export async function readJsonFile<T>(
  repository: Repository,
  path: string,
  schema: z.ZodType<T>,
  watch?: Watch,
): Promise<T | undefined> {
  const text = await readTextFile(repository, path, watch);
  const what = `${path} of ${repository.name}`;
  return text === undefined ? undefined : validate(schema, parseJson(text, what), what, 'damaged-file');
}

export function missingFile(repository: Repository, path: string): never {
  throw new UserError('unsupported-model', `${repository.name} has no ${path}, so it can't be loaded.`);
}

export function unsupported(name: string, reason: Message): never {
  throw new UserError('unsupported-model', [`${name} can't be loaded: `, reason, '.']);
}
