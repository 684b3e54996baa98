import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { openModelFiles } from '../../src/lab/node-models.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { diskStore } from '../../src/io/disk-store.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import { writeGguf } from '../../src/models/gguf/write.ts';
import { largestGap } from '../gpu/reference.ts';
import { FAMILIES, familyReference } from '../support/families.ts';
import { fixturePath, readFixture } from '../support/fixtures.ts';
import { ggufOf, startLlamaServer } from '../support/llama-cpp.ts';
import { LLAMA3_ROPE, randomLlama } from '../support/random-llama.ts';

const folder = mkdtempSync(path.join(tmpdir(), 'thinktwice-'));
const wide = path.join(folder, 'wide.gguf');
const IDS = Array.from({ length: 24 }, (_, i) => 3 + ((i * i * 7 + i) % 300));
const TEXTS = [
  "Café naïve Ångström, é and e\u0301. I'LL say it's 1234567 or 3.14!",
  'Привет, мир. 東京は日本の首都です。 مرحبا नमस्ते 한국어',
  '🙂👩‍👩‍👧 🇩🇪\n\n\t  indented   spaces \r\nx = f(y)[0];  12  ',
];

beforeAll(async () => {
  // Rows of 256, which the K types need, with Llama 3's RoPE scaling and a separate head.
  const shape = {
    hidden_size: 256,
    intermediate_size: 512,
    num_hidden_layers: 2,
    head_dim: 64,
    rope_parameters: LLAMA3_ROPE,
  };
  const { description, tensors } = await randomLlama(shape);
  await diskStore(folder).write('wide.gguf', writeGguf('wide', description, tensors, 'F32'));
});
afterAll(() => rmSync(folder, { recursive: true }));

async function load(model: string) {
  const runtime = await openNodeRuntime('cpu', 1);
  return loadEngine({
    ...(await openModelFiles({ model })),
    weights: 'q8',
    store: memoryStore(),
    runtime,
    skipCheck: true,
  });
}

function quantize(source: string, type: string, ...flags: string[]) {
  const file = source.replace('.gguf', `-${type}.gguf`);
  execFileSync('llama-quantize', [...flags, source, file, type, '1'], { stdio: 'pipe' });
  return file;
}

/** From llama.cpp on `file` to each of `models`, over the likeliest tokens and the rest as one. */
async function meanKls(file: string, models: string[], ids: number[], from: number) {
  const server = await startLlamaServer(file);
  const theirs = [];
  for (let at = from; at < ids.length; at++) theirs.push(await server.next(ids.slice(0, at + 1), 300));
  await server.close();
  const kls = [];
  for (const model of models) {
    const engine = await load(model);
    const ours = await engine.distributions({ ids }, from);
    await engine.dispose();
    const each = theirs.map((top, row) => {
      const pairs = top.map(({ id, logprob }) => [Math.exp(logprob), Math.exp(ours[row][id])]);
      const rest = [0, 1].map((side) => Math.max(1e-6, 1 - pairs.reduce((sum, pair) => sum + pair[side], 0)));
      return [...pairs, rest].reduce((sum, [p, q]) => sum + p * Math.log(p / q), 0);
    });
    kls.push(each.reduce((sum, kl) => sum + kl) / each.length);
  }
  return kls;
}

test.each(['F16', 'BF16', 'Q8_0', 'Q4_0', 'Q4_1', 'Q5_0', 'Q5_1', 'Q4_K', 'Q5_K', 'Q6_K'])(
  'a file of %s agrees with llama.cpp',
  async (type) => {
    const file = quantize(wide, type, '--pure');
    const [kl, unrounded] = await meanKls(file, [file, wide], IDS, 12);
    console.log(`${type}: mean KL ${kl.toFixed(5)}; against the unrounded model ${unrounded.toFixed(5)}`);
    expect(kl).toBeLessThanOrEqual(0.01);
    if (/Q[45]/.test(type)) expect(kl).toBeLessThan(unrounded / 2);
  },
);

// Our writer and our reader could share a wrong order of rows, so llama.cpp is held to PyTorch too.
test.each(FAMILIES)(
  'llama.cpp runs a packed %s as PyTorch runs its checkpoint, and as we do',
  async (family) => {
    const { chats, cases, probe } = familyReference(family);
    const model = fixturePath(`families/${family}`);
    const server = await startLlamaServer(await ggufOf(model, 'F32', folder));
    onTestFinished(server.close);
    const ids = [...chats[0].ids];
    const gaps = [];
    for (const token of cases[0].tokens) {
      const top = await server.next(ids, 20);
      const logps = token.ids.map((id) => top.find((each) => each.id === id)?.logprob ?? -Infinity);
      gaps.push(largestGap(logps, token.logps));
      ids.push(token.ids[0]);
    }
    const file = await ggufOf(model, 'Q8_0', folder);
    const [kl] = await meanKls(file, [file], ids, chats[0].ids.length - 1);
    console.log(
      `${family}: F32 within ${Math.max(...gaps).toExponential(1)} nats; Q8_0 mean KL ${kl.toFixed(5)}`,
    );
    expect(Math.max(...gaps)).toBeLessThanOrEqual(1e-3);
    expect(kl).toBeLessThanOrEqual(0.01);
    const text = family.startsWith('qwen') ? probe.text.normalize('NFC') : probe.text;
    expect(await server.tokenize(text)).toEqual(probe.ids);
  },
);

test('a split file gives what the whole file gives', async () => {
  const whole = quantize(wide, 'Q4_K_M');
  execFileSync('llama-gguf-split', ['--split-max-tensors', '8', whole, path.join(folder, 'split')], {
    stdio: 'pipe',
  });
  const second = path.join(folder, 'split-00002-of-00003.gguf');
  const [split, single] = [await load(second), await load(whole)];
  expect(split.info.weights).toBe('Q4_K_M');
  expect(await split.score({ ids: [5] }, [IDS])).toEqual(await single.score({ ids: [5] }, [IDS]));
  rmSync(second.replace('00002', '00003'));
  await expect(load(second)).rejects.toThrow('split-00003-of-00003.gguf is missing');
});

test('a type that we do not read is refused by name', async () => {
  await expect(load(quantize(wide, 'Q2_K', '--pure'))).rejects.toThrow('has type Q2_K');
});

test('the real SmolLM2-135M agrees with llama.cpp, as we pack it and in mixed types', async () => {
  const { chats, cases } = readFixture('smollm2-135m-reference.json');
  const ids = [...chats[0].ids, ...cases[0].tokens.map((token) => token.ids[0])];
  const packed = await ggufOf('HuggingFaceTB/SmolLM2-135M-Instruct', 'Q8_0', folder);
  for (const file of [packed, quantize(packed, 'Q4_K_M', '--allow-requantize')]) {
    const [kl] = await meanKls(file, [file], ids, chats[0].ids.length - 1);
    console.log(`${path.basename(file)}: mean KL ${kl.toFixed(5)}`);
    expect(kl).toBeLessThanOrEqual(file === packed ? 0.004 : 0.008);
  }
  const chat = await (await openCheckpoint((await openModelFiles({ model: packed })).repository)).openChat();
  for (const { messages, ids } of chats) expect(chat.prompt(messages)).toEqual(ids);
});

test.each(['smollm', 'llama-bpe', 'gpt-2', 'qwen2', 'tekken'])(
  'the %s pre-tokenizer gives the ids that llama.cpp gives',
  async (pre) => {
    const packed = await ggufOf('HuggingFaceTB/SmolLM2-135M-Instruct', 'Q8_0', folder);
    const file = quantize(packed, 'COPY', '--override-kv', `tokenizer.ggml.pre=str:${pre}`);
    const chat = await (await openCheckpoint((await openModelFiles({ model: file })).repository)).openChat();
    const server = await startLlamaServer(file);
    // Qwen's own tokenizer composes its text, and llama.cpp does not.
    const texts = pre === 'qwen2' ? TEXTS.map((text) => text.normalize('NFC')) : TEXTS;
    const theirs = await Promise.all(texts.map(server.tokenize)).finally(server.close);
    expect(TEXTS.map((text) => chat.encode(text))).toEqual(theirs);
  },
);
