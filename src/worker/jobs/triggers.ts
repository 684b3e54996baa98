import { messageOf } from '../../core/errors.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { blobSource, sourceBlob } from '../../io/source.ts';
import { isTemporary } from '../../io/store.ts';
import { readTriggerCard } from '../../steering/trigger/file.ts';
import { starterTriggerPath } from '../../steering/trigger/starters.ts';
import { encoderBytes, encoderOf, openEncoder } from '../encoders.ts';
import type { JobContext } from '../job.ts';
import { discard } from '../storage/bin.ts';
import {
  forgetTrigger,
  keepTrigger,
  type ListedTrigger,
  triggerAt,
  TRIGGERS_FOLDER,
} from '../trigger-store.ts';

export interface TriggerList {
  triggers: ListedTrigger[];
  /** Those that can't be read, each with the reason. */
  unreadable: { place: string; message: string }[];
}

/** The starter of `model`, if it has one, then every stored trigger. `site` is the page's address. */
export async function listTriggers(
  { model, site }: { model?: string; site: string },
  watch: JobContext,
): Promise<TriggerList> {
  const list: TriggerList = { triggers: [], unreadable: [] };
  const add = (place: string, read: () => Promise<Omit<ListedTrigger, 'place'>>): Promise<unknown> =>
    read().then(
      (trigger) => list.triggers.push({ place, ...trigger }),
      (error: unknown) => list.unreadable.push({ place, message: messageOf(error) }),
    );

  const starter = model && starterTriggerPath(model);
  if (starter) {
    const { href } = new URL(starter, site);
    await add(href, async () => {
      const { source, file } = await triggerAt(href, watch);
      return { name: file.name, hash: file.hash, card: file.card, size: source.size, isStarter: true };
    });
  }
  const store = await opfsStore();
  for (const { path, size } of await store.list(TRIGGERS_FOLDER)) {
    const [, hash, name] = path.split('/');
    if (!hash || !name || isTemporary(name)) continue;
    await add(path, async () => {
      const card = await readTriggerCard((await store.open(path))!);
      return { name, hash, card, size, isStarter: false };
    });
  }
  return list;
}

export function importTrigger(file: File, watch: JobContext): Promise<ListedTrigger> {
  return keepTrigger(blobSource(file.name, file), watch);
}

export async function exportTrigger(place: string): Promise<Blob> {
  return sourceBlob((await triggerAt(place)).source);
}

export async function removeTrigger(place: string): Promise<string> {
  forgetTrigger(place);
  return discard(await opfsStore(), place.slice(0, place.lastIndexOf('/')));
}

/** The bytes that this trigger's encoder would still download. */
export async function triggerEncoderSize(place: string, watch: JobContext): Promise<number> {
  return encoderBytes(encoderOf((await triggerAt(place, watch)).file), watch.signal);
}

export async function loadTriggerEncoder(place: string, watch: JobContext): Promise<void> {
  await openEncoder(encoderOf((await triggerAt(place, watch)).file), watch);
}
