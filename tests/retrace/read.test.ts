import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { bytesSource } from '../../src/io/source.ts';
import { normalised, traceKey } from '../../src/retrace/format.ts';
import { lazinessOf } from '../../src/retrace/filter.ts';
import { readTraceHeader, readTraces } from '../../src/retrace/read.ts';
import * as reviews from '../../src/retrace/review.ts';
import { linesSource, orcaSource, surveyOf } from '../../src/retrace/sources.ts';
import { statisticsTable, traceStatistics } from '../../src/retrace/statistics.ts';
import { BUILT_IN_QUESTIONS } from '../../src/tasks/built-in.ts';
import { all, jsonl, textSource } from './setup.ts';

const PARTS = { question: 'Café?', draft: 'd', critique: 'c', answer: 'a' };
const HEADER = { kind: 'thinktwice-traces', version: 1, teacher: 't', source: 's' };
const TRACE = { id: '1', ...PARTS, sound: false, split: 'train', row: 0 };
const REJECT = { id: '2', question: 'q', rejected: 'malformed', detail: '', reply: '?', row: 1 };
const read = (content, options) => all(readTraces(bytesSource('file', Buffer.from(content)), options));
const many = (count) =>
  Array.from({ length: count }, (_, at) => ({ ...TRACE, id: `${at}`, question: `Q${at}` }));

test.each([
  ['JSONL', jsonl([PARTS])],
  ['a JSON list', JSON.stringify([PARTS], null, 2)],
  ['gzip', gzipSync(jsonl([PARTS]))],
  ['UTF-16', Buffer.from(`\uFEFF${jsonl([PARTS])}`, 'utf16le')],
  ["CSV with the paper's names", 'Query;Initial Thought;Self-Critique;Refined Answer\r\nCafé?;d;c;a\r\n'],
  ['a log', jsonl([HEADER, TRACE, REJECT])],
  ['a log without its last line end', jsonl([HEADER, TRACE]).trim()],
  ['a torn log', jsonl([HEADER, TRACE, TRACE]).slice(0, -9)],
  ['joined logs', jsonl([HEADER, REJECT, HEADER, TRACE])],
])('reads %s', async (_, content) => expect(await read(content)).toMatchObject([PARTS]));

test.each([
  [jsonl([PARTS, { ...PARTS, critique: '' }]), /line 2.*no critique/],
  [jsonl([{ ...PARTS, split: 'maybe' }]), /split is "maybe"/],
  [jsonl([HEADER, { ...TRACE, draft: 3 }]), /line 2.*draft/],
  [`${jsonl([HEADER])}{"id\n${jsonl([TRACE])}`, /line 2: not valid JSON/],
  [jsonl([HEADER, REJECT]), /all 1 were rejected/],
  [jsonl([{ ...HEADER, version: 2 }]), /Update thinktwice/],
  [jsonl([{ kind: 'thinktwice-eval' }]), /its kind is "thinktwice-eval"/],
  ['', /empty/],
])('refuses %s', (content, message) => expect(read(content)).rejects.toThrow(message));

test('rows keep a split of their own, and get one otherwise', async () => {
  const traces = await read(jsonl([PARTS, { ...PARTS, split: 'train' }]), { validationShare: 1 });
  expect(traces.map(({ split }) => split)).toEqual(['validation', 'train']);
});

test('statistics', async () => {
  const usage = { input: 10, output: 4 };
  const entries = [
    { ...TRACE, usage },
    { ...TRACE, draft: 'dddd', sound: true, split: 'validation' },
    { ...REJECT, usage },
  ];
  const chat = { encode: (text) => [...text] };
  expect(await traceStatistics(entries, { chat })).toEqual({
    ...{ traces: 2, validation: 1, sound: 1, measured: 2, rejected: { malformed: 1 } },
    meanTokens: { question: 5, draft: 2.5, critique: 1, answer: 1 },
    usage: { input: 20, output: 8 },
  });
  const sorted = many(10_000).map((trace, at) => ({ ...trace, draft: at < 5000 ? 'd' : 'ddd' }));
  const sampled = await traceStatistics(sorted, { chat });
  expect(sampled.meanTokens.draft).toBeCloseTo(2, 1);
  expect(statisticsTable(sampled)[1].title).toContain('in a sample of 5,000');
});

describe('reviews', () => {
  test("a sample follows from its seed, not from the file's order", async () => {
    const sample = await reviews.reviewSample(many(100), { seed: 1, size: 10 });
    expect(sample).toHaveLength(10);
    expect(await reviews.reviewSample(many(100).reverse(), { seed: 1, size: 4 })).toEqual(sample.slice(0, 4));
    expect(await reviews.reviewSample(many(100), { seed: 2, size: 10 })).not.toEqual(sample);
  });

  test('verdicts are saved, and leave rejected traces out', async () => {
    const traces = many(4);
    const given = ['accept', 'reject'].map((verdict, at) => [traceKey(traces[at]), verdict]);
    const saved = { ...reviews.newReview('file'), verdicts: Object.fromEntries(given) };
    const review = await reviews.readReview(textSource(JSON.stringify(saved)));
    const verdicts = traces.map((trace) => reviews.verdictOf(review, trace));
    expect(verdicts).toEqual(['accept', 'reject', undefined, undefined]);
    expect((await all(reviews.withoutRejected(traces, review))).map(({ id }) => id)).toEqual(['0', '2', '3']);
    await expect(reviews.readReview(textSource(jsonl([PARTS])))).rejects.toThrow('not a review');
  });
});

describe('prompts', () => {
  test('OpenOrca rows are streamed, and an empty one is marked', async () => {
    const rows = ['Why?', ''].map((question, at) => ({
      id: `t0.${at}`,
      system_prompt: 's',
      question,
      response: 'r',
    }));
    const source = await orcaSource(bytesSource('orca', gzipSync(jsonl(rows))));
    expect((await all(source.questions()))[0]).toMatchObject({ id: 't0.0', question: 'Why?' });
    expect(await surveyOf(source)).toMatchObject({ count: 2, empty: new Set([1]) });
    expect(await orcaSource(bytesSource('other', gzipSync(jsonl([PARTS, PARTS]))))).toBeUndefined();
  });

  test('a text file has a prompt on each line, commas and all', async () => {
    const source = await linesSource(textSource('Add 1, 2.\r\n\r\nAdd 3, 4.'));
    expect((await all(source.questions())).map(({ question }) => question)).toEqual([
      'Add 1, 2.',
      'Add 3, 4.',
    ]);
  });
});

test('the starter traces are labelled, pass the filter, and share no question with the checks', async () => {
  const starter = (name) => readFileSync(new URL(`../../trainer/starter/${name}`, import.meta.url), 'utf8');
  const source = textSource(starter('traces.jsonl'));
  expect(await readTraceHeader(source)).toMatchObject({ teacher: 'model-written' });
  const traces = await all(readTraces(source));
  expect(traces.filter(({ critique, draft }) => lazinessOf(critique, draft))).toEqual([]);
  const unseen = starter('unseen.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const questions = [...traces, ...unseen, ...BUILT_IN_QUESTIONS].map(({ question }) =>
    normalised(question.split('\n')[0]),
  );
  expect(new Set(questions).size).toBe(questions.length);
});
