import type { Weights } from '../../src/core/model-info.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import type { OpenTransformer } from '../../src/gpu/open-transformer.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import type { Repository } from '../../src/io/repository.ts';
import { readFixture } from './fixtures.ts';

/** The tiny model's config.json with some fields changed, for `fixtureRepository`. */
export const tinyConfig = (changes: object) => ({
  'config.json': JSON.stringify({ ...readFixture('tiny-llama/config.json'), ...changes }),
});

export async function engineOf(
  repository: Repository,
  {
    weights = 'f32' as Weights,
    adapter = undefined as Repository | undefined,
    store = memoryStore(),
    backend = 'cpu' as 'cpu' | 'wasm',
    watch = {},
    open = undefined as OpenTransformer | undefined,
  } = {},
) {
  return loadEngine(
    { repository, adapter, weights, store, skipCheck: true, runtime: await openNodeRuntime(backend, 1) },
    watch,
    open,
  );
}
