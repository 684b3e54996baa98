/** The companion as a contestant. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { DecodeOptions } from '../src/benchmark/measure.ts';
import { UserError } from '../src/core/errors.ts';
import type { Header, LogRecord } from '../src/eval/format.ts';
import { folderOf, ROOT } from './cache.ts';
import type { Plan } from './comparison.ts';
import { type Finished, peakBytesOf, run, settle } from './processes.ts';

export type Timing = DecodeOptions | { prefill: number };

export interface Companion {
  name: string;
  /** In tokens a second. It returns only once the process is idle again. */
  rate(timing: Timing): Promise<number>;
  peakBytes(): number;
}

export async function withCompanion<Result>(
  { model, threads }: Plan,
  use: (companion: Companion) => Promise<Result>,
): Promise<Result> {
  const child = fork(path.join(import.meta.dirname, 'companion-child.ts'), [model, String(threads)]);
  const ended = once(child, 'exit').then(() => Promise.reject(new Error("Our engine's process ended.")));
  const reply = async <Value>(): Promise<Value> => (await Promise.race([once(child, 'message'), ended]))[0];
  try {
    return await use({
      name: `thinktwice q8 on ${await reply<string>()}`,
      async rate(timing) {
        child.send(timing);
        const rate = await reply<number>();
        await settle('thinktwice', [child.pid!]);
        return rate;
      },
      peakBytes: () => peakBytesOf(child.pid!),
    });
  } finally {
    child.kill();
  }
}

/** Every run of `eval` is a new process, so warming up only has to fill the caches on disk. */
export const WARM_UP = { limit: 1, maxTokens: 4 };

export interface Evaluated extends Finished {
  header: Header;
  records: LogRecord[];
}

/** Runs `eval` from the sources, which a build may lag behind. */
export async function runEval(
  { model, dataset, limit, maxTokens, threads, weights }: Plan,
  flags: string[],
): Promise<Evaluated> {
  const log = path.join(folderOf(model), 'eval.jsonl');
  rmSync(log, { force: true });
  const command = [
    process.execPath,
    ...process.execArgv,
    path.join(ROOT, 'src/cli/main.ts'),
    'eval',
    dataset!,
  ];
  const size = ['--limit', limit, '--max-tokens', maxTokens, '--threads', threads, '--weights', weights];
  const finished = await run([...command, '--model', model, ...flags, ...size, '--out', log]);
  const lines = readFileSync(log, 'utf8').trim().split('\n');
  const [header, ...records] = lines.map((line) => JSON.parse(line)) as [Header, ...LogRecord[]];
  for (const record of records) {
    const error = record.type === 'run' && record.outcome.error;
    if (error)
      throw new UserError(error.code, `A run of ours failed, so the work would differ. ${error.message}`);
  }
  return { ...finished, header, records };
}
