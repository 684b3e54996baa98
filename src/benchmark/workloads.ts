/** The workloads that need nothing but a loaded model. The command and the page both run these. */
import { max, median, sum } from 'd3-array';
import type { Call, Engine } from '../core/engine.ts';
import type { Watch } from '../core/progress.ts';
import { GRID_CELLS, type GridTime, predictedSeconds, timeGrid } from './grid.ts';
import { alternate, decodeRate, prefillRate } from './measure.ts';
import { type BenchReport, type Figure, figure, ratios } from './report.ts';

export const DECODE_TOKENS = 32;
const SHORT_CONTEXT = 64;
const LONG_CONTEXT = 1024;
export const PREFILL_TOKENS = 128;
const BATCH_TOKENS = 6;
const GRID_TOKENS = 16;

/** Rough seconds per token, for estimates. */
export interface Pace {
  read: number;
  write: number;
}

export async function probePace(engine: Engine, call: Call): Promise<Pace> {
  const write = 1 / (await decodeRate(engine, { round: 0, tokens: 4, context: 16, ...call }));
  return { write, read: 1 / (await prefillRate(engine, 32, call)) };
}

/** Decoding as the playground does it: surprisal, the top five and, where the engine can, steering. */
export function fullDecode(
  engine: Engine,
  round: number,
  call: Call,
  context = SHORT_CONTEXT,
): Promise<number> {
  return decodeRate(engine, {
    round,
    tokens: DECODE_TOKENS,
    context,
    steered: engine.can.has('steer'),
    ...call,
  });
}

/** Why this engine can't time decoding after a prompt of `context` tokens. */
export function lackOfContext({ info: { contextLength } }: Engine, context: number): string | undefined {
  return contextLength > context + 4 * DECODE_TOKENS
    ? undefined
    : `the model has room for ${contextLength} tokens`;
}

interface Timing {
  run(engine: Engine, round: number, call: Call, grids: GridTime[]): Promise<number>;
  expectedSeconds(pace: Pace, round: number): number;
}

const batchStep = ({ read, write }: Pace): number => write + GRID_CELLS * read;

const TIMINGS = {
  decode: {
    run: (engine, round, call) => fullDecode(engine, round, call),
    expectedSeconds: ({ read, write }, round) => (round ? 8 : SHORT_CONTEXT) * read + DECODE_TOKENS * write,
  },
  longDecode: {
    run: (engine, round, call) => fullDecode(engine, round, call, LONG_CONTEXT),
    expectedSeconds: ({ read, write }, round) =>
      1.5 * ((round ? 8 : LONG_CONTEXT) * read + DECODE_TOKENS * write),
  },
  prefill: {
    run: (engine, _, call) => prefillRate(engine, PREFILL_TOKENS, call),
    expectedSeconds: ({ read }) => PREFILL_TOKENS * read,
  },
  batch: {
    run: (engine, round, call) =>
      decodeRate(engine, { round, tokens: BATCH_TOKENS, rows: GRID_CELLS, steered: true, ...call }),
    expectedSeconds: (pace) => (BATCH_TOKENS + 4) * batchStep(pace),
  },
  grid: {
    async run(engine, round, call, grids) {
      // It is the longest by far, and its warm-up would only repeat those of `prefill` and `batch`.
      if (round === 0) return 0;
      grids.push(await timeGrid(engine, GRID_TOKENS, call));
      return grids.at(-1)!.seconds;
    },
    expectedSeconds: (pace, round) =>
      round && (GRID_CELLS + 4) * 48 * pace.read + GRID_TOKENS * (batchStep(pace) + 2 * pace.write),
  },
} satisfies Record<string, Timing>;
type TimingName = keyof typeof TIMINGS;

interface Workload {
  timings: TimingName[];
  /** Why this engine can't run it. */
  obstacle?(engine: Engine): string | undefined;
  figures(samples: Record<TimingName, number[]>, engine: Engine, grids: GridTime[]): Figure[];
}

function gridFigures(
  { prefill, batch }: Record<TimingName, number[]>,
  _: Engine,
  grids: GridTime[],
): Figure[] {
  const [read, step] = [max(prefill)!, max(batch)!];
  const typical = (field: keyof GridTime): number => Math.round(median(grids, (grid) => grid[field])!);
  const note =
    `The grid is timed once Δ is known. Its prediction takes the best rates: ` +
    `${typical('read')} prompt tokens ÷ ${read.toFixed(1)}/s + ${typical('stepped')} stepped tokens ÷ ${step.toFixed(1)}/s.`;
  const each = (field: keyof GridTime): number[] => grids.map((grid) => grid[field]);
  const predicted = grids.map((grid) => predictedSeconds(grid, read, step));
  return [
    figure('pairTime', 'One question’s pair and Δ', 'seconds', each('pairSeconds')),
    figure('gridTime', `Layer × α grid, ${GRID_TOKENS} tokens a cell`, 'seconds', each('seconds')),
    figure('grid', 'Grid time against its prediction', 'ratio', ratios(each('seconds'), predicted), {
      atMost: 1.2,
      note,
    }),
  ];
}

const WORKLOADS = {
  decode: {
    timings: ['decode'],
    figures: ({ decode }, { can }) => [
      figure(
        'decode',
        `Decode with surprisal${can.has('steer') ? ', top five and steering' : ' and top five'}`,
        'tokens/s',
        decode,
      ),
    ],
  },
  prefill: {
    timings: ['prefill'],
    figures: ({ prefill }) => [figure('prefill', `Prefill of ${PREFILL_TOKENS} tokens`, 'tokens/s', prefill)],
  },
  batch: {
    timings: ['batch'],
    obstacle: ({ can }) =>
      can.has('hidden') ? undefined : 'its rows are steered, which this engine can’t do',
    figures: ({ batch }) => [figure('batch', `Decode of ${GRID_CELLS} rows at once`, 'tokens/s', batch)],
  },
  context: {
    timings: ['decode', 'longDecode'],
    obstacle: (engine) => lackOfContext(engine, LONG_CONTEXT),
    figures: ({ decode, longDecode }) => [
      figure('context', 'Step time at 1,024 tokens against 64', 'ratio', ratios(decode, longDecode), {
        atMost: 1.5,
      }),
    ],
  },
  grid: {
    timings: ['prefill', 'batch', 'grid'],
    obstacle: ({ can }) => (can.has('steer') ? undefined : 'this engine can’t steer'),
    figures: gridFigures,
  },
} satisfies Record<string, Workload>;

export type EngineWorkload = keyof typeof WORKLOADS;
export const ENGINE_WORKLOADS = Object.keys(WORKLOADS) as EngineWorkload[];

export type Findings = Pick<BenchReport, 'rounds' | 'figures' | 'skipped'>;

export interface Plan {
  expectedSeconds: number;
  /** `onRound` gets what the rounds so far have found. */
  run(watch: Watch, onRound?: (findings: Findings) => void): Promise<Findings>;
}

/** All the timings that the workloads need take turns in one series of rounds. */
export function planWorkloads(
  engine: Engine,
  names: readonly EngineWorkload[],
  rounds: number,
  pace: Pace,
): Plan {
  const skipped: Findings['skipped'] = [];
  const workloads: Workload[] = [];
  for (const name of names) {
    const workload: Workload = WORKLOADS[name];
    const reason = workload.obstacle?.(engine);
    if (reason) skipped.push({ name, reason });
    else workloads.push(workload);
  }
  const needed = (Object.keys(TIMINGS) as TimingName[]).filter((name) =>
    workloads.some(({ timings }) => timings.includes(name)),
  );
  const cost = (name: TimingName, round: number): number => TIMINGS[name].expectedSeconds(pace, round);
  const expectedSeconds = sum(needed, (name) => cost(name, 0) + rounds * cost(name, 1));

  const run: Plan['run'] = async ({ signal, onProgress }, onRound) => {
    const samples: Record<TimingName, number[]> = {
      decode: [],
      longDecode: [],
      prefill: [],
      batch: [],
      grid: [],
    };
    const grids: GridTime[] = [];
    const findings = (round: number): Findings => ({
      rounds: round,
      figures: workloads.flatMap((workload) => workload.figures(structuredClone(samples), engine, grids)),
      skipped,
    });
    let spent = 0;
    const report = (): void =>
      onProgress?.({
        label: 'Measuring',
        unit: 'items',
        done: Math.round((100 * spent) / expectedSeconds),
        total: 100,
      });
    const contestant = (name: TimingName) => async (round: number) => {
      const sample = await TIMINGS[name].run(engine, round, { signal }, grids);
      spent += cost(name, round);
      report();
      if (round > 0) samples[name].push(sample);
      if (round > 0 && name === needed.at(-1)) onRound?.(findings(round));
      return sample;
    };
    if (needed.length > 0) report();
    await alternate(Object.fromEntries(needed.map((name) => [name, contestant(name)])), rounds);
    return findings(rounds);
  };
  return { expectedSeconds, run };
}
