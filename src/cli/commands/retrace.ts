import { type Command, Option } from 'commander';
import { OPTION_MODES } from '../../core/settings.ts';
import { DEFAULT_MODEL } from '../../models/catalog.ts';
import { DEFAULT_VALIDATION_SHARE } from '../../retrace/format.ts';
import { KEY_VARIABLE } from '../../io/chat-server/errors.ts';
import { addRunCodeOption } from '../code-runner.ts';
import { addConcurrencyOption } from '../concurrency.ts';
import { addDatasetOptions, DATASET_HELP } from '../dataset.ts';
import { parseCount, parseNonNegative, parseShare } from '../number-flags.ts';
import type { RetraceFlags } from '../retrace-run.ts';

export function register(program: Command): void {
  const command = program
    .command('retrace')
    .argument('<file>', `OpenOrca rows, a .txt with a prompt a line, or a dataset: ${DATASET_HELP}`)
    .requiredOption('--teacher <url>', `an OpenAI-compatible endpoint; its key is read from ${KEY_VARIABLE}`)
    .option('--teacher-model <name>', "the teacher (default: the server's only model)")
    .requiredOption('--out <log>', 'the trace log to write, or to resume')
    .option('--sound-share <share>', 'share of prompts that get a correct draft', parseShare, 0)
    .option('--validation-share <share>', 'share of traces held out', parseShare, DEFAULT_VALIDATION_SHARE)
    .option('--temperature <t>', "the teacher's", parseNonNegative, 0.7)
    .option('--max-tokens <n>', 'for a whole reply, hidden reasoning included', parseCount, 2048)
    .addOption(new Option('--options <mode>', "a question's options").choices(OPTION_MODES).default('shown'))
    .option('--prompts <file>', 'JSON with your own meta-prompts, "flawed" and "sound"')
    .option('--model <model>', `the student, whose tokenizer counts tokens (default: ${DEFAULT_MODEL})`)
    .option('--max-requests <n>', 'stop after this many requests, retries included', parseCount)
    .option('--dry-run', 'estimate requests and tokens, and send nothing')
    .option('--json', 'print JSON');
  for (const add of [addConcurrencyOption, addDatasetOptions, addRunCodeOption]) add(command);
  command.action(async (file: string, flags: RetraceFlags) => {
    // Other commands start sooner without the teacher's client.
    const { runRetrace } = await import('../retrace-run.ts');
    await runRetrace(file, flags);
  });
}
