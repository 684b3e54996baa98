import path from 'node:path';
import { UserError } from '../core/errors.ts';
import type { LoadedEncoder } from '../gpu/bert/load.ts';
import { openNodeRuntime } from '../gpu/runtimes/node.ts';
import { diskStore, fileSource, SPOOL_LIMITS } from '../io/disk-store.ts';
import { cacheFolder, packageRoot } from '../io/node-paths.ts';
import { hubEncoderOf } from '../steering/trigger/card.ts';
import { openTriggerFile, type TriggerFile } from '../steering/trigger/file.ts';
import { starterTriggerPath, type Trigger, triggerOf } from '../steering/trigger/trigger.ts';
import { openEncoder } from './encoder.ts';
import type { ModelFlags } from './engine.ts';
import { printNote } from './print.ts';
import { progressPrinter } from './progress.ts';
import type { SettingsFlags } from './settings-flags.ts';

export type TriggerFlags = Pick<ModelFlags, 'backend' | 'threads'> &
  Pick<SettingsFlags, 'trigger' | 'encoder' | 'vector'>;

export interface OpenTrigger extends Trigger {
  dispose(): Promise<void>;
}

async function loadEncoderOf(
  file: TriggerFile,
  { encoder, backend, threads }: TriggerFlags,
): Promise<LoadedEncoder> {
  const { weights } = file.card.encoder;
  if (!file.encoder) {
    const { name, revision } =
      encoder === undefined ? hubEncoderOf(file)! : { name: encoder, revision: undefined };
    return openEncoder({ model: name, revision, weights, backend, threads });
  }
  const { loadEncoder } = await import('../gpu/bert/load.ts');
  const runtime = await openNodeRuntime(backend, threads);
  const choice = { repository: file.encoder, weights, runtime, store: diskStore(cacheFolder()) };
  return loadEncoder(choice, { onProgress: progressPrinter() });
}

/** Its encoder loads when it is first needed. */
async function openTrigger(place: string, flags: TriggerFlags): Promise<OpenTrigger> {
  const file = await openTriggerFile(await fileSource(place, SPOOL_LIMITS.large));
  if (file.encoder && flags.encoder !== undefined)
    throw new UserError('bad-input', `${file.name} carries its own encoder. Leave out --encoder.`);
  if (!file.encoder && flags.encoder === undefined && !hubEncoderOf(file)) {
    const message = `${file.name} was trained with the encoder in a folder, ${file.card.encoder.name}. Name that folder with --encoder.`;
    throw new UserError('bad-input', message);
  }
  let encoder: LoadedEncoder | undefined;
  return {
    ...triggerOf(file, async () => (encoder = await loadEncoderOf(file, flags)), printNote),
    dispose: async () => encoder?.dispose(),
  };
}

export async function openNamedTrigger(flags: TriggerFlags): Promise<OpenTrigger | undefined> {
  const { trigger = 'none' } = flags;
  return trigger === 'none' ? undefined : openTrigger(trigger, flags);
}

/** The trigger that ships for a model, unless the flags name a trigger or a vector. */
export async function openStarter(model: string, flags: TriggerFlags): Promise<OpenTrigger | undefined> {
  const starter = (flags.trigger ?? flags.vector) === undefined ? starterTriggerPath(model) : undefined;
  return starter === undefined ? undefined : openTrigger(path.join(packageRoot(), 'public', starter), flags);
}
