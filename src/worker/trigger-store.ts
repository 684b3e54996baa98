/** The triggers that the page can use: those in the browser's store, and the starter beside the page. */
import { UserError } from '../core/errors.ts';
import type { Watch } from '../core/progress.ts';
import { opfsStore } from '../io/opfs-store.ts';
import { blobSource, type ByteSource, chunksOf } from '../io/source.ts';
import { isTemporary, TEMPORARY_SUFFIX } from '../io/store.ts';
import { hubEncoderOf, type TriggerCard } from '../steering/trigger/card.ts';
import { openTriggerFile, type TriggerFile } from '../steering/trigger/file.ts';
import { fetchPublic } from './public-file.ts';

/** Holds HASH/NAME for each trigger, so that equal files are kept once and equal names replace nothing. */
export const TRIGGERS_FOLDER = 'triggers';

export interface ListedTrigger {
  /** A path in the store, or the starter's address. Jobs name a trigger by this. */
  place: string;
  name: string;
  hash: string;
  size: number;
  card: TriggerCard;
  isStarter: boolean;
}

const opened = new Map<string, { source: ByteSource; file: TriggerFile }>();

/** A file that has moved can no longer be read through what was opened of it. */
export const forgetTrigger = (place: string): unknown => opened.delete(place);

export const isStored = (place: string): boolean => place.startsWith(`${TRIGGERS_FOLDER}/`);

async function sourceAt(place: string): Promise<ByteSource> {
  const name = place.slice(place.lastIndexOf('/') + 1);
  if (!isStored(place)) return blobSource(name, await (await fetchPublic(place, location.href)).blob());
  const source = await (await opfsStore()).open(place);
  if (!source) throw new UserError('bad-input', `${name} is no longer in this browser. Open its file again.`);
  return source;
}

/** Each trigger is checked once in the worker's life. */
export async function triggerAt(
  place: string,
  watch?: Watch,
): Promise<{ source: ByteSource; file: TriggerFile }> {
  if (!opened.has(place)) {
    const source = await sourceAt(place);
    opened.set(place, { source, file: await openTriggerFile(source, watch) });
  }
  return opened.get(place)!;
}

/** Checks a trigger, and keeps a copy. */
export async function keepTrigger(source: ByteSource, watch: Watch): Promise<ListedTrigger> {
  const file = await openTriggerFile(source, watch);
  const { name, hash, card } = file;
  if (!file.encoder && !hubEncoderOf(file)) {
    throw new UserError(
      'bad-input',
      `${name} was fitted on an encoder in a folder, ${card.encoder.name}, which the page can’t fetch. ` +
        'Run `thinktwice train trigger` with a hub id as --encoder, or with --finetune, which puts the encoder into the file.',
    );
  }
  const store = await opfsStore();
  const [known] = (await store.list(`${TRIGGERS_FOLDER}/${hash}`)).filter(({ path }) => !isTemporary(path));
  const lasting = isTemporary(name) ? `${name.slice(0, -TEMPORARY_SUFFIX.length)}-` : name;
  const place = known?.path ?? `${TRIGGERS_FOLDER}/${hash}/${lasting.replace(/[\\/]/g, '-')}`;
  // Writing a known one again mends a damaged copy.
  await store.write(place, chunksOf(source));
  forgetTrigger(place);
  return { place, name: place.split('/')[2]!, hash, size: source.size, card, isStarter: false };
}
