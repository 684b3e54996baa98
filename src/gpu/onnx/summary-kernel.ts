import { barePrediction, type Prediction, TOP_TOKENS } from '../transformer.ts';

/** Each row of logits is cut into this many stretches, with a workgroup for each. */
export const STRETCHES = 8;
const THREADS = 128;
/** A stretch gives its top logits, their ids, its two sums, and the logit that was asked for. */
const [IDS, MASS, WEIGHTED, ASKED, WIDTH] = [
  TOP_TOKENS,
  2 * TOP_TOKENS,
  2 * TOP_TOKENS + 1,
  2 * TOP_TOKENS + 2,
  2 * TOP_TOKENS + 3,
];
export const FLOATS_PER_ROW = STRETCHES * WIDTH;

/** Of equal logits the lower id ranks first. A bare kernel finds only the first rank. */
export function summaryKernel(vocabSize: number, bare: boolean): string {
  return /* wgsl */ `
    @group(0) @binding(0) var<storage> logits: array<f32>;
    @group(0) @binding(1) var<storage> askedIds: array<u32>;
    @group(0) @binding(2) var<storage, read_write> summary: array<f32>;

    const VOCABULARY = ${vocabSize}u;
    const LENGTH = ${Math.ceil(vocabSize / STRETCHES)}u;
    const THREADS = ${THREADS}u;
    const BARE = ${bare};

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
      let out = (group.y * ${STRETCHES} + group.x) * ${WIDTH};

      var previous = NONE;
      var highest = 0.0;
      for (var rank = 0u; rank < select(${TOP_TOKENS}u, 1u, BARE); rank++) {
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
      if (BARE) { return; }

      var sums = vec2f();
      for (var id = first; id < end; id += THREADS) {
        let below = logits[row + id] - highest;
        sums += exp(below) * vec2f(1, below);
      }
      sums = combine(thread, sums, true);
      if (thread == 0) {
        summary[out + ${MASS}] = sums.x;
        summary[out + ${WEIGHTED}] = sums.y;
        summary[out + ${ASKED}] = logits[row + askedIds[group.y]];
      }
    }`;
}

/** Joins the stretches of one row. `logits` are that row's, where its whole distribution is wanted. */
export function joinStretches(row: Float32Array, bare: boolean, logits?: Float32Array): Prediction {
  const stretches = Array.from({ length: STRETCHES }, (_, index) => row.subarray(index * WIDTH));
  const best = stretches
    .flatMap((stretch) =>
      Array.from({ length: bare ? 1 : TOP_TOKENS }, (_, rank) => ({
        id: stretch[IDS + rank]!,
        logit: stretch[rank]!,
      })),
    )
    .sort((a, b) => b.logit - a.logit || a.id - b.id)
    .slice(0, TOP_TOKENS);
  if (bare) return barePrediction(best[0]!.id);

  const highest = best[0]!.logit;
  let [mass, weighted] = [0, 0];
  for (const stretch of stretches) {
    const below = stretch[0]! - highest;
    mass += Math.exp(below) * stretch[MASS]!;
    weighted += Math.exp(below) * (stretch[WEIGHTED]! + below * stretch[MASS]!);
  }
  const logMass = Math.log(mass);
  const logpOf = (logit: number): number => Math.fround(logit - highest - logMass);
  return {
    top: best.map(({ id, logit }) => ({ id, logp: logpOf(logit) })),
    entropy: Math.fround(Math.max(0, logMass - weighted / mass)),
    logp: logpOf(row[ASKED]!),
    distribution: logits?.map(logpOf),
  };
}
