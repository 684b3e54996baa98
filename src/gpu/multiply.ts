import type { Runtime } from './runtimes/runtime.ts';
import { openSession } from './runtimes/session.ts';
import { Graph } from './onnx/graph.ts';

/** Keeps a product's inputs within every backend's limits. */
const MOST_VALUES_PER_RUN = 1 << 23;

export interface Multiplier {
  /** a · bᵀ, for row-major matrices whose rows have `depth` values. */
  multiply(a: Float32Array, b: Float32Array, depth: number): Promise<Float32Array>;
  dispose(): Promise<void>;
}

/** Large matrix products, which ONNX Runtime makes many times faster than JavaScript does. */
export async function openMultiplier(
  runtime: Runtime,
  mostValues = MOST_VALUES_PER_RUN,
): Promise<Multiplier> {
  const graph = new Graph();
  const inputs = [graph.input('a', 'float32', ['m', 'depth']), graph.input('b', 'float32', ['n', 'depth'])];
  const output = graph.output(graph.op('Gemm', inputs, { transB: 1 }));
  const session = await openSession(runtime, { serialize: () => graph.serialize(), files: new Set() });
  return {
    async multiply(a, b, depth) {
      const [rows, columns] = [a.length / depth, b.length / depth];
      const step = Math.max(1, Math.floor(mostValues / depth));
      const result = new Float32Array(rows * columns);
      for (let row = 0; row < rows; row += step) {
        const part = a.slice(row * depth, (row + step) * depth);
        const feeds = {
          a: new runtime.Tensor(part, [part.length / depth, depth]),
          b: new runtime.Tensor(b, [columns, depth]),
        };
        result.set((await session.run(feeds, [output]))[output]!, row * columns);
      }
      return result;
    },
    dispose: session.release,
  };
}
