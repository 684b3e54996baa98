import type { Command } from 'commander';
import { exportVector } from '../../lab/export-vector.ts';
import { type HostOptions, withNodeHost } from '../../lab/node-host.ts';
import { typedQuestion } from '../../lab/node-questions.ts';
import type { GivenSettings } from '../../lab/node-settings.ts';
import { listOf, oneOf, parseIndex } from '../flags.ts';
import { addModelOptions } from '../model-flags.ts';
import { addQuestionOptions, type QuestionFlags } from '../question-flags.ts';
import { addSettingsOptions, layersOption } from '../settings-flags.ts';
import { printing } from '../terminal.ts';

type Flags = HostOptions & Omit<GivenSettings, 'layer'> & QuestionFlags & { out: string; layer?: number[] };

function exportTo(text: string | undefined, { layer, ...flags }: Flags): Promise<void> {
  const question = text === undefined ? undefined : typedQuestion(text, flags.choice, flags.answer);
  return withNodeHost(flags, (host) => exportVector(host, question, { layers: layer, ...flags }, printing()));
}

export function register(program: Command): void {
  const command = program
    .command('export-vector')
    .argument('[question]', "without one, the trigger's mean Δ is written")
    .requiredOption('--out <file>', 'the file to write: .gguf, .safetensors or .npy')
    .option(
      '--layer <list>',
      'llama.cpp steers all that are listed (default: half the depth)',
      listOf(parseIndex),
    )
    .addOption(layersOption('the same, with ranges: 10-14, or all').conflicts('layer'))
    .option('--source <name>', 'trigger, pair or mean', oneOf(['trigger', 'pair', 'mean']));
  addQuestionOptions(command);
  addModelOptions(command);
  addSettingsOptions(command, {
    only: ['trigger', 'encoder', 'alpha', 'options', 'pool', 'maxTokens', 'system', 'prompts'],
  }).action(exportTo);
}
