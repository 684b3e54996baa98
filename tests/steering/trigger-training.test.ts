import { beforeAll, describe, expect, test, vi } from 'vitest';
import { seededRandom } from '../../src/core/random.ts';
import { methodsDesign } from '../../src/eval/plans.ts';
import { openNodeRuntime } from '../../src/gpu/runtimes/node.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { floatTensor, openSafetensors } from '../../src/io/safetensors.ts';
import { bytesSource } from '../../src/io/source.ts';
import { trainingWarnings } from '../../src/methods/lab.ts';
import { reportFigures } from '../../src/report/figures/figures.ts';
import { buildReport } from '../../src/report/report.ts';
import { makePairs } from '../../src/steering/pairs/make.ts';
import { openPairs } from '../../src/steering/pairs/pair-set.ts';
import { CARD_KEY, describeTrigger, overallError, questionHash } from '../../src/steering/trigger/card.ts';
import { openTriggerFile } from '../../src/steering/trigger/file.ts';
import { fitTrigger } from '../../src/steering/trigger/fit.ts';
import { trainingData } from '../../src/steering/trigger/training-data.ts';
import { triggerOf } from '../../src/steering/trigger/trigger.ts';
import { norm, randomDirection } from '../../src/steering/vectors.ts';
import { safetensorsOf } from '../support/safetensors.ts';
import { numberedQuestions, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';
import { scriptedTrigger } from '../support/scripted-trigger.ts';

const WIDTH = 6;
const embed = (text: string) => randomDirection(WIDTH, seededRandom(text)).map((value) => value + 10);
const isLong = (text: string) => text.includes('#0#');
const encoderOf = (info = {}) => ({
  info: {
    name: 'hashes',
    revision: '1',
    weights: 'f32',
    hiddenSize: WIDTH,
    maxTokens: 512,
    pooling: 'cls',
    ...info,
  },
  tokenize: (text) => ({ ids: [], truncated: isLong(text) }),
  encode: vi.fn(async (text) => ({ embedding: embed(text), truncated: isLong(text) })),
});

/** Linear in the embedding, with another map and scale at each layer. At layer 3 it is noise. */
function planted(text: string, layer: number) {
  if (layer === 3) return randomDirection(8, seededRandom('noise', text));
  return Float32Array.from({ length: 8 }, (_, at) => {
    const row = randomDirection(WIDTH, seededRandom(layer, at));
    return 10 ** layer * embed(text).reduce((sum, value, k) => sum + (value - 10) * row[k], 1);
  });
}

let set, bytes, card;
const runtime = await openNodeRuntime('cpu', 1);
const cache = memoryStore();
const open = (content = bytes) => openTriggerFile(bytesSource('t.safetensors', content));

beforeAll(async () => {
  const lab = scriptedLab({ reply: () => 'The answer is 7.' });
  const store = memoryStore();
  await makePairs(lab, store, 'p', {
    dataset: { name: 'sums', questions: numberedQuestions(80) },
    settings: lab.settings,
  });
  const readLayer = async (layer, pairs) =>
    Float32Array.from(pairs.flatMap(({ text }) => [...planted(text, layer)]));
  set = { ...(await openPairs([{ store, folder: 'p' }])), readLayer };
  const fitted = await fitTrigger(trainingData(set), encoderOf(), { runtime, cache });
  [bytes, card] = [Buffer.concat(fitted.parts), fitted.card];
});

describe('fit', () => {
  test('recovers a planted linear relation, and finds none in noise', async () => {
    const trigger = triggerOf(await open(), async () => encoderOf());
    for (const layer of [0, 1, 2]) {
      const [predicted, wanted] = [await trigger.predict('Unseen?', layer), planted('Unseen?', layer)];
      expect(norm(predicted.map((value, at) => value - wanted[at])) / norm(wanted)).toBeLessThan(0.002);
      expect(card.errors[layer].trigger).toBeLessThan(1e-4 * card.errors[layer].mean);
    }
    expect(card.errors[3].trigger / card.errors[3].mean).toBeCloseTo(1, 1);
    expect(card).toMatchObject({ trained: 64, heldOut: 16, datasets: ['sums'] });
    expect(describeTrigger(card)).toContain(`${(100 * overallError(card).gain).toFixed(1)}% below`);
    expect(describeTrigger({ ...card, errors: [{ trigger: 1.1, mean: 1 }] })).toContain('no better');
  });

  test('reports the held-out error of the file that it writes, at a lower rank too', async () => {
    const data = trainingData(set);
    const fitted = await fitTrigger(data, encoderOf(), { runtime, cache, rank: 3 });
    const file = await open(Buffer.concat(fitted.parts));
    const trigger = triggerOf(file, async () => encoderOf());
    const meanSquare = async (pairs, guess) => {
      const squares = pairs.map(
        async ({ text }) => norm((await guess(text)).map((value, at) => value - planted(text, 1)[at])) ** 2,
      );
      return (await Promise.all(squares)).reduce((sum, value) => sum + value) / pairs.length;
    };
    const unit = await meanSquare(data.train, () => new Float32Array(8));
    expect(file.basis).toMatchObject({ rows: 3, columns: WIDTH });
    expect(fitted.card.errors[1].trigger).toBeCloseTo(
      (await meanSquare(data.heldOut, (text) => trigger.predict(text, 1))) / unit,
      5,
    );
    expect(fitted.card.errors[1].mean).toBeCloseTo(
      (await meanSquare(data.heldOut, () => file.mean[1])) / unit,
      5,
    );
  });

  test('encodes each question once, makes a damaged cache anew, and notes long questions', async () => {
    const [encoder, onNote] = [encoderOf(), vi.fn()];
    await fitTrigger(trainingData(set, { share: 0.5 }), encoder, { runtime, cache, onNote });
    expect(encoder.encode).not.toHaveBeenCalled();
    expect(onNote.mock.calls).toEqual([['hashes reads only the first 512 tokens of 1 of the 80 questions.']]);
    for (const { path } of await cache.list('embeddings')) await cache.write(path, new Uint8Array(20));
    expect(Buffer.concat((await fitTrigger(trainingData(set), encoder, { runtime, cache })).parts)).toEqual(
      bytes,
    );
    await expect(
      fitTrigger(trainingData(set), encoder, { runtime, cache, signal: AbortSignal.abort() }),
    ).rejects.toThrow('aborted');
  });
});

describe("a trigger's file", () => {
  async function edited(changes, metadata = { [CARD_KEY]: JSON.stringify(card) }) {
    const tensors = [];
    for (const [name, { shape, read }] of (await openSafetensors(bytesSource('t', bytes))).tensors) {
      const values = await read(
        0,
        shape.reduce((a, b) => a * b),
      );
      const change = name in changes ? changes[name] : {};
      if (change)
        tensors.push(floatTensor(name, change.shape ?? shape, values.fill(change.value ?? values[0], 0, 1)));
    }
    return safetensorsOf(tensors, metadata);
  }

  test.each([
    [() => bytes.subarray(0, -9), /cut short.*Copy it again/],
    [() => Buffer.from('<html>'), /not a safetensors file.*train trigger/],
    [() => Buffer.from('version https://git-lfs.example/spec/v1'), /Git LFS pointer/],
    [() => edited({}, {}), /no trigger/],
    [() => edited({}, { [CARD_KEY]: JSON.stringify({ ...card, version: 2 }) }), /Update thinktwice/],
    [() => edited({}, { [CARD_KEY]: JSON.stringify({ ...card, errors: [] }) }), /lacks the errors/],
    [() => edited({ 'weight.3': { value: NaN } }), /NaN or infinite values in weight.3.*train it anew/],
    [() => edited({ mean: { value: Infinity } }), /NaN or infinite values in mean/],
    [() => edited({ 'weight.2': null }), /lacks the tensor weight.2/],
    [() => edited({ bias: { shape: [8, 4] } }), /bias has the shape \[8,4\]/],
  ])('is refused when damaged, case %#', async (content, message) => {
    await expect(open(await content())).rejects.toThrow(message);
  });

  test('opens its encoder once, when it is needed, and checks it', async () => {
    const [onNote, openEncoder] = [vi.fn(), vi.fn(async () => encoderOf({ revision: '2' }))];
    const trigger = triggerOf(await open(), openEncoder, onNote);
    expect(openEncoder).not.toHaveBeenCalled();
    await Promise.all([trigger.predict('A?', 0), trigger.predict('#0#', 1)]);
    expect(openEncoder).toHaveBeenCalledTimes(1);
    expect(onNote.mock.calls.flat()).toEqual([
      expect.stringContaining('same weights'),
      expect.stringContaining('first 512 tokens'),
    ]);
    const narrow = triggerOf(await open(), async () => encoderOf({ hiddenSize: 5 }));
    await expect(narrow.predict('A?', 0)).rejects.toThrow('has width 5');
  });
});

describe('a trigger in use', () => {
  const steering = (lab) => methodsDesign(lab.settings, ['vanilla', 'steer'], ['trigger', 'random']);

  test('is refused for another shape, and warns of another name, precision or a seen question', async () => {
    const wide = scriptedLab({ info: { hiddenSize: 16 } });
    await expect(scriptedStudy(steering(wide), { lab: wide })).rejects.toThrow(
      /width 8.*width 16.*train a trigger/,
    );

    const lab = scriptedLab({ info: { name: 'copy', weights: 'q8' } });
    lab.trigger.card.questions = [' sum  #3#?', 'Other'].map((question) => questionHash({ question }));
    const onNote = vi.fn();
    const { study } = await scriptedStudy(steering(lab), { lab, options: { onNote } });
    expect(onNote.mock.calls.flat()).toEqual(
      [/for scripted, and this is copy/, /at f32/, /1 of these 12 questions/].map((text) =>
        expect.stringMatching(text),
      ),
    );
    expect(buildReport([study]).tables[0].caption).toContain(
      'trained on 8 pairs from lessons including 1 of these questions',
    );
    expect(
      trainingWarnings(
        lab,
        [lab.settings, { ...lab.settings, method: 'steer', source: 'pair' }],
        numberedQuestions(12),
      ),
    ).toEqual([]);
  });

  /** A trigger of this length fixes as many questions. */
  async function studyWith(length: number, training: object, name = 'sums', count = 12) {
    const delta = Float32Array.of(length + 0.5, 0, 0, 0, 0, 0, 0, 0);
    const trigger = scriptedTrigger(() => delta, delta);
    const lab = { ...scriptedLab(), trigger: { ...trigger, card: { ...trigger.card, ...training } } };
    return (
      await scriptedStudy(steering(lab), { lab }, { dataset: { name, questions: numberedQuestions(count) } })
    ).study;
  }

  test('a report sets training domains against test domains', async () => {
    const studies = [];
    for (const [length, domain] of [
      [1, 'law'],
      [3, 'art'],
    ] as const)
      for (const [name, count] of [
        ['law-test', 10],
        ['art-test', 5],
      ] as const)
        studies.push(await studyWith(length, { datasets: [domain] }, name, count));
    const report = buildReport(studies);
    const { columns, rows } = report.tables.find(({ id }) => id === 'overview')!;
    expect(columns).toEqual(['law-test', 'art-test', 'Average']);
    expect(
      rows
        .filter(({ labels }) => labels[1] === 'steer (trigger)')
        .map(({ labels, cells }) => [labels[0], cells[0].value, cells[1].value]),
    ).toEqual([
      ['scripted, trigger: law', 0.7, 0.4],
      ['scripted, trigger: art', 0.9, 0.8],
    ]);
    expect(reportFigures(report).filter(({ id }) => id.endsWith('training-share'))).toEqual([]);
  });

  test('a report draws accuracy against the share of training data', async () => {
    const studies = [
      await studyWith(4, { share: 1 }),
      await studyWith(1, { share: 0.25 }),
      await studyWith(2, { datasets: ['art'] }),
    ];
    const [figure, ...others] = reportFigures(buildReport(studies)).filter(({ id }) =>
      id.endsWith('training-share'),
    );
    expect(others).toEqual([]);
    expect(
      figure.data
        .filter(({ method }) => method !== 'steer (random)')
        .map(({ share, accuracy }) => [share, accuracy]),
    ).toEqual([
      [0, 8 / 12],
      [0.25, 9 / 12],
      [1, 1],
    ]);
    expect(figure.svg).toContain('steer (random)');
  });
});
