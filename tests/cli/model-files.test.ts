import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openModelFiles } from '../../src/lab/node-models.ts';
import { fixturePath } from '../support/fixtures.ts';

test('an adapter finds the folder that it was trained on, or asks for --model', async () => {
  const adapter = await mkdtemp(path.join(tmpdir(), 'adapter-'));
  onTestFinished(() => rm(adapter, { recursive: true }));
  await cp(fixturePath('tiny-adapter-ends'), adapter, { recursive: true });
  const base = { name: 'tiny-llama', revision: 'r', architecture: 'llama', layers: 4, hiddenSize: 64 };
  await writeFile(
    path.join(adapter, 'thinktwice.json'),
    JSON.stringify({ version: 1, protocol: 'trained', base }),
  );
  const file = path.join(adapter, 'adapter_config.json');
  const config = JSON.parse(await readFile(file, 'utf8'));
  const trainedOn = (folder) =>
    writeFile(file, JSON.stringify({ ...config, base_model_name_or_path: folder }));

  const model = fixturePath('tiny-llama');
  await trainedOn(model);
  expect((await openModelFiles({ adapter })).repository.name).toBe('tiny-llama');
  await trainedOn(path.join(adapter, 'gone'));
  await expect(openModelFiles({ adapter })).rejects.toThrow(/gone, which is not here.*--model/);
  expect((await openModelFiles({ adapter, model })).repository.name).toBe('tiny-llama');
});
