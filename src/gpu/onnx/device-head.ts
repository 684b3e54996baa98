import { normalise, type Prediction, TOP_TOKENS } from '../transformer.ts';
import type { DeviceBuffers } from './device-buffers.ts';
import type { Graph, Value } from './graph.ts';
import type { Head } from './head.ts';

/** Each row of logits is cut into this many segments, with a workgroup for each. */
const SEGMENTS = 8;
const THREADS = 128;
/** A segment gives its top logits, their ids, its two sums, and the target's logit. */
const [IDS, MASS, WEIGHTED, TARGET, WIDTH] = [
  TOP_TOKENS,
  2 * TOP_TOKENS,
  2 * TOP_TOKENS + 1,
  2 * TOP_TOKENS + 2,
  2 * TOP_TOKENS + 3,
];
const FLOATS_PER_ROW = SEGMENTS * WIDTH;

/** Reduces logits by segment. Of equal logits the lower id ranks first. */
function summaryKernel(vocabSize: number): string {
  return /* wgsl */ `
    @group(0) @binding(0) var<storage> logits: array<f32>;
    @group(0) @binding(1) var<storage> targetIds: array<u32>;
    @group(0) @binding(2) var<storage, read_write> summary: array<f32>;

    const VOCABULARY = ${vocabSize}u;
    const LENGTH = ${Math.ceil(vocabSize / SEGMENTS)}u;
    const THREADS = ${THREADS}u;

    // A candidate is a logit and its id.
    const NONE = vec2f(-3e38, f32(VOCABULARY));
    var<workgroup> pairs: array<vec2f, THREADS>;

    fn outranks(a: vec2f, b: vec2f) -> bool {
      return a.x > b.x || (a.x == b.x && a.y < b.y);
    }

    // The sum or the best of what all threads have.
    fn combine(thread: u32, own: vec2f, adds: bool) -> vec2f {
      workgroupBarrier();
      pairs[thread] = own;
      for (var reach = THREADS / 2; reach > 0; reach /= 2) {
        workgroupBarrier();
        if (thread < reach) {
          let a = pairs[thread];
          let b = pairs[thread + reach];
          pairs[thread] = select(select(b, a, outranks(a, b)), a + b, adds);
        }
      }
      workgroupBarrier();
      return pairs[0];
    }

    @compute @workgroup_size(THREADS)
    fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
      let row = group.y * VOCABULARY;
      let first = group.x * LENGTH + thread;
      let end = min((group.x + 1) * LENGTH, VOCABULARY);
      let out = (group.y * ${SEGMENTS} + group.x) * ${WIDTH};

      var previous = NONE;
      var highest = 0.0;
      for (var rank = 0u; rank < ${TOP_TOKENS}u; rank++) {
        var best = NONE;
        for (var id = first; id < end; id += THREADS) {
          let candidate = vec2f(logits[row + id], f32(id));
          if ((rank == 0 || outranks(previous, candidate)) && outranks(candidate, best)) { best = candidate; }
        }
        previous = combine(thread, best, false);
        if (rank == 0) { highest = previous.x; }
        if (thread == 0) {
          summary[out + rank] = previous.x;
          summary[out + ${IDS} + rank] = previous.y;
        }
      }

      var sums = vec2f();
      for (var id = first; id < end; id += THREADS) {
        let below = logits[row + id] - highest;
        sums += exp(below) * vec2f(1, below);
      }
      sums = combine(thread, sums, true);
      if (thread == 0) {
        summary[out + ${MASS}] = sums.x;
        summary[out + ${WEIGHTED}] = sums.y;
        summary[out + ${TARGET}] = logits[row + targetIds[group.y]];
      }
    }`;
}

/** Joins the segments of one row. `logits` are that row's, where its whole distribution is wanted. */
function joinSegments(row: Float32Array, logits?: Float32Array): Prediction {
  const segments = Array.from({ length: SEGMENTS }, (_, index) => row.subarray(index * WIDTH));
  const best = segments
    .flatMap((segment) =>
      Array.from({ length: TOP_TOKENS }, (_, rank) => ({
        id: segment[IDS + rank]!,
        logit: segment[rank]!,
      })),
    )
    .sort((a, b) => b.logit - a.logit || a.id - b.id)
    .slice(0, TOP_TOKENS);

  const highest = best[0]!.logit;
  let [mass, weighted] = [0, 0];
  for (const segment of segments) {
    const below = segment[0]! - highest;
    mass += Math.exp(below) * segment[MASS]!;
    weighted += Math.exp(below) * (segment[WEIGHTED]! + below * segment[MASS]!);
  }
  const logMass = Math.log(mass);
  const logpOf = (logit: number): number => Math.fround(logit - (highest + logMass));
  return {
    top: best.map(({ id, logit }) => ({ id, logp: logpOf(logit) })),
    entropy: Math.fround(Math.max(0, logMass - weighted / mass)),
    logp: logpOf(row[TARGET]!),
    distribution: logits && normalise(logits, highest + logMass),
  };
}

/**
 * A head in one dispatch of our own kernel. On WebGPU the runtime has no LogSoftmax, so the logits would go to the host and
 * back, and its TopK sorts the whole vocabulary in well over a hundred dispatches.
 */
export function deviceHead(graph: Graph, logits: Value, vocabSize: number, buffers: DeviceBuffers): Head {
  const { device } = buffers;
  graph.output(logits);
  const module = device.createShaderModule({ code: summaryKernel(vocabSize) });
  const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module } });

  async function read(targetIds: number[], wantsDistribution: boolean): Promise<Prediction[]> {
    const rows = targetIds.length;
    const counts = { summary: rows * FLOATS_PER_ROW, logits: wantsDistribution ? rows * vocabSize : 0 };
    const entries = [
      buffers.storage('logits', 4 * rows * vocabSize),
      buffers.upload('targetIds', Int32Array.from(targetIds), [rows]).gpuBuffer,
      buffers.storage('summary', 4 * counts.summary),
    ].map((buffer, binding) => ({ binding, resource: { buffer } }));
    const commands = device.createCommandEncoder();
    const pass = commands.beginComputePass();
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    pass.dispatchWorkgroups(SEGMENTS, rows);
    pass.end();

    const values = await buffers.readAfter(commands, counts);
    return targetIds.map((_, row) => {
      const start = counts.summary + row * vocabSize;
      const own = wantsDistribution ? values.subarray(start, start + vocabSize) : undefined;
      return joinSegments(values.subarray(row * FLOATS_PER_ROW), own);
    });
  }

  return {
    bind: (targetIds, wantsDistribution) => ({
      feeds: {},
      into: { [logits]: buffers.tensor('logits', [targetIds.length, vocabSize]) },
      fetch: [],
      read: () => read(targetIds, wantsDistribution),
    }),
  };
}
