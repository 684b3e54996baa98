import type { Command } from 'commander';
import { UserError } from '../../core/errors.ts';
import {
  DEFAULT_ALPHAS,
  DEFAULT_WINDOWS,
  defaultLayers,
  steeringDesign,
  thresholdsDesign,
} from '../../experiments/eval/plans.ts';
import { METHOD_INFO } from '../../experiments/settings.ts';
import { addEvaluationOptions, type EvaluationFlags, runEvaluation } from '../evaluation.ts';
import { listOf } from '../list-flags.ts';
import { parseCount, parseIndex, parseReal } from '../number-flags.ts';
import { parseBudget } from '../report-output.ts';

type Axis = 'window' | 'tau' | 'layer' | 'alpha';
type SweepFlags = Omit<EvaluationFlags, Axis> & Partial<Record<Axis, number[]>> & { budget?: number };

async function sweep(
  file: string,
  { window, tau, layer, alpha, budget, ...flags }: SweepFlags,
): Promise<void> {
  const { method: methods, source: sources, halt = 'end' } = flags;
  if (!(layer ?? alpha ?? sources ?? methods?.some((method) => METHOD_INFO[method].steers))) {
    if (methods?.some((method) => method !== 'utd')) {
      throw new UserError('bad-input', 'A (w, τ) sweep runs utd. To compare other methods, use eval.');
    }
    const grid = { windows: window ?? DEFAULT_WINDOWS, taus: tau ?? [], budget };
    return runEvaluation(file, { ...flags, halt }, ({ settings }) => thresholdsDesign(settings, grid));
  }
  const isGated = methods?.some((method) => METHOD_INFO[method].gated);
  if ([window, tau].some((values) => values && (values.length > 1 || !isGated))) {
    throw new UserError('bad-input', 'Sweep either --window and --tau, or --layer and --alpha, not both.');
  }
  return runEvaluation(
    file,
    { ...flags, halt, window: window?.[0], tau: tau?.[0] },
    ({ settings, engine }) => {
      const layers = layer ?? defaultLayers(engine.info.layers);
      return steeringDesign(settings, { layers, alphas: alpha ?? DEFAULT_ALPHAS, methods, sources, budget });
    },
  );
}

export function register(program: Command): void {
  const command = program
    .command('sweep')
    .option('--window <list>', `windows (default: ${DEFAULT_WINDOWS})`, listOf(parseCount))
    .option('--tau <list>', 'thresholds (default: spread over the drafts)', listOf(parseReal))
    .option('--layer <list>', 'layers (default: 3/8, 1/2 and 5/8 of the depth)', listOf(parseIndex))
    .option('--alpha <list>', `strengths (default: ${DEFAULT_ALPHAS})`, listOf(parseReal))
    .option(
      '--budget <tokens>',
      'the most tokens per question that the chosen setting may cost',
      parseBudget,
    );
  addEvaluationOptions(command, 'for layer × α (default: vanilla,wait,steer)').action(sweep);
}
