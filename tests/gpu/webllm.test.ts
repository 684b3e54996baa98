import { readFileSync } from 'node:fs';
import { prebuiltAppConfig } from '@mlc-ai/web-llm';
import { expect, test } from 'vitest';
import { runMethod } from '../../src/methods/run.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { loadWebLlm, webLlmNeeds } from '../../src/gpu/webllm/load.ts';
import { parseCatalog } from '../../src/models/catalog.ts';
import { prebuiltOf, withoutFloat16 } from '../../src/models/model-id.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';
import { standInLibrary } from '../support/webllm-stand-in.ts';
import { fixtureRepository } from '../support/fixtures.ts';
import { engineOf } from '../support/tiny-engine.ts';
import { generated, largestGap } from './reference.ts';

const NAME = 'mlc-ai/Llama-3.2-1B-Instruct-q4f16_1-MLC';
const gpu = { name: 'a GPU', hardware: true, float16: true };
const main = await engineOf(await fixtureRepository('tiny-llama'));
const config = {
  model_type: 'llama',
  vocab_size: 320,
  context_window_size: 131072,
  model_config: { num_hidden_layers: 4, hidden_size: 64 },
  conv_template: { stop_token_ids: [2] },
};
const files = { 'mlc-chat-config.json': JSON.stringify(config), 'params_shard_0.bin': new Uint8Array(900) };
const repository = { ...(await fixtureRepository('tiny-llama', files)), name: NAME };

async function open() {
  // Raw logits are log-probabilities plus any constant.
  const library = standInLibrary(async (ids) =>
    (await main.distributions({ ids }, ids.length - 1))[0].map((logp) => logp + 30),
  );
  return { library, engine: await loadWebLlm(library, repository, gpu) };
}

test('UTD on raw logits gives what the main engine gives, also for several questions at once', async () => {
  const { engine } = await open();
  const settings = resolveSettings({ method: 'utd', tau: 0.5, window: 2, maxTokens: 5 }, main.info);
  const runs = (engine) =>
    Promise.all(BUILT_IN_QUESTIONS.slice(0, 2).map((question) => runMethod({ engine }, question, settings)));
  const [ours, expected] = [await runs(engine), await runs(main)];
  const tokens = (all) => all.flatMap(({ phases }) => phases.flatMap(({ tokens }) => tokens));
  const figures = (all) =>
    tokens(all).flatMap(({ id, surprisal, entropy, margin }) => [id, surprisal, entropy, margin]);
  expect(ours.map(({ phases }) => phases.length)).toEqual([3, 3]);
  expect(largestGap(figures(ours), figures(expected))).toBeLessThan(1e-3);
  expect(ours.map(({ grade }) => grade)).toEqual(expected.map(({ grade }) => grade));
  expect(engine.info).toMatchObject({ weights: 'q4f16_1', contextLength: 4096 });
});

test('a turn that is appended goes into the live cache', async () => {
  const { engine, library } = await open();
  const first = await generated(engine, { ids: [5, 6, 7] }, { maxTokens: 3 });
  await generated(engine, { ids: [5, 6, 7, ...first.map(({ id }) => id), 8, 9] }, { maxTokens: 1 });
  expect(library.fed.map(({ length }) => length)).toEqual([3, 1, 1, 3]);
});

test('steering is refused with its reason, and a lost device is named', async () => {
  const { engine, library } = await open();
  const steer = resolveSettings({ method: 'steer' }, main.info);
  await expect(runMethod({ engine }, BUILT_IN_QUESTIONS[0], steer)).rejects.toThrow('cannot steer');
  await library.engines[0].unload();
  await expect(engine.score({ ids: [5] }, [[6]])).rejects.toMatchObject({ code: 'device-lost' });
});

test('a GPU without 16-bit floats is told which build to take, before any download', async () => {
  const { library } = await open();
  await expect(webLlmNeeds(library, repository, { ...gpu, float16: false })).rejects.toThrow('q4f32_1');
  await expect(webLlmNeeds(library, repository, undefined)).rejects.toThrow('needs WebGPU');
  expect((await webLlmNeeds(library, repository, gpu)).download).toBeGreaterThan(900);
});

test("the catalog's WebLLM models are ones that WebLLM has compiled, each with a twin on the main engine", () => {
  const { models } = parseCatalog(readFileSync('public/models/catalog.json', 'utf8'));
  const prebuilt = models.filter(({ id }) => prebuiltOf(id));
  const record = (id: string) =>
    prebuiltAppConfig.model_list.find(
      ({ model, model_id }) => model.endsWith(`/${id}`) && id === `mlc-ai/${model_id}`,
    );
  expect(prebuilt).toHaveLength(4);
  for (const { id, memoryBytes, onMainEngine } of prebuilt) {
    expect(memoryBytes).toBe(Math.round(record(id)!.vram_required_MB!) * 1e6);
    expect(record(withoutFloat16(id))).toBeDefined();
    expect(models.map(({ id }) => id)).toContain(onMainEngine);
  }
});
