import type { Command } from 'commander';
import type { HostOptions } from '../../lab/node-host.ts';
import { optionsFor } from '../../library/options.ts';
import type { MakeVectorOptions } from '../../library/types.ts';
import { DIRECTION_METHODS } from '../../steering/make/direction.ts';
import { DEFAULT_MARKERS } from '../../steering/make/from-thinking.ts';
import { norm } from '../../steering/vectors.ts';
import { listOf, oneOf, parseCount, parseIndex } from '../flags.ts';
import { labFor } from '../lab.ts';
import { addModelOptions } from '../model-flags.ts';
import { layersOption } from '../settings-flags.ts';

async function makeVector(
  file: string,
  flags: HostOptions & MakeVectorOptions & { json?: boolean },
): Promise<void> {
  const lab = labFor(flags);
  const { directions, ...counts } = await lab
    .makeVector(file, optionsFor('makeVector', flags))
    .finally(lab.close);
  const layers = [...directions].map(([layer, direction]) => ({ layer, norm: norm(direction) }));
  if (flags.json) console.log(JSON.stringify({ ...counts, layers }));
}

export function register(program: Command): void {
  const command = program
    .command('make-vector')
    .argument(
      '<file>',
      'a table of positive and negative texts, or a log with thinking (see docs/formats.md)',
    )
    .requiredOption('--out <file>', 'the file to write: .safetensors, .gguf or .npy')
    .option('--method <name>', `${DIRECTION_METHODS.join(', ')} (default: mean)`, oneOf(DIRECTION_METHODS))
    .option(
      '--pool <how>',
      "a text's last token, or the mean of its tokens (default: last)",
      oneOf(['last', 'mean']),
    )
    .addOption(layersOption('those to make a direction for, such as 10-14 (default: all)'))
    .option(
      '--markers <words>',
      `with which a reflecting paragraph opens (default: ${DEFAULT_MARKERS})`,
      listOf(String),
    )
    .option('--limit <n>', "a sample of the pairs, or of a log's questions", parseCount)
    .option('--seed <n>', 'for that sample (default: 0)', parseIndex)
    .option('--encoding <name>', "the table's, where it is guessed wrongly")
    .option('--sheet <name>', 'of a workbook')
    .option('--json', "print the counts and each direction's length");
  addModelOptions(command).action(makeVector);
}
