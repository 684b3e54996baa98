import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { evaluate } from '../../src/eval/evaluate.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign, steeringDesign } from '../../src/eval/plans.ts';
import { readStudies } from '../../src/eval/read.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { bytesSource, chunksBlob } from '../../src/io/source.ts';
import { readExamples } from '../../src/lab/make-vector.ts';
import { type Lab, open } from '../../src/library/index.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { reportFigures } from '../../src/report/figures/figures.ts';
import { buildReport } from '../../src/report/report.ts';
import { readContrasts } from '../../src/steering/make/contrasts.ts';
import recorded from '../fixtures/tiny-llama-layers.json' with { type: 'json' };
import { largestGap } from '../gpu/reference.ts';
import { fixturePath } from '../support/fixtures.ts';
import { scratch } from '../trainer/support.ts';
import { FREE } from '../support/scripted-run.ts';
import { TEMPLATES, thinkingEngine } from '../support/thinking-engine.ts';

describe('from contrasting texts', () => {
  const { pairs, choices, layer, found } = recorded.contrasts;
  const rows = pairs.map(([positive, negative]) => ({ positive, negative }));
  const at = scratch();
  let lab: Lab;
  beforeAll(async () => {
    lab = await open({ model: fixturePath('tiny-llama'), weights: 'f32', backend: 'cpu', threads: 1 });
  });
  afterAll(() => lab.close());

  it.each(['mean', 'pca', 'pca-diff'] as const)('%s equals PyTorch and NumPy', async (method) => {
    const { directions } = await lab.makeVector(rows, { method });
    expect(largestGap(directions.get(layer), found[method])).toBeLessThan(1e-4);
  });

  it('reads CAA’s layout at the letter', async () => {
    const caa = choices.map(([question, yes, no]) => ({
      question,
      answer_matching_behavior: ` (${yes})`,
      answer_not_matching_behavior: ` (${no})`,
    }));
    const { directions } = await lab.makeVector(caa, { layers: [layer] });
    expect(largestGap(directions.get(layer), found.letters)).toBeLessThan(1e-4);
  });

  it('writes files that steer alike, and a log carries their layers', async () => {
    const texts = [];
    for (const format of ['gguf', 'npy', 'safetensors']) {
      const vector = at(`v.${format}`);
      await lab.makeVector(rows, { out: vector, layers: '1-2' });
      const run = await lab.ask('Hi', { method: 'steer', vector, layers: 'all', alpha: 3, maxTokens: 6 });
      expect(run.settings.layers).toEqual([1, 2]);
      texts.push(run.phases[0].text);
    }
    expect(new Set(texts).size).toBe(1);
    expect((await lab.ask('Hi', { maxTokens: 6 })).phases[0].text).not.toBe(texts[0]);

    const job = {
      out: at('log.jsonl'),
      vector: at('v.npy'),
      layers: '1,2',
      alpha: [1, 2],
      method: 'steer',
      maxTokens: 2,
    };
    const questions = [{ question: '2 + 2?', answer: 4 }];
    const report = await lab.sweep(questions, job);
    expect(report.tables[0].rows.map((row) => row.Method)).toEqual([
      'steer layers 1–2 α 1',
      'steer layers 1–2 α 2',
    ]);
    expect(report.tables[0].caption).toContain('layers 1–2');
    await report.export(at('tidy'));
    expect(readFileSync(at('tidy/runs.csv'), 'utf8')).toContain('"1,2"');
    await expect(lab.sweep(questions, { ...job, layers: undefined, layer: 1 })).rejects.toThrow('layers');
    await expect(lab.ask('Hi', { layer: 1, layers: '1-2' })).rejects.toThrow('either --layer or --layers');
  });

  it('refuses texts that give no direction', async () => {
    const swapped = { positive: rows[0].negative, negative: rows[0].positive };
    await expect(lab.makeVector([rows[0], swapped])).rejects.toThrow('cancel out');
    await expect(lab.makeVector([rows[0]], { method: 'pca' })).rejects.toThrow('at least 2 pairs');
  });

  const read = (text: string) => readContrasts(bytesSource('t', new TextEncoder().encode(text)));

  it('reads a spreadsheet by its columns’ names', async () => {
    const { contrasts } = await read('My pairs\r\nRejected;Prompt;Chosen\r\n no ;Well?;yes\r\n');
    expect(contrasts).toEqual([{ question: 'Well?', positive: 'yes', negative: 'no' }]);
  });

  it.each([
    ['good,bad\na,b', 'needs the columns "positive" and "negative"'],
    ['positive,negative\na,b\nc,', 'line 3: "negative" is empty'],
    ['positive,negative\na,a', 'line 2: the two texts are the same'],
    ['positive,negative,chosen\na,b,c', 'several columns for the positive'],
    ['[{"positive": ["a", "b"], "negative": "c"}]', 'must be one text'],
  ])('refuses %j', async (text, message) => {
    await expect(read(text)).rejects.toThrow(message);
  });
});

describe('from a log’s thinking', () => {
  const questions = ['a', 'b'].map((id) => ({ ...FREE, id, question: id, kind: 'number', answer: '4' }));
  const THOUGHT = '«\n\nWait.\n\nWait, no.\n\nWaiting, I wait.\n\nBut wait.\n\nHmm.\n\n»4\n\nWait';

  async function logOf(lab, design) {
    const store = memoryStore();
    const settings = resolveSettings({}, lab.engine.info, lab);
    const { study } = await evaluate(lab, store, 'log', {
      ...design(settings),
      dataset: { name: 'two', questions },
    });
    return { study, source: await store.open('log') };
  }

  it('takes the state at the break before each later paragraph, once for a question', async () => {
    const engine = thinkingEngine(TEMPLATES.drops, () => THOUGHT);
    const { source } = await logOf({ engine }, (settings) => methodsDesign(settings, ['vanilla', 'wait']));
    const examples = await readExamples(source, {});
    expect(examples).toMatchObject({ positives: 4, negatives: 4 });
    // The state is the length of the thinking so far: 9 and 38 before a marker, 20 and 49 before none.
    engine.pool = async ({ ids }, [, to]) => {
      const thought = engine.chat.decode(ids.slice(0, to)).split('<think>')[1];
      return [{ last: Float32Array.of(thought.length, Number(thought.endsWith('.\n\n'))) }];
    };
    expect(await examples.directions(engine, [0], {})).toEqual(new Map([[0, Float32Array.of(-11, 0)]]));

    const other = { ...engine, info: { ...engine.info, name: 'other', revision: 'other' } };
    expect(() => examples.directions(other, [0], {})).toThrow('holds the thinking of scripted');
    await expect(readExamples(source, { markers: ['Hmm'] })).rejects.toThrow(
      '2 of 8 later paragraphs open with “Hmm”',
    );
  });

  const vector = {
    name: 'v',
    hash: 'h',
    notes: [],
    directions: new Map([[2, new Float32Array(8).fill(1, 0, 1)]]),
  };

  it('reports markers, length and accuracy against α, beside the random control', async () => {
    const engine = thinkingEngine(TEMPLATES.drops, (_, { steer }) => {
      const alpha = steer && steer.vector[1] === 0 ? steer.vector[0] : 0;
      return `«${'Wait.'.repeat(2 + alpha)}»${alpha === -2 ? 5 : 4}`;
    });
    const grid = {
      layers: [2],
      alphas: [-2, 1],
      methods: ['vanilla', 'steer'],
      sources: ['vector', 'random'],
    };
    const { study } = await logOf({ engine, vector }, (settings) => steeringDesign(settings, grid));
    const report = buildReport([study]);
    const { rows } = report.tables.find(({ id }) => id === 'dose');
    expect(
      rows.map(({ labels, cells }) => [...labels, ...[0, 2, 3, 4].map((at) => cells[at].text)].join(' ')),
    ).toEqual([
      'none – 0 2.00 12 – 100.0',
      'vector 2 −2 0.00 2 −83.3 0.0',
      'vector 2 +1 3.00 17 +41.7 100.0',
      'random 2 −2 2.00 12 0.0 100.0',
      'random 2 +1 2.00 12 0.0 100.0',
    ]);
    const figure = reportFigures(report).find(({ id }) => id === 'dose-markers-layer-2');
    expect(figure.data.map(({ markers }) => markers)).toEqual([2, 0, 3, 2, 2]);
    expect(figure.svg).toContain('>-2<');
  });

  it('refuses steered thinking, and a log without text keeps nothing of a draft that was carried on', async () => {
    const engine = thinkingEngine(TEMPLATES.drops, (_, { steer }) => (steer ? '»4' : '«secret? yes»4'));
    const steered = await logOf({ engine, vector }, (settings) => methodsDesign(settings, ['steer']));
    await expect(readExamples(steered.source, {})).rejects.toThrow('holds no unsteered thinking');
    const { source } = await logOf({ engine, vector }, (settings) =>
      methodsDesign({ ...settings, positions: 'after-halt', window: 1, tau: 1 }, ['utd-steer']),
    );
    const [log] = await readStudies([source]);
    const copies = await Promise.all(
      [false, true].map(async (bare) => (await chunksBlob(mergedLog(log, bare))).text()),
    );
    expect(copies.map((text) => text.includes('secret'))).toEqual([true, false]);
  });
});
