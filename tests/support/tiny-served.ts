import type { Repository } from '../../src/io/repository.ts';
import { fixtureRepository } from './fixtures.ts';
import { engineOf } from './tiny-engine.ts';
import type { StandInModel } from './vllm-stand-in.ts';

/** A checkpoint, by default the tiny one, on our own engine, to stand behind the stand-in for vLLM. */
export async function tinyStandInModel(repository?: Repository): Promise<StandInModel> {
  const engine = await engineOf(repository ?? (await fixtureRepository('tiny-llama')), { backend: 'wasm' });
  return {
    name: 'lab/tiny-llama',
    encode: engine.chat.encodeRaw,
    distributions: engine.distributions,
    states: async (context) =>
      (await engine.pool(context, [context.ids.length - 1, context.ids.length])).map(({ last }) => last),
  };
}
