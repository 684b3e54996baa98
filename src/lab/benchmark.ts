import { availableParallelism, cpus, totalmem } from 'node:os';
import { sum } from 'd3-array';
import { type Bench, NODE_WORKLOADS, type NodeWorkload } from '../benchmark/node-workloads.ts';
import { type BenchReport, setUpLines } from '../benchmark/report.ts';
import { ENGINE_WORKLOADS, planWorkloads, probePace } from '../benchmark/workloads.ts';
import { formatBytes, formatDuration } from '../core/progress.ts';
import type { Monitor } from './open.ts';

function describeMachine(): string {
  const hardware = `${cpus()[0]?.model.trim() ?? 'unknown processor'}, ${availableParallelism()} cores, ${formatBytes(totalmem())}`;
  return `${hardware}; ${process.platform} ${process.arch}, Node ${process.versions.node}`;
}

/** Runs the named workloads, and lists as skipped those that this set-up can't run. */
export async function runBenchmark(
  bench: Bench,
  names: string[],
  { onProgress, onNote }: Monitor,
): Promise<BenchReport> {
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
  onNote?.(`Timing ${setUpLines(setUp)[0]}. This takes about ${duration}; keep the machine idle.`);

  const report = { ...setUp, ...(await plan.run({ ...call, onProgress })) };
  for (const { name, workload, reason } of others) {
    if (reason) {
      report.skipped.push({ name, reason });
    } else {
      onNote?.(`Measuring ${name}`);
      report.figures.push(...(await workload.run(bench)));
    }
  }
  return report;
}
