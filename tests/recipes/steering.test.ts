import { readdirSync, readFileSync } from 'node:fs';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { THINKS_OF_FOUR, writeThinker } from '../../e2e/support/thinker.ts';
import { cli } from '../support/cli.ts';
import { filled, kitchen } from './support.ts';

const { at, attempt, cook: cookWith, out } = kitchen();
const cook = (name: string, ...flags: string[]) => cookWith(name, flags, { THINKTWICE_CACHE: at('cache') });

function figureData(recipe: string, ending: string) {
  const files = readdirSync(out(`figures/${recipe}`)).filter((file) => file.endsWith(`${ending}.svg`));
  return files.flatMap((file) => {
    const csv = readFileSync(out(`figures/${recipe}/${file.replace(/svg$/, 'csv')}`), 'utf8');
    return Papa.parse<Record<string, string>>(csv.trim(), { header: true }).data;
  });
}

test('three-questions gives its verdicts, and a larger sample builds on a log without text', async () => {
  const first = await cook('three-questions');
  expect(first.commands).toEqual(['pairs', 'train', 'sweep', 'report']);
  expect(first.rows('matched')).toHaveLength(3);
  expect(first.rows('claims').filter((row) => row.Comparison === 'all parts')).toHaveLength(3);

  const log = out('logs/arc-easy-test/three-questions.4-24.jsonl');
  expect((await cli(['report', log, '--merge', at('shipped.jsonl'), '--without-text'])).code).toBe(0);
  const elsewhere = [
    '--out',
    at('elsewhere'),
    '--limit',
    '6',
    '--trigger',
    out('triggers/arc-easy-1.24.safetensors'),
  ];
  await cook('three-questions', ...elsewhere, '--shard', '2/2');
  const larger = await cook('three-questions', ...elsewhere, '--reuse', at('shipped.jsonl'));
  expect(larger.stderr).toMatch(/Took 40 runs from .*shipped.*\nTook [12]0 runs from .*shard-2-of-2/);
  expect(larger.rows('claims').at(-1)).toMatchObject({ Comparison: 'trigger − random', Gain: { n: 6 } });
});

test('trigger-transfer pairs each domain with the other', async () => {
  const { rows } = await cook('trigger-transfer', '--only', 'medqa,commonsenseqa');
  expect(rows('across').map((row) => [row.Dataset, row.Method, row.Against])).toEqual(
    ['medqa-test.jsonl', 'commonsenseqa-validation.jsonl'].map((name) => [
      name,
      'tiny-llama (cross-domain): steer',
      'tiny-llama (in-domain): steer',
    ]),
  );
  const trainedOn = (log: string) =>
    JSON.parse(readFileSync(out(`logs/${log}.4-24.jsonl`), 'utf8').split('\n')[0]!).trigger.datasets[0];
  const logs = ['medqa-test', 'commonsenseqa-validation'].flatMap((name) => [
    `${name}/in-domain`,
    `${name}/cross-domain`,
  ]);
  expect(logs.map(trainedOn)).toEqual(
    ['medqa', 'arc-challenge', 'arc-challenge', 'medqa'].map((name) => `${name}-train.jsonl`),
  );
});

test('trigger-reflection gives a table for each domain, and makes only what is missing', async () => {
  const { rows, commands } = await cook('trigger-reflection', '--only', 'medqa,medmcqa,commonsenseqa');
  expect(commands).toEqual(['eval', 'eval', 'eval', 'report', 'eval', 'report']);
  const methods = ['vanilla', 'cot', 'wait', 'steer'];
  expect(rows('summary')).toMatchObject(
    [2, 1].flatMap((value) => methods.map((Method) => ({ Method, Datasets: { value } }))),
  );
  expect(filled(rows('summary')[3]!)).toEqual(
    expect.arrayContaining(['Accuracy %', 'Reflection %', 'Tokens']),
  );
});

test.each([
  ['trigger-heatmaps', ['1', '2', '3'], ['mmlu-med-test', 'commonsenseqa-validation']],
  ['trigger-difficulty', ['1', '2'], ['arc-easy-test', 'arc-challenge-test']],
])('%s draws two heatmaps side by side', async (recipe, layers, datasets) => {
  await cook(recipe);
  const cells = figureData(recipe, 'steering-side-by-side').filter(({ alpha }) => alpha === '5');
  expect(cells.map(({ dataset, layer }) => [dataset, layer])).toEqual(
    datasets.flatMap((name) => layers.map((layer) => [`${name}.jsonl`, layer])),
  );
});

test('trigger-data-efficiency draws its curve', async () => {
  await cook('trigger-data-efficiency', '--only', 'mmlu-med', '--shares', '0.5,1');
  expect(figureData('trigger-data-efficiency', 'training-share').map(({ share }) => share)).toEqual([
    '0',
    '0.5',
    '1',
  ]);
});

function thinker() {
  writeThinker(at('thinker'), THINKS_OF_FOUR);
  return ['--model', at('thinker'), '--out', at('thoughts'), '--max-tokens', '8'];
}

test('less-reflection makes a direction from thinking, and steers against it', async () => {
  const flags = [...thinker(), '--alpha', '-1,1'];
  const { commands, rows } = await cook('less-reflection', ...flags);
  expect(commands).toEqual(['eval', 'make', 'sweep', 'report']);
  const [unsteered, against, ...others] = rows('dose');
  expect([unsteered, against]).toMatchObject([{ Markers: { value: 1 } }, { α: '−1', Markers: { value: 0 } }]);
  expect(others.map((row) => row['Δ from'])).toEqual(['vector', 'random', 'random']);
});

test('early-exit sweeps limits and confidences', async () => {
  const { rows } = await cook('early-exit', ...thinker());
  const tokens = Object.fromEntries(
    rows('thinking').map((row) => [row.Method, row['Thinking tokens'].value]),
  );
  expect(tokens).toMatchObject({ vanilla: 5, 'budget 0': 0, 'budget 128': 5 });
});

test('every-gate joins each second thought to each signal', async () => {
  const { rows } = await cook('every-gate');
  expect(new Set(rows('gates').map((row) => row['Second thought']))).toEqual(
    new Set(['Critique', '“Wait,”', 'Vote']),
  );
});

test.each([
  ['three-questions', ['--fast'], 'takes no --fast'],
  ['three-questions', ['--limit'], '--limit needs a value'],
  ['three-questions', ['--data', 'nowhere'], 'there is no nowhere'],
  ['three-questions', ['--data', 'arc-easy=package.json'], 'gives no dataset of the recipes'],
  ['three-questions', ['--data', 'docs'], 'gives no dataset of the recipes'],
  ['three-questions', ['--shard', '1/2'], 'give --trigger'],
  ['three-questions', ['--max-tokens', '2'], 'settings.maxTokens is 3 there and 2 now'],
  ['trigger-heatmaps', ['--only', 'gsm8k'], 'mmlu-med commonsenseqa'],
  ['reflexion-search', [], 'give --traces FILE'],
  ['reflexion-main', [], 'Pass --run-code'],
])('%s refuses %j', async (recipe, flags, message) => {
  const refused = await attempt(recipe, flags, { THINKTWICE_CACHE: at('cache') });
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('--data puts another split of the Hub in the place of a dataset', async () => {
  const flags = [
    '--data',
    'arc-easy:test=arc-easy:validation',
    '--trigger',
    'none',
    '--out',
    at('other split'),
  ];
  const { stderr } = await attempt('three-questions', flags, { THINKTWICE_CACHE: at('cache') });
  expect(stderr).toContain('+ thinktwice sweep arc-easy:validation ');
});
