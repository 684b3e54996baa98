import type { Runtime } from '../../src/gpu/runtimes/runtime.ts';
import { generated } from '../../tests/gpu/reference.ts';
import { countGpuCalls, type GpuCounts } from './gpu-counts.ts';
import { type MadeUpModel, openMadeUp } from './made-up-model.ts';

/** Calls that decode together. Steered ones take the layers in turn. */
export interface CountedRun {
  rows: number;
  steered: boolean;
  promptLength: number;
  tokens: number;
}

/** For each run, the calls of each greedy step of all its rows, with what the scheduler did since the pass before. */
export async function countSteps(runtime: Runtime, model: MadeUpModel, runs: CountedRun[]) {
  const counter = countGpuCalls();
  let passes: { rows: number; counts: GpuCounts }[] = [];
  const engine = await openMadeUp(runtime, model, (transformer) => ({
    ...transformer,
    async forward(pass) {
      const outputs = await transformer.forward(pass);
      passes.push({ rows: pass.kind === 'step' ? pass.tokens.length : 0, counts: counter.take() });
      return outputs;
    },
  }));
  const vector = new Float32Array(engine.info.hiddenSize).fill(0.5);
  const steps: GpuCounts[][] = [];
  // Equal calls would be computed once.
  let nextId = 0;
  try {
    for (const { rows, steered, promptLength, tokens } of runs) {
      passes = [];
      await Promise.all(
        Array.from({ length: rows }, (_, row) => {
          const ids = new Array<number>(promptLength).fill(nextId++);
          const steer = steered ? { layer: row % model.layers, from: 0, vector } : undefined;
          return generated(engine, { ids, steer }, { maxTokens: tokens });
        }),
      );
      steps.push(passes.filter((pass) => pass.rows === rows).map(({ counts }) => counts));
    }
    return steps;
  } finally {
    counter.stop();
    await engine.dispose();
  }
}
