import type { Command } from 'commander';
import { NODE_WORKLOADS, type NodeWorkload } from '../../benchmark/node-workloads.ts';
import { reportText } from '../../benchmark/report.ts';
import { ENGINE_WORKLOADS } from '../../benchmark/workloads.ts';
import { isAbort } from '../../core/errors.ts';
import { loadEngine } from '../../gpu/load.ts';
import { runBenchmark } from '../../lab/benchmark.ts';
import { type ModelOptions, resolveModel, withNotesTold } from '../../lab/node-models.ts';
import { listOf, oneOf, parseCount } from '../flags.ts';
import { interruptible } from '../long-job.ts';
import { addLocalModelOptions } from '../model-flags.ts';
import { printing } from '../terminal.ts';

const DEFAULT_ROUNDS = 5;
const WORKLOADS = [...ENGINE_WORKLOADS, ...Object.keys(NODE_WORKLOADS)];
const ONLY_BY_NAME = Object.entries<NodeWorkload>(NODE_WORKLOADS).flatMap(([name, { onlyByName }]) =>
  onlyByName ? name : [],
);

type Flags = ModelOptions & { only?: string[]; rounds: number; json?: boolean };

async function bench({ only, rounds, json, ...flags }: Flags): Promise<void> {
  const monitor = printing();
  const choice = await resolveModel(flags, monitor);
  const engine = withNotesTold(await loadEngine(choice, monitor), monitor);
  // A runtime on the CPU describes itself by its threads: "4 threads".
  const threads = parseInt(engine.info.device);
  const names = only ?? WORKLOADS.filter((name) => !ONLY_BY_NAME.includes(name));
  try {
    const report = await interruptible((signal) =>
      runBenchmark({ engine, choice, threads, rounds, call: { signal } }, names, monitor),
    );
    console.log(json ? JSON.stringify(report) : reportText(report));
  } catch (error) {
    if (!isAbort(error)) throw error;
    console.error('Stopped.');
  } finally {
    await engine.dispose();
  }
}

export function register(program: Command): void {
  const command = program
    .command('bench')
    .option(
      '--only <list>',
      `workloads, from ${WORKLOADS.join(', ')} (default: all but ${ONLY_BY_NAME.join(', ')})`,
      listOf(oneOf(WORKLOADS)),
    )
    .option('--rounds <count>', 'timed runs of each, after a warm-up', parseCount, DEFAULT_ROUNDS)
    .option('--json', 'print JSON');
  addLocalModelOptions(command).action(bench);
}
