import { availableParallelism, cpus, totalmem } from 'node:os';
import type { Command } from 'commander';
import { sum } from 'd3-array';
import { type Bench, NODE_WORKLOADS, type NodeWorkload } from '../../benchmark/node-workloads.ts';
import { type BenchReport, reportText, setUpLines } from '../../benchmark/report.ts';
import { ENGINE_WORKLOADS, planWorkloads, probePace } from '../../benchmark/workloads.ts';
import { isAbort } from '../../core/errors.ts';
import { formatBytes, formatDuration } from '../../core/progress.ts';
import { loadEngine } from '../../gpu/load.ts';
import { type ModelOptions, resolveModel, withNotesTold } from '../../lab/node-models.ts';
import { listOf, oneOf, parseCount } from '../flags.ts';
import { interruptible } from '../long-job.ts';
import { addModelOptions } from '../model-flags.ts';
import { printing, progressPrinter } from '../terminal.ts';

const DEFAULT_ROUNDS = 5;
const WORKLOADS = [...ENGINE_WORKLOADS, ...Object.keys(NODE_WORKLOADS)];

type Flags = ModelOptions & { only?: string[]; rounds: number; json?: boolean };

function describeMachine(): string {
  const hardware = `${cpus()[0]?.model.trim() ?? 'unknown processor'}, ${availableParallelism()} cores, ${formatBytes(totalmem())}`;
  return `${hardware}; ${process.platform} ${process.arch}, Node ${process.versions.node}`;
}

async function measure(bench: Bench, names: string[]): Promise<BenchReport> {
  const { engine, rounds, call } = bench;
  const setUp = { machine: describeMachine(), model: engine.info };
  const pace = await probePace(engine, call);
  const plan = planWorkloads(
    engine,
    ENGINE_WORKLOADS.filter((name) => names.includes(name)),
    rounds,
    pace,
  );
  const others = Object.entries<NodeWorkload>(NODE_WORKLOADS)
    .filter(([name]) => names.includes(name))
    .map(([name, workload]) => ({ name, workload, reason: workload.obstacle?.(bench) }));
  const seconds = sum(others, ({ workload, reason }) => (reason ? 0 : workload.expectedSeconds(pace, bench)));
  const duration = formatDuration(plan.expectedSeconds + seconds);
  console.error(`Timing ${setUpLines(setUp)[0]}. This takes about ${duration}; keep the machine idle.`);

  const report = { ...setUp, ...(await plan.run({ ...call, onProgress: progressPrinter() })) };
  for (const { name, workload, reason } of others) {
    if (reason) {
      report.skipped.push({ name, reason });
    } else {
      console.error(`Measuring ${name}`);
      report.figures.push(...(await workload.run(bench)));
    }
  }
  return report;
}

async function bench({ only, rounds, json, ...flags }: Flags): Promise<void> {
  const monitor = printing();
  const choice = await resolveModel(flags, monitor);
  const engine = withNotesTold(await loadEngine(choice, monitor), monitor);
  // A runtime on the CPU describes itself by its threads: "4 threads".
  const threads = parseInt(engine.info.device);
  const names = only ?? WORKLOADS.filter((name) => name !== 'quality');
  try {
    const report = await interruptible((signal) =>
      measure({ engine, choice, threads, rounds, call: { signal } }, names),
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
      `workloads, from ${WORKLOADS.join(', ')} (default: all but quality)`,
      listOf(oneOf(WORKLOADS)),
    )
    .option('--rounds <count>', 'timed runs of each, after a warm-up', parseCount, DEFAULT_ROUNDS)
    .option('--json', 'print JSON');
  addModelOptions(command).action(bench);
}
