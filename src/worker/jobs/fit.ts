import { UserError } from '../../core/errors.ts';
import { openBrowserRuntime } from '../../gpu/runtimes/browser.ts';
import { opfsStore } from '../../io/opfs-store.ts';
import { blobSource } from '../../io/source.ts';
import { openPairs } from '../../steering/pairs/pair-set.ts';
import { fitTrigger } from '../../steering/trigger/fit.ts';
import { trainingData } from '../../steering/trigger/training-data.ts';
import { encoderBytes, openEncoder } from '../encoders.ts';
import type { JobContext } from '../job.ts';
import { keepTrigger, type ListedTrigger } from '../trigger-store.ts';

/** The companion's default, so that both fit the same trigger. */
const weights = 'q8';

interface Request {
  folders: string[];
  /** A hub id. */
  encoder: string;
  /** Of the training pairs. */
  share: number;
}

/** The bytes that this encoder would still download. */
export function encoderSize(name: string, { signal }: JobContext): Promise<number> {
  return encoderBytes({ name, weights }, signal);
}

/** Fits a trigger and keeps it or, where there is no room, hands over its file. It needs no language model. */
export async function fit(
  { folders, encoder, share }: Request,
  watch: JobContext,
): Promise<{ trigger: ListedTrigger; notes: string[] } | { unsaved: File }> {
  const store = await opfsStore();
  const set = await openPairs(folders.map((folder) => ({ store, folder })));
  // Too few pairs are refused before the encoder downloads.
  const data = trainingData(set, { share });
  // The page's list of pairs already says which are unfinished.
  const notes = set.notes.filter(({ code }) => code !== 'unfinished').map(({ text }) => text);
  const options = {
    ...watch,
    runtime: await openBrowserRuntime('wasm'),
    cache: store,
    onNote: (note: string) => notes.push(note),
  };
  const { parts } = await fitTrigger(data, await openEncoder({ name: encoder, weights }, watch), options);
  const words = [set.datasets[0]!.replace(/\.\w+$/, ''), data.train.length, encoder.split('/').at(-1)];
  const name = `${words.join('-').replace(/[^\w.]+/g, '-')}.safetensors`;
  const file = new File(parts as Uint8Array<ArrayBuffer>[], name);
  try {
    return { trigger: await keepTrigger(blobSource(name, file), watch), notes };
  } catch (error) {
    if (error instanceof UserError && error.code === 'storage-full') return { unsaved: file };
    throw error;
  }
}
