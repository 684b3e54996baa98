import type { BenchReport } from '../../benchmark/report.ts';
import { ENGINE_WORKLOADS, type Findings, planWorkloads, probePace } from '../../benchmark/workloads.ts';
import { formatDuration, type Watch } from '../../core/progress.ts';
import { currentLab } from '../host.ts';
import type { JobContext } from '../job.ts';

const WRITTEN = 6;

/** In seconds per token. */
export interface TokenPace {
  read: number;
  write: number;
}

/** Times the loaded model on one short prompt. */
export async function pace(_input: undefined, { signal }: JobContext): Promise<TokenPace> {
  const { engine } = currentLab();
  const ids = engine.chat.encode('Counting up from one gives 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,');
  // The first call after a load is slower than the rest.
  await engine.score({ ids: ids.slice(-2) }, [ids.slice(0, 1)], { signal });
  const times = [performance.now()];
  const decode = { maxTokens: WRITTEN, signal, plain: true };
  const tokens = engine.generate({ ids }, decode)[Symbol.asyncIterator]();
  while (!(await tokens.next()).done) times.push(performance.now());
  const steps = times.slice(1).map((time, at) => (time - times[at]!) / 1000);
  const [first = 0, ...later] = steps;
  return { read: first / ids.length, write: later.sort((a, b) => a - b)[later.length >> 1] ?? first };
}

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
