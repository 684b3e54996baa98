import { onTestFinished } from 'vitest';
import { memoryStore } from '../../src/io/memory-store.ts';
import { bytesSource } from '../../src/io/source.ts';
import { makeTraces } from '../../src/retrace/make-traces.ts';
import { readTraceEntries } from '../../src/retrace/read.ts';
import { surveyOf } from '../../src/retrace/sources.ts';
import { META_PROMPT, openTeacher } from '../../src/retrace/teacher.ts';
import { startFakeTeacher } from '../support/fake-teacher.ts';

export const KEY = 'test-key-that-is-no-secret';
export const LOG = 'traces.jsonl';

export const textSource = (text, name = 'file') => bytesSource(name, new TextEncoder().encode(text));
export const jsonl = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
export const free = (question, id = question) => ({ id, kind: 'free', question, choices: [], answer: null });
export const numbered = (count) => Array.from({ length: count }, (_, at) => free(`Q${at}`));

export async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

export async function planOf(questions, { limit, shard, ...settings } = {}) {
  const source = { name: 'prompts', questions: () => questions };
  const defaults = {
    metaPrompt: META_PROMPT,
    options: 'shown',
    soundShare: 0,
    validationShare: 0.05,
    seed: 0,
  };
  return {
    source,
    survey: await surveyOf(source),
    teacher: 'fake',
    settings: { ...defaults, temperature: 0.7, maxTokens: 300, ...settings },
    limit,
    shard,
  };
}

/** A fake teacher and a log, which `run` starts or resumes. */
export async function setUp(script, questions = numbered(4)) {
  const [seen, notes, store] = [[], [], memoryStore()];
  const server = await startFakeTeacher((request) => (seen.push(request), script?.(request)));
  onTestFinished(server.close);
  const onNote = (note) => notes.push(note);
  return {
    seen,
    notes,
    store,
    server,
    async run({ url = server.url, maxRequests, concurrency = 1, signal, graceMs, ...changes } = {}) {
      const plan = await planOf(changes.questions ?? questions, changes.plan);
      const connection = { url, key: KEY, model: 'fake', maxRequests, delaysMs: [1, 1], onNote };
      const teacher = openTeacher({ ...plan.settings, ...connection });
      return makeTraces(teacher, store, LOG, plan, { concurrency, signal, graceMs, onNote });
    },
    entries: async () => all(readTraceEntries(await store.open(LOG))),
    async outcomes() {
      const entries = await this.entries();
      return entries.sort((a, b) => a.row - b.row).map(({ rejected }) => rejected ?? 'kept');
    },
  };
}
