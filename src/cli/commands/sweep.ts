import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import { DEFAULT_WINDOWS, steeringDesign, thresholdsDesign } from '../../eval/plans.ts';
import { methodOf } from '../../methods/table.ts';
import { SWEEP_TABLES } from '../../report/table.ts';
import { DEFAULT_ALPHAS, defaultGrid } from '../../steering/grid.ts';
import { addEvaluationOptions, type EvaluationFlags, runEvaluation } from '../evaluation.ts';
import { listOf } from '../list-flags.ts';
import { numberFlag, parseCount, parseIndex, parseReal } from '../number-flags.ts';
import { parseBudget } from '../report-output.ts';

/** A layer, given the model's depth. */
type Depth = (layers: number) => number;
type Axis = 'window' | 'tau' | 'alpha' | 'controlAlpha';
type SweepFlags = Omit<EvaluationFlags, Axis | 'layer'> &
  Partial<Record<Axis, number[]>> & { layer?: Depth[]; budget?: number };

const parsePercent = numberFlag(
  'a share of the depth from 0% to under 100%',
  (value) => value >= 0 && value < 100,
);

function parseDepth(text: string): Depth {
  if (text.endsWith('%')) {
    const percent = parsePercent(text.slice(0, -1));
    return (layers) => Math.floor((layers * percent) / 100);
  }
  const layer = parseIndex(text);
  return () => layer;
}

async function sweep(
  file: string,
  { window, tau, layer, alpha, controlAlpha, budget, ...flags }: SweepFlags,
): Promise<void> {
  const { method: methods, source: sources, halt = 'end' } = flags;
  if (!(
    layer ??
    alpha ??
    controlAlpha ??
    sources ??
    methods?.some((method) => methodOf({ method }).steers)
  )) {
    if (methods?.some((method) => !methodOf({ method }).gated)) {
      throw new UserError('bad-input', 'A (w, τ) sweep runs utd. To compare other methods, use eval.');
    }
    const grid = { windows: window ?? DEFAULT_WINDOWS, taus: tau ?? [], budget };
    return runEvaluation(file, { ...flags, halt }, ({ settings }) => thresholdsDesign(settings, grid));
  }
  const hasDrafts = methods?.some((method) => methodOf({ method }).drafts);
  if ([window, tau].some((values) => values && (values.length > 1 || !hasDrafts))) {
    throw new UserError('bad-input', 'Sweep either --window and --tau, or --layer and --alpha, not both.');
  }
  return runEvaluation(
    file,
    { ...flags, halt, window: window?.[0], tau: tau?.[0] },
    ({ settings, engine }) => {
      const defaults = defaultGrid(engine.info);
      return steeringDesign(settings, {
        layers: layer?.map((at) => at(engine.info.layers)) ?? defaults.layers,
        alphas: alpha ?? defaults.alphas,
        controlAlphas: controlAlpha,
        methods,
        sources,
        budget,
      });
    },
  );
}

export function register(program: Command): void {
  const command = program
    .command('sweep')
    .option('--window <list>', `windows (default: ${DEFAULT_WINDOWS})`, listOf(parseCount))
    .option('--tau <list>', 'thresholds (default: spread over the drafts)', listOf(parseReal))
    .option('--layer <list>', 'layers, or shares of the depth (default: 37.5%,50%,62.5%)', listOf(parseDepth))
    .option(
      '--alpha <list>',
      `strengths (default: the model's measured range, or ${DEFAULT_ALPHAS})`,
      listOf(parseReal),
    )
    .option('--control-alpha <list>', 'run the sources after the first at these α only', listOf(parseReal))
    .option(
      '--budget <tokens>',
      'the most tokens per question that the chosen setting may cost',
      parseBudget,
    );
  addEvaluationOptions(command, 'for layer × α (default: vanilla,wait,steer)', SWEEP_TABLES).action(sweep);
}
