/** Logs on disk: those to read, and the one that a job resumes. */
import { readdir, stat } from 'node:fs/promises';
import path from 'node:path';
import type { z } from 'zod';
import { UserError } from '../core/errors.ts';
import type { ModelInfo } from '../core/model-info.ts';
import { gradingOf, type Settings } from '../core/settings.ts';
import { peekHeader } from '../eval/read.ts';
import { onDisk, realPlace } from '../io/disk.ts';
import { fileSource, regularFileSource, spool, SPOOL_LIMITS } from '../io/disk-store.ts';
import type { ByteSource } from '../io/source.ts';
import { isGzip, unpackedChunks } from '../tasks/rows/bytes.ts';
import type { ModelOptions } from './node-models.ts';
import type { GivenSettings } from './node-settings.ts';
import type { Monitor } from './open.ts';

/** A log goes by its whole path, since logs of one name often lie in several folders. */
async function openLogFile(file: string): Promise<ByteSource> {
  const source = { ...(await fileSource(file, SPOOL_LIMITS.large)), name: file };
  return (await isGzip(source)) ? spool(file, unpackedChunks(source), SPOOL_LIMITS.large) : source;
}

/** In turn: each pipe that waits for its writer holds one of the few threads that do Node's file work. */
export async function openLogs(files: readonly string[]): Promise<ByteSource[]> {
  const sources = [];
  for (const file of files) sources.push(await openLogFile(file));
  return sources;
}

async function logsAt(place: string): Promise<string[]> {
  if (!(await stat(place).catch(() => undefined))?.isDirectory()) return [place];
  const names = await onDisk('read', place, () => readdir(place));
  return names
    .filter((name) => name.endsWith('.jsonl'))
    .sort()
    .map((name) => path.join(place, name));
}

/** The logs that `--reuse` names, each a file or a folder, less the job's own. */
export async function openReusedLogs(places: readonly string[], out: string): Promise<ByteSource[]> {
  const files = (await Promise.all(places.map(logsAt))).flat();
  const [own, ...real] = await Promise.all(
    [out, ...files].map((file) => onDisk('read', file, () => realPlace(file))),
  );
  const others = files.filter((_, at) => real[at] !== own);
  const sources = await openLogs(others);
  // A job beside this one may have just made its file.
  return sources.filter(({ size }) => size > 0);
}

export async function refuseOwnInput(logs: string[], out: string): Promise<void> {
  const target = await stat(out).catch(() => undefined);
  for (const log of logs) {
    const { dev, ino } = await stat(log);
    if (dev === target?.dev && ino === target.ino)
      throw new UserError(
        'bad-input',
        `--out ${out} is the log that is being read. Name a new file: the original is kept.`,
      );
  }
}

type Kept = Pick<ModelOptions, 'begunOn'> & Pick<GivenSettings, 'options' | 'grading' | 'trigger'>;

interface Begun {
  model: ModelInfo;
  settings: Pick<Settings, 'options' | 'grading'> & Partial<Pick<Settings, 'source'>>;
  inputs?: { trigger?: unknown };
}

/** Undefined where no such log has been begun. */
export function begunHeader<Header>(
  log: string,
  format: { header: z.ZodType<Header> },
): Promise<Header | undefined> {
  return regularFileSource(log).then(
    (source) => peekHeader(source, format),
    () => undefined,
  );
}

/** Where no option says otherwise, a log goes on as it began, whatever the defaults are now. */
export async function optionsToResume(
  log: string,
  format: { header: z.ZodType<Begun> },
  given: Omit<Kept, 'begunOn'>,
  { onNote }: Monitor,
): Promise<Kept> {
  const header = await begunHeader(log, format);
  if (!header) return {};
  const { model, settings, inputs } = header;
  const hadNoTrigger = inputs && !inputs.trigger && settings.source !== 'trigger';
  if (!given.grading && !settings.grading)
    onNote?.(
      `${log} was graded by a forced read-out, and goes on so. Its grades may not be what its texts say.`,
    );
  return {
    // Later critiques need the log's drafts again, token for token, which another backend may not give.
    begunOn: model.backend,
    options: given.options ?? settings.options,
    grading: given.grading ?? gradingOf(settings),
    // A starter that has shipped since would change the default source of Δ.
    ...(hadNoTrigger && { trigger: given.trigger ?? 'none' }),
  };
}
