import path from 'node:path';
import { type Command, Option } from 'commander';
import { UserError } from '../../core/errors.ts';
import { formatBytes } from '../../core/progress.ts';
import { TUNING_VERSION } from '../../core/tuning.ts';
import { calibrationKey } from '../../utd/calibration-store.ts';
import { defaultSettings } from '../../methods/settings.ts';
import { diskStore, fileSource } from '../../io/disk-store.ts';
import { adapterNotes, withAdapter } from '../../models/adapt.ts';
import { openAdapter } from '../../models/adapter.ts';
import { openCheckpoint } from '../../models/checkpoint.ts';
import { writeGguf } from '../../models/gguf/write.ts';
import { parameterCount } from '../../models/llama-config.ts';
import type { ModelFlags } from '../engine.ts';
import { openCalibrations } from '../lab.ts';
import { openModelFiles } from '../model-files.ts';
import { progressPrinter } from '../progress.ts';

const TYPES = { q8: 'Q8_0', q4: 'Q4_0' } as const;

type Flags = Pick<ModelFlags, 'model' | 'adapter' | 'revision'> & {
  weights: keyof typeof TYPES;
  out: string;
};

async function pack(flags: Flags): Promise<void> {
  const { weights, out } = flags;
  if (!/\.gguf$/i.test(out))
    throw new UserError('bad-input', `--out must end in .gguf, and ${out} does not.`);
  const watch = { onProgress: progressPrinter() };
  const { repository, adapter: adapterFiles } = await openModelFiles(flags);
  const checkpoint = await openCheckpoint(repository, watch);
  const adapter = adapterFiles && (await openAdapter(adapterFiles, watch));
  const files = adapter ? withAdapter(checkpoint, adapter) : checkpoint;
  const description = await files.describe(watch);
  const {
    config,
    quantization,
    tuning = { version: TUNING_VERSION, protocol: 'prompted', trainedOn: [] },
  } = description;
  for (const note of adapter ? adapterNotes(adapter, repository.name) : []) console.error(note);
  if (quantization)
    console.error(`${repository.name} is ${quantization} already, and packing rounds its values again.`);

  const settings = defaultSettings({
    ...config,
    parameters: parameterCount(config),
    protocol: tuning.protocol,
  });
  const key = calibrationKey({ ...checkpoint.origin, adapter: adapter?.revision, weights }, settings);
  const calibrations = (await openCalibrations().find(key, repository.name)).map((found) => ({
    ...found,
    questions: `${found.questions}, at ${weights} before packing`,
  }));
  if (calibrations.length === 0) {
    console.error(
      `The file will hold no τ. To give it one, first run calibrate with the same model and --weights ${weights}.`,
    );
  }

  const name = adapter ? `${repository.name} + ${adapter.name}` : repository.name;
  const packed = { ...description, tuning: { ...tuning, calibrations } };
  const bytes = writeGguf(name, packed, await files.weights.open(watch), TYPES[weights], watch);
  await diskStore(path.dirname(path.resolve(out))).write(path.basename(out), bytes);
  console.log(
    `${out}: ${TYPES[weights]}, ${formatBytes((await fileSource(out)).size)}, ${tuning.protocol} protocol`,
  );
}

export function register(program: Command): void {
  program
    .command('pack')
    .requiredOption('--out <file>', 'the .gguf file to write')
    .option('--model <model>', "a hub id or a folder (default: the adapter's base)")
    .option('--revision <revision>', "the hub model's commit, branch or tag")
    .option('--adapter <adapter>', 'a LoRA adapter to merge in: a folder or a hub id')
    .addOption(
      new Option('--weights <precision>', 'q8 writes Q8_0, and q4 Q4_0')
        .choices(Object.keys(TYPES))
        .default('q8'),
    )
    .action(pack);
}
