/** Checks a GPU backend against the CPU, with no network, within a time limit. */
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { bytesOfStep, describeMachine, lackOfRoom } from './machine.ts';
import { type HardwareReport, type StepResult, verdictOf } from './report.ts';
import { runStep } from './run-step.ts';
import { DEVICE_STEP, type GpuBackend, MODEL_STEPS, type ModelStep } from './steps.ts';
import { LOADER_LOG, readLoaderLog, vulkanSetup } from './vulkan.ts';

export interface HardwareOptions {
  backend: GpuBackend;
  minutes: number;
  /** Names of model steps. Default: all. */
  only?: string[];
  /** A folder of libraries to stand in for those that the machine lacks. */
  spares?: string;
  signal?: AbortSignal;
  /** Gets the report before the first step and after each, so that a killed check leaves one too. */
  save(report: HardwareReport): Promise<void>;
  onStep?(result: StepResult): void;
}

/** A small step that takes longer has hung, and must leave time for the others. */
const SMALL_STEP_SECONDS = 90;

export async function checkHardware(options: HardwareOptions): Promise<HardwareReport> {
  const { backend, minutes, only, spares, signal, save, onStep } = options;
  const start = performance.now();
  const elapsed = (): number => (performance.now() - start) / 1000;
  const left = (): number => Math.max(0, 60 * minutes - elapsed());
  const steps = MODEL_STEPS.filter(({ name }) => only?.includes(name) ?? true);
  const names = [DEVICE_STEP, ...steps.map(({ name }) => name)];
  const report: HardwareReport = {
    version: 1,
    verdict: 'unavailable',
    backend,
    started: new Date().toISOString(),
    seconds: 0,
    limitSeconds: 60 * minutes,
    machine: describeMachine(),
    adapter: undefined,
    lacks: [],
    steps: names.map((name) => ({ name, status: 'skipped', reason: 'the check ended before it' })),
  };

  async function record(result: StepResult): Promise<void> {
    report.steps[names.indexOf(result.name)] = result;
    await save(Object.assign(report, { verdict: verdictOf(report.steps), seconds: elapsed() }));
    onStep?.(result);
  }

  /** Judges by the fastest large step so far, for its size. */
  function lackOfTime(step: ModelStep): string | undefined {
    const paces = report.steps.flatMap(({ name, seconds, status }) => {
      const done = steps.find((each) => each.name === name && each.large && status === 'passed');
      return done ? [seconds! / bytesOfStep(done)] : [];
    });
    // Part of a step's time does not grow with its size, so only half of the estimate is held against it.
    const least = step.large && paces.length > 0 ? (Math.min(...paces) * bytesOfStep(step)) / 2 : 1;
    if (least < left()) return undefined;
    return `it would take over ${Math.round(least)} s, and ${Math.floor(left())} s were left`;
  }

  async function runAll(scratch: string): Promise<void> {
    const { env, lent } = vulkanSetup(path.join(scratch, 'libraries'), spares);
    const folder = path.join(scratch, 'checkpoint');
    const device = await runStep(
      { name: DEVICE_STEP, backend, folder, software: false },
      { seconds: Math.min(SMALL_STEP_SECONDS, left()), env: { ...env, ...LOADER_LOG }, signal },
    );
    const { adapter, lacks } = readLoaderLog(`${device.output}\n${device.result.reason}`);
    const standIns = lent.map((library) => `${library} (the bundle's copy stood in)`);
    Object.assign(report, { adapter, lacks: [...new Set([...device.lacks, ...lacks, ...standIns])] });
    await record(device.result);

    for (const step of steps) {
      if (signal?.aborted) return;
      const { name, large } = step;
      const reason =
        device.result.status === 'skipped'
          ? 'the backend did not start'
          : (lackOfRoom(step, scratch) ?? lackOfTime(step));
      if (reason) {
        await record({ name, status: 'skipped', reason });
        continue;
      }
      const order = { name, backend, folder, software: adapter?.software ?? false };
      const seconds = Math.min(large ? Infinity : SMALL_STEP_SECONDS, left());
      await record((await runStep(order, { seconds, env, signal })).result);
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
    }
  }

  await save(report);
  try {
    const scratch = await mkdtemp(path.join(tmpdir(), 'thinktwice-check-'));
    await runAll(scratch).finally(() => rm(scratch, { recursive: true, force: true, maxRetries: 3 }));
  } catch (error) {
    const next = report.steps.find(({ seconds }) => seconds === undefined) ?? report.steps.at(-1)!;
    await record({ ...next, status: 'failed', reason: `the check itself failed: ${messageOf(error)}` });
  }
  return report;
}
