/** The companion's decoding beside llama-bench's, which neither samples nor turns tokens into text. */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { alternate } from '../src/benchmark/measure.ts';
import { ggufOf, startLlamaServer } from '../tests/support/llama-cpp.ts';
import { folderOf, kept } from './cache.ts';
import { compare, type Comparison, CONTEXT, type Entry, OUR_DECODE, type Plan } from './comparison.ts';
import { meanKl, prefixesOf, type Told, TOLD_TOKENS } from './kl.ts';
import { peakBytesOf, run, settle } from './processes.ts';
import { companionKl, exactOf, referenceOf } from './reference.ts';
import { ensureLlamaCpp, ensureNativeLlamaBench } from './setup.ts';

const TARGET = 1.1;
const FLASH = ['off', 'on'] as const;
type Flash = (typeof FLASH)[number];

interface LlamaBench {
  program: string;
  flash: Flash;
  commit: string;
  peakBytes: number;
  rate: () => Promise<number>;
}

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

/** One llama-bench under one setting, which notes what its runs show besides their speed. */
function llamaBench({ tokens, threads }: Plan, gguf: string, program: string, flash: Flash): LlamaBench {
  const work = ['-m', gguf, '-p', 0, '-d', CONTEXT, '-n', tokens, '-r', 1];
  const settings = ['-t', threads, '-fa', Number(flash === 'on'), '-ngl', 0];
  const bench: LlamaBench = {
    program,
    flash,
    commit: '',
    peakBytes: 0,
    async rate() {
      const { stdout, peakBytes } = await run([program, ...work, ...settings, '-o', 'json']);
      const [result] = JSON.parse(stdout) as [{ avg_ts: number; build_commit: string }];
      bench.peakBytes = Math.max(bench.peakBytes, peakBytes);
      bench.commit = result.build_commit;
      return result.avg_ts;
    },
  };
  return bench;
}

export async function againstLlamaCpp(plan: Plan): Promise<Comparison[]> {
  const { model, threads, tokens, rounds } = plan;
  await ensureLlamaCpp();
  const native = await ensureNativeLlamaBench();
  const kl = await companionKl(model);
  const gguf = await q8Gguf(model);
  const benches = [native, 'llama-bench'].flatMap((program) =>
    FLASH.map((flash) => llamaBench(plan, gguf, program, flash)),
  );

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
    const theirs = Object.fromEntries(benches.map(({ rate }, at) => [`bench ${at}`, rate]));
    const rates = await alternate<string>({ ours, ...theirs }, rounds);
    const peers: Entry[] = [];
    for (const [at, { program, flash, commit, peakBytes }] of benches.entries()) {
      const isNative = program === native;
      peers.push({
        name: `llama.cpp ${isNative ? 'compiled for this CPU' : `${commit} as packaged`}, Q8_0, flash attention ${flash}`,
        ...rates[`bench ${at}`]!,
        // Logits come from llama-server, which is not compiled.
        kl: isNative
          ? undefined
          : await kept(model, `kl-llama.cpp-${commit}-${flash}`, () => llamaKl(plan, flash)),
        peakBytes,
      });
    }
    return [
      compare({
        work: 'Decode in the companion, against llama.cpp',
        unit: 'tokens/s',
        threads,
        target: TARGET,
        ours: { name: OUR_DECODE, ...rates.ours!, kl, peakBytes: peakBytesOf(child.pid!) },
        peers,
        notes: [],
      }),
    ];
  } finally {
    child.kill();
  }
}
