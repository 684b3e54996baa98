/**
 * Shows that `retrace` holds no text in memory: node --expose-gc --import tsx scripts/bench-retrace.ts [COUNT]
 * A fake teacher in this process answers OpenOrca-shaped rows with traces about as long as the paper's.
 */
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { formatBytes, type Progress } from '../src/core/progress.ts';
import { diskStore, fileSource } from '../src/io/disk-store.ts';
import { makeTraces } from '../src/retrace/make-traces.ts';
import { readTraceEntries } from '../src/retrace/read.ts';
import { orcaSource, surveyOf } from '../src/retrace/sources.ts';
import { traceStatistics } from '../src/retrace/statistics.ts';
import { META_PROMPT, openTeacher } from '../src/retrace/teacher.ts';
import { completion, startFakeTeacher } from '../tests/support/fake-teacher.ts';

const count = Number(process.argv[2] ?? 200_000);
const filler = (word: string, words: number): string => ` ${word}`.repeat(words);

function* rows(): Generator<string> {
  for (let row = 0; row < count; row++)
    yield `${JSON.stringify({ id: `flan.${row}`, system_prompt: '', question: `Q${row}${filler('why', 85)}`, response: '' })}\n`;
}

function measure(stage: string): void {
  if (!globalThis.gc) throw new Error('Run this with node --expose-gc.');
  globalThis.gc();
  const { heapUsed, rss } = process.memoryUsage();
  const { user, system } = process.cpuUsage();
  const cpu = Math.round((user + system) / 1e6);
  console.log(
    `${stage}: live heap ${(heapUsed / 1e6).toFixed(1)} MB, resident ${formatBytes(rss)}, ${cpu} s of CPU`,
  );
}

const folder = await mkdtemp(path.join(tmpdir(), 'bench-retrace-'));
const server = await startFakeTeacher(({ number }) =>
  completion({
    draft: `${number}${filler('try', 155)}`,
    critique: `${number}${filler('sum', 68)}`,
    refined_answer: `${number}${filler('fix', 239)}`,
  }),
);
try {
  const [input, output] = [path.join(folder, 'orca.jsonl'), path.join(folder, 'traces.jsonl')];
  await writeFile(input, rows());
  const source = await orcaSource(await fileSource(input));
  if (!source) throw new Error('So small a file is not streamed. Give a count of 20000 or more.');
  const sampling = { temperature: 0.7, maxTokens: 2048 };
  const shares = { soundShare: 0, validationShare: 0.05 };
  const settings = { metaPrompt: META_PROMPT, options: 'shown', seed: 0, ...shares, ...sampling } as const;
  const plan = { source, survey: await surveyOf(source), teacher: 'fake', settings };
  const teacher = openTeacher({ url: server.url, model: 'fake', ...sampling });
  const onProgress = ({ done }: Progress): void => {
    if (done % Math.ceil(count / 10) === 0) measure(`${done} traces`);
  };
  const run = (): Promise<string> =>
    makeTraces(teacher, diskStore(folder), path.basename(output), plan, { concurrency: 16, onProgress });

  await run();
  await run();
  measure(`Resumed, ${teacher.requests} requests in both runs`);
  const { traces } = await traceStatistics(readTraceEntries(await fileSource(output)));
  measure(`Read back ${traces} traces, ${formatBytes((await stat(output)).size)}`);
  console.log(`Peak resident memory: ${formatBytes(process.resourceUsage().maxRSS * 1024)}`);
} finally {
  server.close();
  await rm(folder, { recursive: true });
}
