import { type Command, Option } from 'commander';
import { UserError } from '../../core/errors.ts';
import { formatBytes } from '../../core/progress.ts';
import { fileSource } from '../../io/disk-store.ts';
import { GGUF_TYPES, packModel, type PackOptions } from '../../lab/pack.ts';
import { printing } from '../terminal.ts';

async function pack(flags: PackOptions): Promise<void> {
  const { weights, out } = flags;
  if (!/\.gguf$/i.test(out))
    throw new UserError('bad-input', `--out must end in .gguf, and ${out} does not.`);
  const { protocol } = await packModel(flags, printing());
  const { size } = await fileSource(out);
  console.log(`${out}: ${GGUF_TYPES[weights]}, ${formatBytes(size)}, ${protocol} protocol`);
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
        .choices(Object.keys(GGUF_TYPES))
        .default('q8'),
    )
    .action(pack);
}
