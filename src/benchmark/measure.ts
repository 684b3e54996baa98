/** Timings that are fair to compare: taken in turn, and never answered from an engine's memory. */
import { median, range } from 'd3-array';
import type { Call, Context, Engine, Steer } from '../core/engine.ts';

export interface Measured {
  median: number;
  samples: number[];
}

/** Warms each contestant up as round 0, and then runs them in turn for rounds 1 to `rounds`. */
export async function alternate<Name extends string>(
  contestants: Record<Name, (round: number) => Promise<number>>,
  rounds: number,
): Promise<Record<Name, Measured>> {
  const runs = (Object.keys(contestants) as Name[]).map((name) => ({ name, samples: [] as number[] }));
  for (let round = 0; round <= rounds; round++) {
    for (const { name, samples } of runs) {
      const sample = await contestants[name](round);
      if (round > 0) samples.push(sample);
    }
  }
  return Object.fromEntries(
    runs.map(({ name, samples }) => [name, { median: median(samples)!, samples }]),
  ) as Record<Name, Measured>;
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

const serials = new WeakMap<Engine, number>();

/** A number that no earlier call gave for this engine. In a prompt, it keeps remembered work out of a timing. */
export function nextSerial(engine: Engine): number {
  serials.set(engine, (serials.get(engine) ?? 0) + 1);
  return serials.get(engine)!;
}

/** Ids of a count from 1, which a model goes on with rather than stop. */
export function countingIds({ chat }: Pick<Engine, 'chat'>, length: number): number[] {
  return chat.encode(range(1, length + 1).join(', ')).slice(0, length);
}

/** A steering vector too weak to derail the text, and as costly as any other. */
export function faintSteer({ info }: Engine): Steer {
  return { layer: info.layers >> 1, vector: new Float32Array(info.hiddenSize).fill(0.01), from: 0 };
}

export interface DecodeOptions extends Call {
  round: number;
  /** Timed steps of each row. */
  tokens: number;
  /** The prompt's length. Default: 64. */
  context?: number;
  steered?: boolean;
  /** Generations at once. Default: 1. */
  rows?: number;
}

type Span = [start: number, end: number];

/** When each step began and ended. A call's first token also waits for the prompt, so it is not timed. */
async function stepSpans(engine: Engine, context: Context, count: number, call: Call): Promise<Span[]> {
  const ids = [...context.ids];
  const spans: Span[] = [];
  while (spans.length < count) {
    const maxTokens = count - spans.length + 1;
    let last: number | undefined;
    for await (const { id } of engine.generate(
      { ...context, ids: [...ids] },
      { ...call, maxTokens, plain: true },
    )) {
      const now = performance.now();
      if (last !== undefined) spans.push([last, now]);
      last = now;
      ids.push(id);
    }
    // A text that has ended tends to end again at once, so the count takes the stop token's place.
    if (spans.length < count) ids.splice(-1, 1, ...countingIds(engine, 8));
  }
  return spans;
}

/** The time that these spans cover, with overlaps counted once. */
function coveredSeconds(spans: Span[]): number {
  let [covered, reached] = [0, -Infinity];
  for (const [start, end] of spans.toSorted((a, b) => a[0] - b[0])) {
    covered += Math.max(0, end - Math.max(start, reached));
    reached = Math.max(reached, end);
  }
  return covered / 1000;
}

/** Tokens per second of greedy decoding alone, summed over the rows. */
export async function decodeRate(
  engine: Engine,
  { round, tokens, context = 64, steered = false, rows = 1, ...call }: DecodeOptions,
): Promise<number> {
  const steer = steered ? faintSteer(engine) : undefined;
  const serial = nextSerial(engine);
  // Prompts differ only at the end, so a long one is read once for all rounds.
  const contexts = range(rows).map((row): Context => {
    const end = engine.chat.encode(`, ${round}, ${serial}, ${row},`);
    return { ids: [...countingIds(engine, Math.max(1, context - end.length)), ...end], steer };
  });
  // One signal per row keeps each under Node's limit on listeners.
  const rowCall = (): Call => ({ ...call, signal: call.signal && AbortSignal.any([call.signal]) });
  // With every prompt read beforehand, the rows start together.
  if (rows > 1) {
    await Promise.all(
      contexts.map(({ ids }) => engine.score({ ids: ids.slice(0, -1), steer }, [ids.slice(-1)], rowCall())),
    );
  }
  const spans = (
    await Promise.all(contexts.map((each) => stepSpans(engine, each, tokens, rowCall())))
  ).flat();
  return spans.length / coveredSeconds(spans);
}

/** A prompt whose start no cache holds. */
export function freshIds(engine: Engine, tokens: number): number[] {
  const start = engine.chat.encode(`${[...String(nextSerial(engine))].reverse().join('')}: `);
  return [...start, ...countingIds(engine, tokens - start.length)];
}

/** Prompt tokens per second. */
export async function prefillRate(engine: Engine, tokens: number, call: Call = {}): Promise<number> {
  const ids = freshIds(engine, tokens);
  return ids.length / (await secondsOf(() => engine.score({ ids }, [ids.slice(0, 1)], call)));
}
