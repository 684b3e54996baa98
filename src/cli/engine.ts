import { type Command, InvalidArgumentError, Option } from 'commander';
import { type Backend, BACKENDS, WEIGHTS, type Weights } from '../core/model-info.ts';
import { openNodeRuntime } from '../gpu/backends/node.ts';
import type { EngineChoice, LoadedEngine } from '../gpu/load.ts';
import { diskStore } from '../io/disk-store.ts';
import { cacheFolder } from '../io/node-paths.ts';
import { openNodeRepository } from '../io/node-repository.ts';
import { DEFAULT_MODEL } from '../models/catalog.ts';
import { progressPrinter } from './progress.ts';

export interface ModelFlags {
  model: string;
  revision?: string;
  weights: Weights;
  backend?: Backend;
  threads?: number;
}

function parseThreads(text: string): number {
  if (/^[1-9]\d{0,2}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number from 1 to 999.');
}

export function addModelOptions(command: Command): Command {
  return command
    .option('--model <model>', 'a hub id or a folder', DEFAULT_MODEL)
    .option('--revision <revision>', "the hub model's commit, branch or tag")
    .addOption(new Option('--weights <precision>', 'precision of the weights').choices(WEIGHTS).default('q8'))
    .addOption(new Option('--backend <backend>', 'what computes (default: cpu)').choices(BACKENDS))
    .option('--threads <count>', 'CPU threads (default: one per core, up to 8)', parseThreads);
}

export async function resolveModel({
  model,
  revision,
  weights,
  backend,
  threads,
}: ModelFlags): Promise<EngineChoice> {
  const runtime = await openNodeRuntime(backend, threads);
  const repository = await openNodeRepository(model, { revision });
  return { repository, weights, runtime, store: diskStore(cacheFolder()) };
}

export async function openEngine(flags: ModelFlags): Promise<LoadedEngine> {
  // Commands that need no model start sooner without it.
  const { loadEngine } = await import('../gpu/load.ts');
  return loadEngine(await resolveModel(flags), { onProgress: progressPrinter() });
}
