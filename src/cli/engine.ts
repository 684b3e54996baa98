import { type Command, Option } from 'commander';
import { type Backend, BACKENDS, WEIGHTS, type Weights } from '../core/model-info.ts';
import { openNodeRuntime } from '../gpu/runtimes/node.ts';
import type { EngineChoice, LoadedEngine } from '../gpu/load.ts';
import { diskStore } from '../io/disk-store.ts';
import { cacheFolder } from '../io/node-paths.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { openModelFiles } from './model-files.ts';
import { wholeFlag } from './number-flags.ts';
import { progressPrinter } from './progress.ts';

export interface ModelFlags {
  model?: string;
  adapter?: string;
  revision?: string;
  weights: Weights;
  backend?: Backend;
  threads?: number;
}

const parseThreads = wholeFlag(1, 999);

export function addModelOptions(command: Command): Command {
  command
    .option(
      '--model <model>',
      `a hub id, repo:Q4_K_M, a folder or a GGUF file (default: the adapter's base, or ${DEFAULT_MODEL})`,
    )
    .option('--adapter <adapter>', 'a LoRA adapter: a folder or a hub id')
    .option('--revision <revision>', "the hub model's commit, branch or tag");
  return addRuntimeOptions(command);
}

export function addRuntimeOptions(command: Command): Command {
  command.addOption(
    new Option('--weights <precision>', 'precision of the weights').choices(WEIGHTS).default('q8'),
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

export async function resolveModel(flags: ModelFlags): Promise<EngineChoice> {
  const runtime = await openNodeRuntime(flags.backend, flags.threads);
  if (!flags.backend && runtime.backend === 'wasm')
    console.error('The native backend did not load, so this runs on wasm. --backend cpu says why.');
  return {
    ...(await openModelFiles(flags)),
    weights: flags.weights,
    runtime,
    store: diskStore(cacheFolder()),
  };
}

export async function openEngine(flags: ModelFlags): Promise<LoadedEngine> {
  // Commands that need no model start sooner without it.
  const { loadEngine } = await import('../gpu/load.ts');
  const engine = await loadEngine(await resolveModel(flags), { onProgress: progressPrinter() });
  for (const note of engine.notes ?? []) console.error(note);
  return engine;
}
