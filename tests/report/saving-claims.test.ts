import { mean, quantile, range } from 'd3-array';
import { expect, test } from 'vitest';
import { seededRandom } from '../../src/core/random.ts';
import { methodsDesign, steeringDesign } from '../../src/eval/plans.ts';
import { resolveSettings } from '../../src/methods/settings.ts';
import { buildReport } from '../../src/report/report.ts';
import { verdictAbove } from '../../src/report/stats/estimate.ts';
import { relativeChange } from '../../src/report/stats/paired.ts';
import { FREE } from '../support/scripted-run.ts';
import { scriptedStudy } from '../support/scripted-study.ts';
import { TEMPLATES, thinkingEngine } from '../support/thinking-engine.ts';

test('a relative change has the interval of a plain bootstrap of the ratio', () => {
  const random = seededRandom('lengths');
  const before = range(200).map(() => 200 + 1800 * random() ** 2);
  const after = before.map((tokens) => tokens * (0.3 + 0.4 * random()));
  const ratios = range(4000).map(() => {
    const drawn = before.map(() => Math.floor(random() * before.length));
    return mean(drawn, (at) => after[at]) / mean(drawn, (at) => before[at]) - 1;
  });
  const { value, low, high } = relativeChange(after, before);
  expect(value).toBeCloseTo(mean(after) / mean(before) - 1, 12);
  expect(Math.abs(low - quantile(ratios, 0.025))).toBeLessThan(0.002);
  expect(Math.abs(high - quantile(ratios, 0.975))).toBeLessThan(0.002);
  expect(relativeChange([1], [0])).toBeUndefined();
});

test.each([
  [0, 0.1, 60, 'supported'],
  [-0.02, 0.12, 60, 'too little data'],
  [-0.2, -0.03, 60, 'not supported'],
  [0, 0.05, 60, 'too little data'],
  [0, 1, 3, 'too little data'],
  [0, 0, 149, 'too little data'],
  [0, 0, 151, 'supported'],
])('against a bound of −2 points, [%f, %f] on %i questions: %s', (low, high, n, verdict) => {
  expect(verdictAbove(-0.02, { value: (low + high) / 2, low, high, n })).toBe(verdict);
});

test('each way to shorten the thinking gets a verdict, and a control or a longer one gets none', async () => {
  const REPLIES = { 0: [97, 4], 1: [197, 4], '-1': [77, 4], '-2': [47, 4], '-3': [7, 5] };
  const engine = thinkingEngine(TEMPLATES.drops, (_, { steer }) => {
    const [length, answer] = REPLIES[steer?.vector[1] === 0 ? steer.vector[0] : 0];
    return `«${range(length)
      .map((at) => String.fromCharCode(97 + (((at * at) % 211) % 26)))
      .join('')}»${answer}`;
  });
  const directions = new Map([[2, new Float32Array(8).fill(1, 0, 1)]]);
  const lab = { engine, vector: { name: 'v', hash: 'h', notes: [], directions } };
  const design = steeringDesign(resolveSettings({}, engine.info, lab), {
    layers: [2],
    alphas: [-3, -2, -1, 1],
    controlAlphas: [-2],
    methods: ['vanilla', 'wait', 'steer'],
    sources: ['vector', 'random'],
  });
  const questions = range(160).map((at) => ({
    ...FREE,
    id: `${at}`,
    question: `Q${at}`,
    kind: 'number',
    answer: '4',
  }));
  const { study } = await scriptedStudy(design, { lab }, { dataset: { name: 'fours', questions } });
  const { rows } = buildReport([study]).tables.find(({ id }) => id === 'saving');
  expect(rows.map(({ labels, cells }) => [...labels.slice(1), cells[1].text].join(': '))).toEqual([
    'all parts: not supported: –',
    'tokens saved: supported: +90.0',
    'accuracy − vanilla: not supported: −100.0',
    'all parts: supported: –',
    'tokens saved: supported: +50.0',
    'accuracy − vanilla: supported: 0.0',
    'all parts: not supported: –',
    'tokens saved: not supported: +20.0',
    'accuracy − vanilla: supported: 0.0',
  ]);
});

test('early exit’s own read-outs make no table of belief', async () => {
  const engine = thinkingEngine(TEMPLATES.drops, () => '«hm»4');
  const design = methodsDesign(resolveSettings({}, engine.info, { engine }), ['vanilla', 'early-exit']);
  const questions = [{ ...FREE, kind: 'number', answer: '4' }];
  const { study } = await scriptedStudy(
    design,
    { lab: { engine } },
    { dataset: { name: 'four', questions } },
  );
  expect(study.results.get('early-exit').get(0).belief).toBeDefined();
  expect(buildReport([study]).tables.map(({ id }) => id)).not.toContain('belief');
});
