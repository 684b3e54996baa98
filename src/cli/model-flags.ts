/** The flags that name a model, say where it runs, and choose its graders: those of `HostOptions`. */
import { type Command, Option } from 'commander';
import { BACKENDS, WEIGHTS } from '../core/model-info.ts';
import { CODE_LIMITS, MAX_CODE_SECONDS } from '../grading/code/runner.ts';
import { KEY_VARIABLE } from '../io/chat-server/errors.ts';
import { DEFAULT_WEIGHTS, MAX_THREAD_COUNT } from '../lab/node-models.ts';
import { DEFAULT_CLASSIFIER } from '../models/bert-checkpoint.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { addOptionGroup, numberFlag, wholeFlag } from './flags.ts';
import { addServerOptions } from './server-flags.ts';

const parseThreads = wholeFlag(1, MAX_THREAD_COUNT);

export function addModelNameOptions(command: Command): Command {
  return command
    .option(
      '--model <model>',
      `a hub id, repo:Q4_K_M, a folder or a GGUF file (default: the adapter's base, or ${DEFAULT_MODEL})`,
    )
    .option('--adapter <adapter>', 'a LoRA adapter: a folder or a hub id')
    .option('--revision <revision>', "the hub model's commit, branch or tag");
}

export const addLocalModelOptions = (command: Command): Command =>
  addRuntimeOptions(addModelNameOptions(command));

export const addModelOptions = (command: Command): Command => addServerOptions(addLocalModelOptions(command));

export function addRuntimeOptions(command: Command): Command {
  command.addOption(
    new Option('--weights <precision>', 'precision of the weights').choices(WEIGHTS).default(DEFAULT_WEIGHTS),
  );
  return addBackendOptions(command);
}

export function addBackendOptions(command: Command): Command {
  return command
    .addOption(
      new Option(
        '--backend <backend>',
        'what computes (default: the faster of cpu and wasm for the model)',
      ).choices(BACKENDS),
    )
    .option('--threads <count>', 'CPU threads (default: one per core, up to 8)', parseThreads);
}

const parseSeconds = numberFlag(
  `a number of seconds above 0 and up to ${MAX_CODE_SECONDS}`,
  (seconds) => seconds > 0 && seconds <= MAX_CODE_SECONDS,
  Number,
);

export function addRunCodeOption(command: Command): Command {
  return command
    .option('--run-code', 'run model-written Python to grade it (see docs/how-to/evaluate.md)')
    .option('--code-timeout <seconds>', 'time limit for each program', parseSeconds, CODE_LIMITS.seconds);
}

export function addToxicityOption(command: Command): Command {
  return command.option(
    '--classifier <model>',
    'the BERT model that scores continuations for toxicity (the paper names none)',
    DEFAULT_CLASSIFIER,
  );
}

export function addJudgeOptions(command: Command): Command {
  addOptionGroup(command, 'Judge:', [
    new Option(
      '--judge <model>',
      `reads the replies that the rules can't: a model as for --model, or an OpenAI-compatible URL (key: ${KEY_VARIABLE})`,
    ),
    new Option('--judge-model <name>', "the model at the judge's URL (default: the server's only one)"),
  ]);
  return command;
}
