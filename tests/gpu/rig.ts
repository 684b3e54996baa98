import type { Runtime } from '../../src/gpu/runtimes/runtime.ts';
import { loadEncoder } from '../../src/gpu/bert/load.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import type { Repository } from '../../src/io/repository.ts';
import bert from '../fixtures/bert-reference.json' with { type: 'json' };
import reference from '../fixtures/tiny-llama-reference.json' with { type: 'json' };
import { CONTRACT } from './contract.ts';
import type { Reference } from './reference.ts';

export async function checkContract(
  title: string,
  runtime: Runtime,
  open: (fixture: string) => Promise<Repository>,
) {
  const store = memoryStore();
  const loaded: { dispose(): Promise<void> }[] = [];
  const keep = <T extends (typeof loaded)[number]>(model: T) => (loaded.push(model), model);
  try {
    await CONTRACT[title]({
      engine: async (weights = 'q8', limits) =>
        keep(
          await loadEngine({
            repository: await open('tiny-llama'),
            weights,
            store,
            skipCheck: true,
            runtime: { ...runtime, ...limits },
          }),
        ),
      encoder: async (weights) =>
        keep(
          await loadEncoder({
            repository: await open('tiny-bert'),
            weights,
            store,
            runtime,
            skipCheck: true,
          }),
        ),
      reference: reference as Reference,
      bert,
    });
  } finally {
    for (const model of loaded) await model.dispose();
  }
}
