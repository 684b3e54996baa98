/** Each kind of result is trained once, then opened by our engine and, in one start of Python, by PyTorch. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import type { Engine } from '../../src/core/engine.ts';
import { fileSource } from '../../src/io/disk-store.ts';
import { openSafetensors } from '../../src/io/safetensors.ts';
import { nodeHost } from '../../src/lab/node-host.ts';
import { openEngine } from '../../src/lab/node-models.ts';
import { openTrigger } from '../../src/lab/open.ts';
import { openBertCheckpoint } from '../../src/models/bert-checkpoint.ts';
import { questionHash, type TriggerCard } from '../../src/steering/trigger/card.ts';
import { norm } from '../../src/steering/vectors.ts';
import { traceExample } from '../../src/training/examples.ts';
import { trainerEnvironment } from '../../src/training/job.ts';
import { readTrainingLog, type TrainingHistory } from '../../src/training/log.ts';
import { ensurePython, runChild } from '../../src/training/python.ts';
import { trainSft } from '../../src/training/sft.ts';
import { largestGap } from '../gpu/reference.ts';
import { cli } from '../support/cli.ts';
import { fixturePath, fixtureRepository } from '../support/fixtures.ts';
import { plantedDelta, scratch, sumTraces, writePlantedPairs, writeRows } from './support.ts';

const at = scratch();
const TRACES = sumTraces(8);
const UNSEEN = 'you 777 why';
const WHOLE = { target: 'trace', cutDrafts: 0, seed: 0 } as const;

let adapter: { history: TrainingHistory; engine: Engine; ids: number[] };
let full: TrainingHistory;
let card: TriggerCard;
let pytorch: { adapter: number[]; full: { ids: number[]; surprisals: number[] }; trigger: number[][] };

const surprisalsOf = async (engine: Engine, ids: number[], from = 1) =>
  (await engine.score({ ids: ids.slice(0, from) }, [ids.slice(from)]))[0].map((logp) => -logp);

beforeAll(async () => {
  const { signal } = new AbortController();
  const common = { device: 'cpu', precision: 'f32', threads: 1, warmup: 0, epochs: 1 } as const;

  const model = 'HuggingFaceTB/SmolLM2-135M-Instruct';
  const lora = { ...common, model, system: 'Add.', out: at('adapter'), batch: 3, learningRate: 1e-3 };
  const history = await trainSft(writeRows(at('traces.jsonl'), TRACES), lora, { signal });
  const engine = await openEngine({ adapter: at('adapter'), weights: 'f32', threads: 1 });
  adapter = {
    history,
    engine,
    ids: traceExample({ chat: engine.chat, system: 'Add.' }, TRACES[3], WHOLE).ids,
  };

  const sums = sumTraces(24).map(({ question }, n) => ({ question, answer: n + 2 }));
  const tiny = { ...common, model: fixturePath('tiny-llama'), out: at('full'), batch: 4, learningRate: 3e-3 };
  const plain = { ...tiny, full: true, recompute: true, target: 'answer', validationShare: 0.3 } as const;
  full = await trainSft(writeRows(at('sums.jsonl'), sums), plain, { signal });

  await writePlantedPairs(at('pairs'), 200);
  const flags = '--finetune --epochs 20 --learning-rate 3e-3 --device cpu --threads 1 --json'.split(' ');
  const files = [at('pairs'), '--out', at('trigger'), '--encoder', fixturePath('tiny-bert')];
  const { code, stdout, stderr } = await cli(['train', 'trigger', ...files, ...flags]);
  expect(code, stderr).toBe(0);
  card = JSON.parse(stdout);

  const tokenize = await (await openBertCheckpoint(await fixtureRepository('tiny-bert'))).openTokenizer();
  const request = {
    adapter: [at('adapter'), adapter.ids],
    full: [at('full'), 'What is 40 + 2?'],
    trigger: [at('trigger'), tokenize(UNSEEN).ids],
  };
  const script = path.join(import.meta.dirname, 'reference.py');
  const { ok, output } = await runChild([await ensurePython(), script, JSON.stringify(request)], {
    env: trainerEnvironment(),
  });
  expect(ok, output).toBe(true);
  pytorch = JSON.parse(/^\{.*/m.exec(output)![0]);
  return engine.dispose;
});

test('a short run on SmolLM2-135M lowers the held-out loss of each part', () => {
  const [before, after] = [adapter.history.heldOut[0], adapter.history.heldOut.at(-1)!];
  for (const part of ['draft', 'critique', 'answer'])
    expect(after.parts[part]).toBeLessThan(before.parts[part] - 0.1);
});

test('base plus adapter equals PEFT', async () => {
  const gap = largestGap(await surprisalsOf(adapter.engine, adapter.ids), pytorch.adapter);
  console.log(
    `Held-out loss: ${adapter.history.heldOut.map(({ loss }) => loss.toFixed(2))}. Gap to PEFT: ${gap}.`,
  );
  expect(gap).toBeLessThanOrEqual(1e-4);
});

test("a part's logged loss is the surprisal of its marker, text and end token, and of nothing else", async () => {
  const { engine, history } = adapter;
  const parts: number[][] = [[], [], []];
  for (const trace of TRACES.filter(({ split }) => split === 'validation')) {
    const { ids, spans } = traceExample({ chat: engine.chat, system: 'Add.' }, trace, WHOLE);
    const surprisals = await surprisalsOf(engine, ids);
    spans.forEach(([from, to], part) => parts[part].push(...surprisals.slice(from - 1, to - 1)));
  }
  const mean = (values: number[]) => expect.closeTo(values.reduce((a, b) => a + b) / values.length, 2);
  expect(history.heldOut.at(-1)).toMatchObject({
    loss: mean(parts.flat()),
    parts: { draft: mean(parts[0]), critique: mean(parts[1]), answer: mean(parts[2]) },
  });
});

test('an adapter speaks the trained protocol, names its questions, and leaves nothing else behind', () => {
  expect(adapter.engine.info.protocol).toBe('trained');
  const { trainedOn } = JSON.parse(readFileSync(at('adapter/thinktwice.json'), 'utf8'));
  expect(trainedOn).toEqual(TRACES.filter(({ split }) => split === 'train').map(questionHash));
  expect(readdirSync(at('adapter')).sort()).toEqual([
    'adapter_config.json',
    'adapter_model.safetensors',
    'thinktwice.json',
    'training.jsonl',
  ]);
});

test("a model tuned whole on a dataset's answers opens in transformers and here, and stays prompted", async () => {
  expect(full.heldOut.at(-1)!.loss).toBeLessThan(full.heldOut[0].loss - 1);
  const engine = await openEngine({ model: at('full'), weights: 'f32', threads: 1 });
  const ids = engine.chat.prompt([{ role: 'user', content: 'What is 40 + 2?' }]);
  expect(ids).toEqual(pytorch.full.ids);
  expect(largestGap(await surprisalsOf(engine, ids), pytorch.full.surprisals)).toBeLessThanOrEqual(1e-4);
  expect(engine.info.protocol).not.toBe('trained');
  await engine.dispose();
});

test('a fine-tuned trigger recovers a planted relation, and predicts what PyTorch predicts', async () => {
  console.log(`Held-out errors: ${JSON.stringify(card.errors)}`);
  for (const { trigger, mean } of card.errors) expect(trigger).toBeLessThan(0.1 * mean);
  const host = nodeHost({ threads: 1 });
  const trigger = (await openTrigger(host, { trigger: at('trigger') }, ''))!;
  for (const [layer, expected] of pytorch.trigger.entries()) {
    const [ours, planted] = [await trigger.predict(UNSEEN, layer), plantedDelta(UNSEEN, layer)];
    expect(largestGap(ours, expected)).toBeLessThan(1e-4 * norm(planted));
    expect(norm(ours.map((value, index) => value - planted[index]))).toBeLessThan(0.2 * norm(planted));
  }
  await host.dispose();
});

test("fine-tuning moves the trigger's encoder, and its card agrees with its log", async () => {
  const weightsIn = async (file: string) => {
    const { tensors } = await openSafetensors(await fileSource(file));
    return [...(await tensors.get('bert.encoder.layer.0.attention.self.query.weight')!.read(0, 1024))];
  };
  const before = await weightsIn(fixturePath('tiny-bert/model.safetensors'));
  const moved = largestGap(await weightsIn(at('trigger')), before);
  expect(moved).toBeGreaterThan(0.01);
  // Weights of another length would give an infinite gap.
  expect(moved).toBeLessThan(Infinity);
  const { heldOut } = await readTrainingLog(await fileSource(at('trigger.training.jsonl')));
  const overall = (name: 'trigger' | 'mean') =>
    card.errors.reduce((sum, errors) => sum + errors[name], 0) / 3;
  expect(heldOut[0].loss).toBeCloseTo(overall('mean'), 5);
  expect(heldOut.at(-1)!.loss).toBeCloseTo(overall('trigger'), 5);
});
