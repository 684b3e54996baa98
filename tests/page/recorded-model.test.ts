import { expect, test } from 'vitest';
import type { ModelInfo } from '../../src/core/model-info.ts';
import { changeTowards } from '../../src/state/recorded-model.ts';
import type { ModelChoice } from '../../src/worker/model-files.ts';

const [revision, adapter] = ['a'.repeat(40), 'b'.repeat(40)];
const plain = { name: 'lab/base', revision, weights: 'q8' } as ModelInfo;
const tuned = { ...plain, adapter, adapterName: 'lab/lora' };
const base: ModelChoice = { id: 'lab/base', weights: 'q8', backend: 'auto' };
const pinned = { id: 'lab/base', revision, weights: 'q8' };

test("resuming a log asks for the log's adapter, and for no other", () => {
  const withLora = { ...base, adapter: { id: 'lab/lora' } };
  const change = changeTowards(tuned, base);
  expect(change).toEqual({ ...pinned, adapter: { id: 'lab/lora', revision: adapter } });
  expect(changeTowards(tuned, { ...base, ...change })).toBeUndefined();
  expect(changeTowards(tuned, withLora)).toBeUndefined();
  expect(changeTowards(tuned, { ...base, adapter: { id: 'lab/lora', revision } })).toEqual(change);
  expect(changeTowards(plain, base)).toBeUndefined();
  expect(changeTowards(plain, withLora)).toStrictEqual({ ...pinned, adapter: undefined });
});

test('files that the user picked are kept, and never looked for on the hub', () => {
  const picked = { id: 'mine', files: [] };
  const local = { ...plain, adapter: '0123456789abcdef', adapterName: 'mine' };
  expect(changeTowards(local, base)).toEqual(pinned);
  expect(changeTowards(local, { ...base, adapter: picked })).toBeUndefined();
  expect(changeTowards(local, { ...base, adapter: picked, weights: 'q4' })).toEqual({
    ...pinned,
    adapter: picked,
  });
  const gguf = { ...plain, name: 'mine', revision: '0123456789abcdef', weights: 'Q4_K_M' };
  expect(changeTowards(gguf, base)).toEqual({ weights: 'q8' });
  expect(changeTowards(gguf, { ...base, ...picked })).toBeUndefined();
});
