import type { Watch } from '../core/progress.ts';
import type { Runtime } from './runtimes/runtime.ts';
import { provenRuntime } from './check/check.ts';
import type { Probe } from './check/probes.ts';
import type { WeightChoice } from './weights/prepare.ts';

export interface EngineChoice extends WeightChoice {
  runtime: Runtime;
  /** Takes the runtime as it is. Tests of a backend do, since a fallback would hide its faults. */
  skipCheck?: boolean;
  /** Only picks the likeliest token, with no steering and every figure 0: the benchmark's baseline. */
  bare?: boolean;
}

export async function runtimeFor(
  { runtime, store, skipCheck }: EngineChoice,
  probe: Probe,
  watch: Watch,
): ReturnType<typeof provenRuntime> {
  return skipCheck ? { runtime, notes: [] } : provenRuntime(runtime, probe, store, watch);
}
