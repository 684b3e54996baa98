import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll } from 'vitest';
import { seededRandom, shuffled } from '../../src/core/random.ts';
import { diskStore } from '../../src/io/disk-store.ts';
import { openLog } from '../../src/io/record-log.ts';
import { defaultSettings } from '../../src/methods/settings.ts';
import type { Trace } from '../../src/retrace/format.ts';
import { PAIRS_FILE, PAIRS_LOG, pairSettingsSchema } from '../../src/steering/pairs/format.ts';
import { pairsWriter } from '../../src/steering/pairs/make.ts';
import { randomDirection } from '../../src/steering/vectors.ts';
import { scriptedEngine } from '../support/scripted-engine.ts';

/** Gives paths in a folder that goes when the file's tests end. */
export function scratch() {
  const root = mkdtempSync(path.join(tmpdir(), 'thinktwice-training-'));
  afterAll(() => rmSync(root, { recursive: true, force: true }));
  return (name: string) => path.join(root, name);
}

/** Of unequal lengths, so that a mean of means would differ from the mean over tokens. */
export function sumTraces(count: number): Trace[] {
  return Array.from({ length: count }, (_, n) => ({
    id: String(n),
    question: `What is ${n} + 2?`,
    draft: `It is ${n + 1}${', I think'.repeat(n % 3)}.`,
    critique: 'I added one.',
    answer: `${n + 2}.`,
    sound: false,
    split: n % 4 === 3 ? 'validation' : 'train',
  }));
}

export function writeRows(file: string, rows: object[]) {
  writeFileSync(file, rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  return file;
}

/** The processes that a process has started, and theirs, whatever their sessions. */
export function descendants(pid: number): number[] {
  const table = processTable();
  const found = [pid];
  for (const parent of found)
    found.push(...table.filter((row) => row.parent === parent).map((row) => row.pid));
  return found.slice(1);
}

export const stillRunning = (pids: number[]) => processTable().filter(({ pid }) => pids.includes(pid));

function processTable() {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent]) => ({ pid: Number(pid), parent: Number(parent) }));
}

const CUES = ['why', 'what', 'you'];
const [LAYERS, WIDTH] = [3, 8];

/** Linear in which of three words a question has. Layers differ a hundredfold in size, as real ones do. */
export function plantedDelta(text: string, layer: number) {
  const words = ['', ...CUES.filter((cue) => text.split(' ').includes(cue))];
  const terms = words.map((word) => randomDirection(WIDTH, seededRandom('planted', word, layer)));
  return terms[0].map((_, at) => 10 ** layer * terms.reduce((sum, term) => sum + term[at], 0));
}

export async function writePlantedPairs(folder: string, count: number) {
  const store = diskStore(path.dirname(folder));
  const model = { ...scriptedEngine().info, layers: LAYERS, hiddenSize: WIDTH };
  const settings = pairSettingsSchema.parse(defaultSettings(model));
  const header = { model, settings, dataset: { name: 'planted', questions: count, fingerprint: 'planted' } };
  const log = await openLog(
    store,
    `${path.basename(folder)}/${PAIRS_FILE}`,
    PAIRS_LOG,
    header,
    () => () => {},
  );
  const writer = pairsWriter(store, path.basename(folder), log, 0);
  const grade = { answer: 0, source: 'parsed', correct: true, cutOff: false, looping: false } as const;
  const answer = { text: 'Yes.', tokens: 2, grade };
  for (let index = 0; index < count; index++) {
    const random = seededRandom('question', index);
    const text = shuffled([...CUES.filter(() => random() < 0.5), String(index)], random).join(' ');
    const question = { id: text, kind: 'free' as const, question: text, choices: [], answer: null };
    await writer.add({
      record: {
        type: 'pair',
        index,
        question,
        text,
        transition: 'right-right',
        initial: answer,
        reflection: answer,
      },
      deltas: Array.from({ length: LAYERS }, (_, layer) => plantedDelta(text, layer)),
    });
  }
  await writer.flush();
  await log.close();
}
