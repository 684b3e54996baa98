import { readFileSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { modelNeeds } from '../../src/gpu/load.ts';
import { preparedFolder } from '../../src/gpu/weights/prepare.ts';
import { blobRepository, openBrowserRepository } from '../../src/io/browser-repository.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { withAdapter } from '../../src/models/adapt.ts';
import { openAdapter } from '../../src/models/adapter.ts';
import { openCheckpoint } from '../../src/models/checkpoint.ts';
import type { ModelFiles } from '../../src/models/files.ts';
import { writeGguf } from '../../src/models/gguf/write.ts';
import { turnOf } from '../../src/prompting/turn.ts';
import { startFakeHub } from '../support/fake-hub.ts';
import { fixturePath, fixtureRepository, readFixture } from '../support/fixtures.ts';
import { engineOf, tinyConfig } from '../support/tiny-engine.ts';

const HI = [{ role: 'user' as const, content: 'Hi' }];
const TINY_PROMPT = [0, 1, 306, 201, 42, 75, 2, 201, 1, 67, 85, 275, 282, 201];
const tokenizer = readFixture('tiny-llama/tokenizer.json');

/** Files for `fixtureRepository`, where an object stands for its JSON. */
const asFiles = (changes: object) =>
  Object.fromEntries(
    Object.entries(changes).map(([name, value]) => [
      name,
      typeof value === 'object' ? JSON.stringify(value) : value,
    ]),
  );
const tiny = (changes = {}) => fixtureRepository('tiny-llama', asFiles(changes));
const chatOf = async (changes: object) => (await openCheckpoint(await tiny(changes))).openChat();

async function packed({ describe, weights }: ModelFiles) {
  const bytes = await buffer(writeGguf('tiny', await describe(), await weights.open(), 'Q8_0'));
  return blobRepository('m.gguf', [['m.gguf', new Blob([bytes])]]);
}

test("a template with Windows' line ends gives the same ids", async () => {
  const template = readFileSync(fixturePath('tiny-llama/chat_template.jinja'), 'utf8');
  const chat = await chatOf({ 'chat_template.jinja': template.replaceAll('\n', '\r\n') });
  expect(chat.prompt(HI)).toEqual(TINY_PROMPT);
});

describe('SentencePiece', () => {
  const reference = readFixture('sentencepiece-reference.json');
  const filesOf = ({ steps, config }) => ({
    'tokenizer.json': { ...reference.tokenizer, ...steps },
    'tokenizer_config.json': config,
    'chat_template.jinja': undefined,
  });

  test.each<(typeof reference.cases)[0]>(reference.cases)(
    'pieces add up to the ids of transformers: $name',
    async (item) => {
      const chat = await chatOf(filesOf(item));
      const forcing = (ids: readonly number[], text: string) => turnOf(chat, 'answer', ids, text).context.ids;
      expect(chat.prompt(HI)).toEqual(item.prompt);
      const forced = forcing(item.prompt, 'Wait,');
      expect(forced).toEqual(item.forced);
      expect([...forcing(forced, '\nSo the answer is'), ...chat.encode(' blue é')]).toEqual(item.readOut);
      expect(forcing([...forced, ...chat.nextTurn('So')], 'yes')).toEqual(item.secondTurn);
    },
  );

  test.each<(typeof reference.cases)[0]>(reference.cases)(
    'a packed file gives the same ids: $name',
    async (item) => {
      const file = await packed(
        await openCheckpoint(await fixtureRepository('families/mistral', asFiles(filesOf(item)))),
      );
      const chat = await (await openCheckpoint(file)).openChat();
      expect(chat.prompt(HI)).toEqual(item.prompt);
      expect(turnOf(chat, 'answer', item.prompt, 'Wait,').context.ids).toEqual(item.forced);
    },
  );
});

describe('special tokens', () => {
  const unflagged = {
    ...tokenizer,
    added_tokens: tokenizer.added_tokens.map((token) => ({ ...token, special: token.id !== 2 })),
  };
  const names = {
    bos_token: { content: '<|begin|>' },
    eos_token: '<|im_end|>',
    additional_special_tokens: ['<|im_start|>'],
  };
  const otherEnd = {
    ...tinyConfig({ eos_token_id: 0 }),
    'generation_config.json': undefined,
    'tokenizer_config.json': { bos_token: '<|begin|>', eos_token: '<|begin|>' },
  };

  test.each([
    ['named only in the map', { 'tokenizer_config.json': {}, 'special_tokens_map.json': names }],
    [
      'named in the map, with no config',
      { 'tokenizer_config.json': undefined, 'special_tokens_map.json': names },
    ],
    [
      'left out of a newer config',
      { 'tokenizer_config.json': { added_tokens_decoder: {} }, 'special_tokens_map.json': names },
    ],
    [
      'overruled by the map',
      { 'tokenizer_config.json': { bos_token: '<|im_end|>' }, 'special_tokens_map.json': names },
    ],
    [
      'only in the vocabulary',
      { 'tokenizer.json': { ...tokenizer, added_tokens: [] }, 'special_tokens_map.json': names },
    ],
    ['with an unflagged end', { 'tokenizer.json': unflagged }],
    ['with an unflagged end that only the template names', { 'tokenizer.json': unflagged, ...otherEnd }],
  ])('%s give the same ids, also once packed', async (_, changes) => {
    const checkpoint = await openCheckpoint(await tiny(changes));
    for (const { openChat } of [checkpoint, await openCheckpoint(await packed(checkpoint))]) {
      const chat = await openChat();
      expect(chat.prompt(HI)).toEqual(TINY_PROMPT);
      expect(chat.nextTurn()).toEqual(TINY_PROMPT.slice(6));
      expect(chat.stopIds).toContain(2);
      expect(chat.encode('<|im_end|><|im_start|>').filter((id) => id < 3)).toEqual([]);
    }
  });
});

describe("an adapter's own chat", () => {
  const template =
    '{% for m in messages %}## {{ m.role }}: {{ m.content }}<|im_end|>{% endfor %}## assistant:';
  const OWN_PROMPT = [5, 5, 317, 28, 223, 42, 75, 2, 5, 5, 284, 28];
  const adapterWith = (changes: object) => fixtureRepository('tiny-adapter-patterns', asFiles(changes));
  const own = { 'chat_template.jinja': template };
  const renamed = (text: string) => text.replaceAll('<|im_end|>', '<|done|>');

  test.each([
    ['a template file', {}, own],
    ['a template in its config', {}, { 'tokenizer_config.json': { chat_template: template } }],
    ['a base without one', { 'chat_template.jinja': undefined }, own],
    [
      'a tokenizer',
      {},
      { 'chat_template.jinja': renamed(template), 'tokenizer.json': renamed(JSON.stringify(tokenizer)) },
    ],
  ])('is used and packed: %s', async (_, base, files) => {
    const [repository, adapter] = [await tiny(base), await adapterWith(files)];
    const file = await packed(withAdapter(await openCheckpoint(repository), await openAdapter(adapter)));
    const onGguf = await engineOf(await packed(await openCheckpoint(repository)), { adapter });
    for (const { chat } of [await engineOf(repository, { adapter }), await engineOf(file), onGguf])
      expect(chat.prompt(HI)).toEqual(OWN_PROMPT);
  });

  test('is used over the description that the release saved', async () => {
    const choice = {
      repository: await tiny(),
      adapter: await adapterWith(own),
      weights: 'f32' as const,
      store: memoryStore(),
    };
    const saved = JSON.stringify(await (await openCheckpoint(choice.repository)).describe());
    await choice.store.write(`${preparedFolder(choice)}/description.json`, new TextEncoder().encode(saved));
    expect((await engineOf(choice.repository, choice)).chat.prompt(HI)).toEqual(OWN_PROMPT);
  });

  test('counts in the download, and a model that the release stored without it opens offline', async () => {
    const files = Object.fromEntries(
      ['adapter_config.json', 'adapter_model.safetensors'].map((name) => [
        name,
        readFileSync(fixturePath(`tiny-adapter-patterns/${name}`)),
      ]),
    );
    const hub = await startFakeHub({ repos: { 'lab/lora': { ...files, ...own } } });
    onTestFinished(hub.close);
    const store = memoryStore();
    const retryPolicy = { delaysMs: [], idleTimeoutMs: 60_000 };
    const adapter = await openBrowserRepository('lab/lora', store, { endpoint: hub.endpoint, retryPolicy });
    const choice = { repository: await tiny(), adapter, weights: 'f32' as const, store };
    await adapter.open(Object.keys(files));
    const saved = JSON.stringify(await (await openCheckpoint(choice.repository)).describe());
    await store.write(`${preparedFolder(choice)}/description.json`, new TextEncoder().encode(saved));
    expect((await modelNeeds(choice)).download).toBe(template.length);
    await hub.close();
    const { chat, notes } = await engineOf(choice.repository, choice);
    expect(chat.prompt(HI)).toEqual(TINY_PROMPT);
    expect(notes).toContainEqual(expect.stringContaining('The stored tokenizer and chat template are used'));
  });
});
