import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { loadEngine } from '../../src/gpu/load.ts';
import { fileSource } from '../../src/io/disk-store.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { readControlVector } from '../../src/steering/control-vector-file.ts';
import { cli } from '../support/cli.ts';
import { fixturePath, fixtureRepository } from '../support/fixtures.ts';
import { startLlamaServer, tinyGguf } from '../support/llama-cpp.ts';

const QUESTION = 'Why is the sky blue?';
const LAYER = 2;

test('an exported vector shifts the next token in llama.cpp as it does here, and not as one layer off', async () => {
  const folder = await mkdtemp(path.join(tmpdir(), 'export-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = path.join(folder, 'pair.gguf');
  const flags = `--weights f32 --max-tokens 8 --layer ${LAYER} --alpha 2`.split(' ');
  const { code, stderr } = await cli(
    ['export-vector', QUESTION, '--model', fixturePath('tiny-llama'), '--out', file, ...flags],
    {
      THINKTWICE_CACHE: folder,
    },
  );
  expect(code, stderr).toBe(0);
  const vector = (await readControlVector(await fileSource(file))).directions.get(LAYER)!;

  const repository = await fixtureRepository('tiny-llama');
  const engine = await loadEngine({
    repository,
    weights: 'f32',
    store: memoryStore(),
    runtime: await openNodeRuntime('cpu', 1),
  });
  onTestFinished(() => engine.dispose());
  const ids = engine.chat.prompt([{ role: 'user', content: QUESTION }]);
  const tokens = [...Array(engine.info.vocabSize).keys()];
  const ours = async (layer?: number) => {
    const steer = layer === undefined ? undefined : { layer, vector, from: 0 };
    return (
      await engine.score(
        { ids, steer },
        tokens.map((id) => [id]),
      )
    ).flat();
  };
  const gguf = await tinyGguf(folder);
  async function theirs(...args: string[]) {
    const server = await startLlamaServer(gguf, args);
    const next = await server.next(ids, tokens.length).finally(server.close);
    return next.sort((a, b) => a.id - b.id).map(({ logprob }) => logprob);
  }

  const minus = (a: number[], b: number[]) => a.map((value, at) => value - b[at]);
  const shift = minus(await theirs('--control-vector', file), await theirs());
  const mismatch = async (layer: number) =>
    Math.hypot(...minus(minus(await ours(layer), await ours()), shift)) / Math.hypot(...shift);
  expect(shift).toHaveLength(tokens.length);
  expect(Math.max(...shift.map(Math.abs))).toBeGreaterThan(0.1);
  expect(await mismatch(LAYER)).toBeLessThan(0.001);
  expect(await mismatch(LAYER - 1)).toBeGreaterThan(0.05);
  expect(await mismatch(LAYER + 1)).toBeGreaterThan(0.05);
});
