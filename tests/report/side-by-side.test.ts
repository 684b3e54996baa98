import { describe, expect, test } from 'vitest';
import type { Backend } from '../../src/core/model-info.ts';
import type { Evaluation } from '../../src/eval/evaluate.ts';
import { mergedLog } from '../../src/eval/merge.ts';
import { methodsDesign } from '../../src/eval/plans.ts';
import { readRun, readStudies } from '../../src/eval/read.ts';
import { exportReport } from '../../src/report/export.ts';
import { buildReport } from '../../src/report/report.ts';
import { memoryStore } from '../../src/io/memory-store.ts';
import { bytesSource, readText } from '../../src/io/source.ts';
import { numberedQuestions, reply, scriptedLab, scriptedStudy } from '../support/scripted-study.ts';

const { settings } = scriptedLab();
const design = methodsDesign(settings, ['vanilla', 'utd']);
const encode = (text: string) => new TextEncoder().encode(text);
const half = (index: number) => ({ shard: { index, count: 2 } });

async function log(backend: Backend, more: Partial<Evaluation> = {}, replies = reply) {
  const lab = scriptedLab({ info: { name: 'm', backend }, reply: replies });
  const { store } = await scriptedStudy(design, { lab }, more);
  return readText((await store.open('log'))!);
}

/** Names the logs a, b, c… */
async function report(...logs: string[]) {
  const notes: string[] = [];
  const sources = logs.map((text, at) => bytesSource('abcd'[at]!, encode(text)));
  const opened = await readStudies(sources, (note) => notes.push(note));
  const built = buildReport(opened.map(({ study }) => study));
  const studies = built.studies.map(({ name, counts }) => `${name}: ${counts.done}`);
  const overview = built.tables.find(({ id }) => id === 'overview')!;
  return { opened, built, notes, studies, overview };
}

async function merged(logs: string[], withoutText = false) {
  const store = memoryStore();
  await store.write('log', mergedLog((await report(...logs)).opened[0]!, withoutText));
  return readText((await store.open('log'))!);
}

const [cpu, wasm] = [await log('cpu'), await log('wasm')];
const mixedShards = [await log('cpu', half(1)), await log('wasm', half(2))] as const;

describe('complete logs stand side by side', () => {
  test('where only the backend differs', async () => {
    const { studies, overview, built, notes } = await report(cpu, wasm);
    expect(studies).toEqual(['m, cpu on sums: 24', 'm, wasm on sums: 24']);
    expect(overview.rows.map(({ labels }) => labels[0])).toEqual(['m, cpu', 'm, cpu', 'm, wasm', 'm, wasm']);
    const captions = built.tables
      .filter(({ id }) => id === 'results')
      .map(({ caption }) => caption.split(';')[0]);
    expect(captions).toEqual(['m, f32, cpu, on sums', 'm, f32, wasm, on sums']);
    expect(notes).toEqual([]);
  });

  test('where only the label differs', async () => {
    const { studies } = await report(cpu, await log('cpu', { label: 'again' }));
    expect(studies).toEqual(['m on sums: 24', 'm (again) on sums: 24']);
  });

  test('named by the settings that differ, and that their methods read', async () => {
    const withSettings = (change) =>
      log('cpu', methodsDesign({ ...settings, ...change }, ['vanilla', 'utd']));
    const other = await withSettings({ tau: 0.8, alpha: 3 });
    const { studies, built } = await report(cpu, other);
    expect(studies).toEqual([`m, τ = ${settings.tau} on sums: 24`, 'm, τ = 0.8 on sums: 24']);
    expect(built.tables.findLast(({ id }) => id === 'results').caption).toMatch(/^m, f32, τ = 0.8, on sums/);
    const edited = await withSettings({ prompts: { ...settings.prompts, critique: 'Any doubts?' } });
    expect((await report(cpu, edited)).studies).toEqual([
      'm on sums: 24',
      'm, edited critique prompt on sums: 24',
    ]);
  });

  test('and a sample is not averaged with its own subset', async () => {
    const of = (name: string, count: number) =>
      log('cpu', { dataset: { name, questions: numberedQuestions(count) } });
    const { overview, built } = await report(await of('sums', 6), cpu, await of('few', 8));
    const [subset, whole, few, average] = overview.rows[0].cells.map(({ value }) => value);
    expect(average).not.toBeCloseTo((subset + whole + few) / 3);
    expect(average).toBeCloseTo((whole + few) / 2, 12);
    const [datasets, accuracy] = built.tables.find(({ id }) => id === 'summary').rows[0].cells;
    expect([datasets.value, accuracy.value]).toEqual([2, average]);
    const rates = built.tables.find(({ id }) => id === 'overview-reflection').rows.at(-1).cells;
    const [inSubset, inWhole, inFew, fixed] = rates.map(({ flips }) => flips.changedAnswer);
    expect([inSubset > 0, fixed]).toEqual([true, inWhole + inFew]);
    expect(overview.notes).toContain('Of samples that share questions, only the largest is averaged.');
  });

  test('where only the results differ', async () => {
    const { studies, overview } = await report(cpu, await log('cpu', {}, () => 'The answer is 7.'));
    expect(studies).toEqual(['m [1: a] on sums: 24', 'm [2: b] on sums: 24']);
    expect(overview.rows.map(({ cells }) => cells[0]!.text)).toEqual(['66.7', '91.7', '100.0', '100.0']);
  });

  test('under their own headings, where only the methods differ', async () => {
    const { studies, overview } = await report(cpu, await log('cpu', methodsDesign(settings, ['wait'])));
    expect(studies).toEqual(['m [1: a] on sums: 24', 'm [2: b] on sums: 12']);
    expect(overview.rows.map(({ labels }) => labels.join(' '))).toEqual(['m vanilla', 'm utd', 'm wait']);
  });

  test('in a column for each sample of a dataset', async () => {
    const sample = (from: number) =>
      log('cpu', { dataset: { name: 'sums', questions: numberedQuestions(12).slice(from, from + 6) } });
    const { overview, built } = await report(cpu, await sample(0), await sample(6));
    const sixOf = expect.stringMatching(/^sums \(n = 6, sample \w{6}\)$/);
    expect(overview.columns).toEqual(['sums (n = 12)', sixOf, sixOf, 'Average']);
    const [vanilla] = JSON.parse(exportReport({ ...built, tables: [overview] }, 'json')).tables[0].rows;
    expect(overview.columns.slice(0, 3).map((column) => vanilla[column].value)).toEqual([8 / 12, 2 / 6, 1]);
  });

  test('and one model keeps one row where its datasets ran on different backends', async () => {
    const few = await log('wasm', { dataset: { name: 'few', questions: numberedQuestions(6) } });
    expect((await report(cpu, few)).studies).toEqual(['m on sums: 24', 'm on few: 12']);
  });
});

describe('shards', () => {
  test('merge across backends, with a note', async () => {
    const { studies, notes } = await report(...mixedShards);
    expect(studies).toEqual(['m on sums: 24']);
    expect(notes).toEqual(['b is reported as part of a, though backend is "cpu" in a and "wasm" in b.']);
  });

  test('of two runs find their own fellows', async () => {
    const { opened } = await report(...mixedShards, await log('wasm', half(1)), await log('cpu', half(2)));
    expect(opened.map(({ study }) => study.files)).toEqual([
      ['a', 'd'],
      ['b', 'c'],
    ]);
  });

  test('count once beside their merged log, in any order', async () => {
    const whole = await merged([...mixedShards]);
    for (const logs of [
      [whole, ...mixedShards],
      [...mixedShards, whole],
      [mixedShards[1], whole, mixedShards[0]],
    ]) {
      const { studies, notes } = await report(...logs);
      expect(studies).toEqual(['m on sums: 24']);
      expect(notes.filter((note) => note.endsWith('which count once.'))).toHaveLength(2);
    }
  });
});

test('a log counts once beside itself, or its copy without text', async () => {
  for (const copy of [cpu, await merged([cpu], true)])
    expect(await report(cpu, copy)).toMatchObject({
      studies: ['m on sums: 24'],
      notes: ['b repeats 24 runs of a, which count once.'],
    });
});

describe('logs that were joined end to end', () => {
  test('read as the separate files do', async () => {
    const { built, opened } = await report(mixedShards.join(''));
    expect(exportReport(built, 'csv')).toBe(exportReport((await report(cpu)).built, 'csv'));
    for (const [index, result] of opened[0]!.study.results.get('utd')!)
      expect((await readRun(opened[0]!, result)).question.id).toBe(`q${index}`);
    expect((await report(cpu + wasm)).studies).toEqual(['m, cpu on sums: 24', 'm, wasm on sums: 24']);
  });

  test('each give their runs to --reuse', async () => {
    const [lab, other] = [scriptedLab(), await log('cpu', methodsDesign(settings, ['cot']))];
    await scriptedStudy(design, { lab, options: { reuse: [bytesSource('both', encode(other + cpu))] } });
    expect(lab.engine.calls).toEqual([]);
  });

  test('are refused where one was cut short, and are not resumed', async () => {
    await expect(report(cpu.slice(0, -9) + wasm)).rejects.toThrow(
      'Line 37 of a runs into the start of another log',
    );
    const store = memoryStore();
    await store.write('log', encode(cpu + wasm));
    await expect(scriptedStudy(design, { store })).rejects.toThrow('Line 38 of log starts another log');
  });
});
