/** What `retrace` reads before it asks anything: prompts, a meta-prompt, the student's tokenizer. */
import type { Chat } from '../core/chat.ts';
import { UserError } from '../core/errors.ts';
import { commandLineText } from '../core/message.ts';
import type { Settings } from '../core/settings.ts';
import { parseJson } from '../core/validate.ts';
import { fileSource, isFileOrPipe, SPOOL_LIMITS } from '../io/disk-store.ts';
import { defaultOptions } from '../methods/settings.ts';
import { parameterCount } from '../models/architectures/table.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { openCheckpoint } from '../models/checkpoint.ts';
import { linesSource, orcaSource, type PromptSource } from '../retrace/sources.ts';
import { META_PROMPT, type MetaPrompt, resolveMetaPrompt } from '../retrace/teacher.ts';
import { contentOf } from '../tasks/rows/bytes.ts';
import { textOf } from '../tasks/rows/read-table.ts';
import { openModelFiles } from './node-models.ts';
import { type DatasetOptions, openDataset } from './node-questions.ts';
import type { Monitor } from './open.ts';

async function ownSource(
  file: string,
  { columns, kind, header, encoding }: DatasetOptions,
): Promise<PromptSource | undefined> {
  if (columns || kind || header !== undefined || !(await isFileOrPipe(file))) return undefined;
  const source = await fileSource(file, SPOOL_LIMITS.large);
  return (
    (await orcaSource(source)) ?? (/\.txt(\.gz)?$/i.test(file) ? linesSource(source, encoding) : undefined)
  );
}

export async function openPrompts(
  name: string,
  options: DatasetOptions,
  monitor: Monitor,
): Promise<PromptSource> {
  const own = await ownSource(name, options);
  for (const note of own?.notes ?? []) monitor.onNote?.(`note: ${own!.name}: ${commandLineText(note)}`);
  if (own) return own;
  const dataset = await openDataset(name, { ...options, limit: undefined, shard: undefined }, monitor);
  return { name: dataset.name, questions: () => dataset.questions };
}

/** A log that is resumed keeps its own meta-prompts, whatever the defaults have become. */
export async function openMetaPrompt(file: string | undefined, logged = META_PROMPT): Promise<MetaPrompt> {
  if (file === undefined) return logged;
  const { text } = textOf(file, await contentOf(await fileSource(file)));
  return resolveMetaPrompt(parseJson(text, file), file, logged);
}

/** The tokenizer serves only the statistics, so a default that can't be fetched does not hold up the job. */
export async function openStudent(
  model: string | undefined,
  monitor: Monitor,
): Promise<{ name: string; chat: Chat; options?: Settings['options'] } | undefined> {
  const name = model ?? DEFAULT_MODEL;
  try {
    const checkpoint = await openCheckpoint((await openModelFiles({ model: name }, monitor)).repository);
    const { config } = checkpoint;
    const options = config && defaultOptions({ parameters: parameterCount(config) });
    return { name, chat: await checkpoint.openChat(), options };
  } catch (error) {
    if (model !== undefined || !(error instanceof UserError)) throw error;
    monitor.onNote?.(`Going on without the student's tokenizer. ${error.message}`);
    return undefined;
  }
}
