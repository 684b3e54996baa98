import type { BenchReport } from '../../benchmark/report.ts';
import { ENGINE_WORKLOADS, type Findings, planWorkloads, probePace } from '../../benchmark/workloads.ts';
import { formatDuration, type Watch } from '../../core/progress.ts';
import { currentLab } from '../host.ts';
import type { JobContext } from '../job.ts';

const ROUNDS = 3;

/** Times the loaded model. Each round sends the report so far. */
export async function bench(
  _input: undefined,
  { signal, onProgress, onUpdate }: JobContext<BenchReport>,
): Promise<BenchReport> {
  const { engine } = currentLab();
  const machine = `${navigator.hardwareConcurrency} cores; ${navigator.userAgent}`;
  const reportOf = (findings: Findings): BenchReport => ({ machine, model: engine.info, ...findings });
  const plan = planWorkloads(engine, ENGINE_WORKLOADS, ROUNDS, await probePace(engine, { signal }));
  const label = `Measuring, about ${formatDuration(plan.expectedSeconds)} in all`;
  const watch: Watch = { signal, onProgress: (progress) => onProgress({ ...progress, label }) };
  return reportOf(await plan.run(watch, (findings) => onUpdate(reportOf(findings))));
}
