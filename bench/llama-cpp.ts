/** The companion's decoding beside llama-bench's, which neither samples nor turns tokens into text. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { alternate } from '../src/experiments/bench/measure.ts';
import { ggufOf, startLlamaServer } from '../tests/support/llama-cpp.ts';
import { folderOf, kept } from './cache.ts';
import { compare, type Comparison, CONTEXT, type Plan } from './comparison.ts';
import { meanKl, prefixesOf, type Told, TOLD_TOKENS } from './kl.ts';
import { peakBytesOf, run, settle } from './processes.ts';
import { companionKl, exactOf, referenceOf } from './reference.ts';
import { ensureLlamaCpp } from './setup.ts';

const TARGET = 1.1;
const FLASH = ['off', 'on'] as const;
type Flash = (typeof FLASH)[number];

export const q8Gguf = (model: string): Promise<string> => ggufOf(model, 'Q8_0', folderOf(model));

async function llamaKl({ model, threads }: Plan, flash: Flash): Promise<number> {
  const { text } = await referenceOf(model);
  const settings = `-t ${threads} -fa ${flash} -ctk f16 -ctv f16`.split(' ');
  const server = await startLlamaServer(await q8Gguf(model), settings);
  try {
    const rows: Told[] = [];
    for (const ids of prefixesOf(text)) rows.push(await server.next(ids, TOLD_TOKENS));
    return meanKl(exactOf(model), rows);
  } finally {
    await server.close();
  }
}

export async function againstLlamaCpp(plan: Plan): Promise<Comparison[]> {
  const { model, threads, tokens, rounds } = plan;
  await ensureLlamaCpp();
  const kl = await companionKl(model);
  const gguf = await q8Gguf(model);
  const peaks = { off: 0, on: 0 };
  let build = '';

  async function theirs(flash: Flash): Promise<number> {
    const work = ['-p', 0, '-d', CONTEXT, '-n', tokens, '-r', 1];
    const settings = ['-t', threads, '-fa', Number(flash === 'on'), '-ngl', 0];
    const { stdout, peakBytes } = await run(['llama-bench', '-m', gguf, ...work, ...settings, '-o', 'json']);
    const [result] = JSON.parse(stdout) as [{ avg_ts: number; build_number: number }];
    peaks[flash] = Math.max(peaks[flash], peakBytes);
    build = `b${result.build_number}`;
    return result.avg_ts;
  }

  const child = fork(path.join(import.meta.dirname, 'companion-child.ts'), [model, String(threads)]);
  const ended = once(child, 'exit').then(() => Promise.reject(new Error("Our engine's process ended.")));
  const reply = async (): Promise<number> => (await Promise.race([once(child, 'message'), ended]))[0];

  async function ours(round: number): Promise<number> {
    child.send({ round, tokens, context: CONTEXT, steered: true });
    const rate = await reply();
    await settle('thinktwice', [child.pid!]);
    return rate;
  }

  try {
    await reply();
    const rates = await alternate({ ours, off: () => theirs('off'), on: () => theirs('on') }, rounds);
    const peers = [];
    for (const flash of FLASH) {
      peers.push({
        name: `llama.cpp ${build} Q8_0, flash attention ${flash}`,
        ...rates[flash],
        kl: await kept(model, `kl-llama.cpp-${build}-${flash}`, () => llamaKl(plan, flash)),
        peakBytes: peaks[flash],
      });
    }
    return [
      compare({
        work: 'Decode in the companion, against llama.cpp',
        unit: 'tokens/s',
        threads,
        target: TARGET,
        ours: {
          name: 'thinktwice q8, surprisal and steering',
          ...rates.ours,
          kl,
          peakBytes: peakBytesOf(child.pid!),
        },
        peers,
        notes: [],
      }),
    ];
  } finally {
    child.kill();
  }
}
