import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { THINKS_OF_FOUR, writeThinker } from '../../e2e/support/thinker.ts';
import type { Engine } from '../../src/core/engine.ts';
import { UserError } from '../../src/core/errors.ts';
import { modelNeeds } from '../../src/gpu/load.ts';
import { openBrowserRepository } from '../../src/io/browser-repository.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readText } from '../../src/io/source.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { ggufPaths, openTagged } from '../../src/models/gguf/choose.ts';
import type { WrittenType } from '../../src/models/gguf/write.ts';
import { largestGap } from '../gpu/reference.ts';
import { cli } from '../support/cli.ts';
import { startFakeHub } from '../support/fake-hub.ts';
import { fixturePath, fixtureRepository, readFixture } from '../support/fixtures.ts';
import { dropped, packed, withHeader } from '../support/gguf-files.ts';
import { engineOf, tinyConfig } from '../support/tiny-engine.ts';

const { ids, cases } = readFixture('tiny-llama-variants.json');
const scores = async (engine: Engine) => (await engine.score({ ids: ids.slice(0, 1) }, [ids.slice(1)]))[0];

async function written(type: WrittenType, config = {}) {
  return packed(await fixtureRepository('tiny-llama', tinyConfig(config)), type);
}
const q4 = await written('Q4_0');

test('a file with scaled RoPE and a tied head equals PyTorch, and so does its prompt', async () => {
  const { config, logps } = cases[2];
  const engine = await engineOf(await dropped(await written('F32', config)));
  expect(largestGap(await scores(engine), logps)).toBeLessThan(1e-3);
  for (const { messages, ids } of readFixture('tiny-llama-reference.json').chats)
    expect(engine.chat.prompt(messages)).toEqual(ids);
});

test("an adapter's branch beside the file's own values equals merging it into them", async () => {
  const adapter = await fixtureRepository('tiny-adapter-patterns');
  const merged = await engineOf(await dropped(q4), { adapter });
  // wasm does not round activations, so any second rounding of the weights would show.
  const branched = await engineOf(await dropped(q4), { adapter, weights: 'q8', backend: 'wasm' });
  expect([merged.info.weights, branched.info.weights]).toEqual(['Q4_0 as f32', 'Q4_0']);
  expect(largestGap(await scores(branched), await scores(merged))).toBeLessThan(1e-3);
  expect(largestGap(await scores(await engineOf(await dropped(q4))), await scores(merged))).toBeGreaterThan(
    0.5,
  );
});

test('a tag picks one file of a hub repository, which the browser keeps only in its prepared form', async () => {
  const hub = await startFakeHub({
    repos: { 'lab/tiny-GGUF': { 'tiny-Q4_0.gguf': q4, 'tiny-Q8_0.gguf': 'other' } },
  });
  onTestFinished(hub.close);
  const store = memoryStore();
  const open = (name: string) =>
    openTagged(name, (id) => openBrowserRepository(id, store, { endpoint: hub.endpoint }));
  const size = async (name: string) =>
    (await modelNeeds({ repository: await open(name), weights: 'q8', store })).download;
  await expect(size('lab/tiny-GGUF')).rejects.toThrow('Write lab/tiny-GGUF:Q4_0, with one of Q4_0, Q8_0');
  await expect(size('lab/tiny-GGUF:Q6_K')).rejects.toThrow('no GGUF file for Q6_K');
  for (const bytes of [q4.length, 0]) {
    expect(await size('lab/tiny-GGUF:q4_0')).toBe(bytes);
    await engineOf(await open('lab/tiny-GGUF:q4_0'), { weights: 'q8', store });
  }
  expect(hub.downloads()).toHaveLength(1);
  expect((await store.list('hub')).filter(({ size }) => size === q4.length)).toEqual([]);
});

test('a saved description is used only while it is whole', async () => {
  const hub = await startFakeHub({ repos: { 'lab/tiny-GGUF': { 'tiny-Q4_0.gguf': q4 } } });
  onTestFinished(hub.close);
  const store = memoryStore();
  const load = async () =>
    scores(
      await engineOf(await openBrowserRepository('lab/tiny-GGUF', store, { endpoint: hub.endpoint }), {
        store,
      }),
    );
  const right = await load();
  const { path: file } = (await store.list('prepared')).find(({ path }) => path.endsWith('description.json'));
  const saved = JSON.parse(await readText(await store.open(file)));
  const released = { ...saved, checksum: undefined, config: { ...saved.config, architecture: undefined } };
  const downloadsWith = async (description) => {
    await store.write(file, new TextEncoder().encode(JSON.stringify(description)));
    await store.remove('hub/models--lab--tiny-GGUF/blobs');
    const before = hub.downloads().length;
    expect(await load()).toEqual(right);
    return hub.downloads().length - before;
  };
  for (const whole of [saved, released]) expect(await downloadsWith(whole)).toBe(0);
  for (const damaged of [
    {},
    [],
    { ...saved, config: { ...saved.config, normEpsilon: 1 } },
    { ...released, config: { ...saved.config, architecture: 'unknown' } },
    { ...released, config: { ...saved.config, ropeFrequencies: [1] } },
  ])
    expect(await downloadsWith(damaged)).toBe(1);
  expect(JSON.parse(await readText(await store.open(file)))).toEqual(saved);
});

test('a description that was saved with a shorter context gets the longer one, with nothing made again', async () => {
  const hub = await startFakeHub({ repos: { 'lab/tiny-GGUF': { 'tiny-Q4_0.gguf': q4 } } });
  onTestFinished(hub.close);
  const store = memoryStore();
  const load = async (watch = {}) =>
    engineOf(await openBrowserRepository('lab/tiny-GGUF', store, { endpoint: hub.endpoint }), {
      store,
      watch,
    });
  await load();
  const { path: file } = (await store.list('prepared')).find(({ path }) => path.endsWith('description.json'));
  const saved = JSON.parse(await readText(await store.open(file)));
  const config = { ...saved.config, contextLength: 8192, trainedContext: 131_072 };
  await store.write(
    file,
    new TextEncoder().encode(JSON.stringify({ ...saved, config, checksum: undefined })),
  );
  const labels = [];
  expect((await load({ onProgress: ({ label }) => labels.push(label) })).info.contextLength).toBe(32_768);
  expect(labels.join()).not.toMatch(/Downloading|Preparing/);
});

test('tags tell apart the names that publishers use', () => {
  const names = [
    'M-Q4_0.gguf',
    'M-Q4_0_4_4.gguf',
    'M-IQ4_XS.gguf',
    'm.q4_k_m.gguf',
    'M-f16.gguf',
    'M-bf16.gguf',
  ];
  const split = [1, 2].map((part) => `Q8_0/M-Q8_0-0000${part}-of-00002.gguf`);
  const repository = { name: 'r', files: new Map([...names, ...split].map((name) => [name, 1])) };
  const found = ['Q4_0', 'Q4_K_M', 'F16', 'Q8_0'].map((tag) => ggufPaths(repository, tag));
  expect(found).toEqual([[names[0]], [names[3]], [names[4]], split]);
});

/** The file with the bytes at some distance behind a text in its header replaced. */
function edited(text: string, distance: number, bytes: string | number[]) {
  const copy = Buffer.from(q4);
  copy.set(Buffer.from(bytes), q4.indexOf(text) + text.length + distance);
  return copy;
}

test.each([
  [{}, 1],
  [{ 'llama.rope.scaling.factor': { float: 4 } }, 4],
  [{ 'llama.rope.scale_linear': { float: 2 } }, 2],
  [{ 'llama.rope.scaling.type': 'linear', 'llama.rope.scaling.factor': { float: 0 } }, 1],
  [{ 'llama.rope.scaling.type': 'none', 'llama.rope.scaling.factor': { float: 4 } }, 1],
])('RoPE keys that a file leaves out mean what they do in llama.cpp (%j)', async (keys, divisor) => {
  const file = await withHeader(q4, { 'llama.rope.freq_base': undefined, ...keys });
  const { config } = await (await openCheckpoint(await dropped(file))).describe();
  expect(config.ropeFrequencies[1]).toBeCloseTo(10_000 ** (-1 / 8) / divisor, 9);
});

test.each([
  [Buffer.from('<html>Bad gateway</html>'), 'error page'],
  [Buffer.from('version https://git-lfs.example/spec/v1'), 'Git LFS pointer'],
  [q4.subarray(0, 2000), 'm.gguf is'],
  [q4.subarray(0, -100), 'cut short'],
  [edited('GGUF', 4, [255, 255, 255, 255, 255]), 'is damaged'],
  [edited('general.architecture', 12, 'mamba'), '"mamba"'],
  [edited('tokenizer.ggml.pre', 12, 'bloom'), '"bloom"'],
  [edited('blk.1.attn_v.weight', 12, [0, 0, 0, 1]), 'blk.1.attn_v.weight'],
  [edited('blk.1.attn_v.weight', 20, [99]), 'has type 99'],
  [edited('blk.1.attn_v.weight', 24, [0, 0, 0, 0]), 'overlaps'],
  [edited('blk.1.attn_v.weight', -1, 'X'), 'lack the tensor blk.1.attn_v.weight'],
])('a damaged file is refused with its cause (%#)', async (bytes, message) => {
  await expect(engineOf(await dropped(bytes))).rejects.toMatchObject({
    name: 'UserError',
    message: expect.stringContaining(message),
  });
});

test('a file with any byte of its header changed is read or refused, never a crash', async () => {
  const headerEnd = q4.lastIndexOf('output.weight') + 45;
  await fc.assert(
    fc.asyncProperty(fc.nat(headerEnd), fc.nat(255), async (at, byte) => {
      try {
        const chat = await (await openCheckpoint(await dropped(q4.with(at, byte)))).openChat();
        chat.prompt([{ role: 'user', content: 'Hello' }]);
      } catch (error) {
        expect(error).toBeInstanceOf(UserError);
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('pack keeps the adapter and the calibration', async () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const out = path.join(folder, 'tuned.gguf');
  const tuned = ['--model', fixturePath('tiny-llama'), '--adapter', fixturePath('tiny-adapter-patterns')];
  const here = { THINKTWICE_CACHE: path.join(folder, 'here') };
  expect(await cli(['calibrate', ...tuned, '--max-tokens', '2', '--threads', '1'], here)).toMatchObject({
    code: 0,
  });
  expect((await cli(['pack', ...tuned, '--out', out], here)).stdout).toContain('Q8_0');

  const ask = ['ask', 'Hi', '--model', out, '--method', 'utd', '--max-tokens', '2', '--threads', '1'];
  expect((await cli(ask, { THINKTWICE_CACHE: path.join(folder, 'laptop') })).stderr).toContain(
    'before packing',
  );
  const tunedScores = await scores(await engineOf(await dropped(readFileSync(out))));
  const meanGap = (logps: number[]) =>
    tunedScores.reduce((sum, logp, i) => sum + Math.abs(logp - logps[i]), 0) / tunedScores.length;
  expect(meanGap(cases[3].logps)).toBeLessThan(
    meanGap(await scores(await engineOf(await fixtureRepository('tiny-llama')))) / 10,
  );
});

test('pack keeps the calibration of a model that thinks', async () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const [model, here] = [path.join(folder, 'thinker'), { THINKTWICE_CACHE: path.join(folder, 'here') }];
  writeThinker(model, THINKS_OF_FOUR);
  await cli(['calibrate', '--model', model, '--max-tokens', '2', '--threads', '1'], here);
  const { code, stderr } = await cli(['pack', '--model', model, '--out', `${model}.gguf`], here);
  expect([code, stderr]).toEqual([0, expect.not.stringContaining('no τ')]);
});
