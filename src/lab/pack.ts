import path from 'node:path';
import { type Tuning, TUNING_VERSION } from '../core/tuning.ts';
import { diskStore } from '../io/disk-store.ts';
import { defaultSettings } from '../methods/settings.ts';
import { adapterNotes, withAdapter } from '../models/adapt.ts';
import { openAdapter } from '../models/adapter.ts';
import { buildChat } from '../models/chat-template.ts';
import { openCheckpoint } from '../models/checkpoint.ts';
import { writeGguf } from '../models/gguf/write.ts';
import { parameterCount } from '../models/architectures/table.ts';
import { calibrationKey } from '../utd/calibration-store.ts';
import { openCalibrations } from './node-host.ts';
import { defaultsFor, type ModelOptions, openModelFiles } from './node-models.ts';
import type { Monitor } from './open.ts';

export const GGUF_TYPES = { q8: 'Q8_0', q4: 'Q4_0' } as const;

export interface PackOptions extends Pick<ModelOptions, 'model' | 'adapter' | 'revision'> {
  weights: keyof typeof GGUF_TYPES;
  out: string;
}

/** Writes a model with its adapter and its calibrations as one GGUF file, and gives the tuning that it holds. */
export async function packModel(options: PackOptions, monitor: Monitor): Promise<Tuning> {
  const { weights, out } = options;
  const { repository, adapter: adapterFiles } = await openModelFiles(options, monitor);
  const checkpoint = await openCheckpoint(repository, monitor);
  const adapter = adapterFiles && (await openAdapter(adapterFiles, monitor));
  const files = adapter ? withAdapter(checkpoint, adapter) : checkpoint;
  const description = await files.describe(monitor);
  const {
    config,
    quantization,
    tuning = { version: TUNING_VERSION, protocol: 'prompted', trainedOn: [] },
  } = description;
  for (const note of adapter ? adapterNotes(adapter, repository.name) : []) monitor.onNote?.(note);
  if (quantization)
    monitor.onNote?.(`${repository.name} is ${quantization} already, and packing rounds its values again.`);

  const settings = defaultSettings({
    ...config,
    parameters: parameterCount(config),
    protocol: tuning.protocol,
    thinking: buildChat(repository.name, description.chat).thinking?.mode,
  });
  const key = calibrationKey({ ...checkpoint.origin, adapter: adapter?.revision, weights }, settings);
  const calibrations = (await openCalibrations().find(key, repository.name)).map((found) => ({
    ...found,
    questions: `${found.questions}, at ${weights} before packing`,
  }));
  if (calibrations.length === 0) {
    // The catalog does not know the packed file, which therefore decodes greedily.
    const greedy = (await defaultsFor(repository.name))?.temperature ? ' --temperature 0' : '';
    monitor.onNote?.(
      `The file will hold no τ. To give it one, first run calibrate with the same model and --weights ${weights}${greedy}.`,
    );
  }

  const name = adapter ? `${repository.name} + ${adapter.name}` : repository.name;
  const packed = { ...description, tuning: { ...tuning, calibrations } };
  const bytes = writeGguf(name, packed, await files.weights.open(monitor), GGUF_TYPES[weights], monitor);
  await diskStore(path.dirname(path.resolve(out))).write(path.basename(out), bytes);
  return packed.tuning;
}
