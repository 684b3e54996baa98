import { styleText } from 'node:util';
import { sum } from 'd3-array';
import { curveOf, doubtAbout } from '../belief/curve.ts';
import { describeSettling } from '../belief/words.ts';
import { describeLayers } from '../core/layers.ts';
import { modelLabel } from '../core/model-info.ts';
import { letteredChoice, type Question } from '../core/question.ts';
import {
  type Grade,
  type Outcome,
  type Phase,
  type Run,
  signalValues,
  tokenCost,
  verdictOf,
} from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { MARKERS } from '../core/thinking.ts';
import { methodOf } from '../methods/table.ts';
import { printable } from '../report/escape.ts';
import { peakMean, windowMean } from '../utd/threshold.ts';

/** Tokens above these surprisals, in nats, are coloured. */
const HEAT = [
  [2, 'red'],
  [1, 'yellow'],
] as const;

function titleOf(settings: Settings, kind: Phase['kind'], index: number): string {
  const { drafts, steers, critiques, baseline, replacesFirst } = methodOf(settings);
  if (kind === 'critique') return 'Critique';
  if (index === 0 && drafts) return 'Draft';
  if (steers && (index > 0 || replacesFirst)) return 'Steered answer';
  if (critiques) return 'Refined answer';
  return baseline || replacesFirst
    ? 'Answer'
    : (['First answer', 'Second answer'][index] ?? `Answer ${index + 1}`);
}

function describeGrade({ choices }: Question, grade: Grade): string {
  const { answer, source, silent, cutOff, looping } = grade;
  const text = typeof answer === 'number' ? letteredChoice(choices, answer) : answer;
  const verdict = source === 'missing' ? 'no answer' : [text, verdictOf(grade)].filter(Boolean).join(': ');
  const notes = [
    grade.offOptions && 'none of the options',
    source === 'forced' && 'forced read-out',
    source === 'judged' && 'as the judge read it',
    silent && source !== 'missing' && 'the second turn is silent, so the first answer stands',
    grade.unclosed && 'its thinking was never closed',
    cutOff && 'cut off',
    looping && 'looping',
  ].filter(Boolean);
  return `${verdict}${notes.length > 0 ? ` (${notes.join(', ')})` : ''}`;
}

function describeGate({ phases: [draft], firedAt, settings: { signal, window, tau } }: Run): string {
  const values = signalValues(draft!.tokens, signal);
  const mean = firedAt === null ? peakMean(values, window) : windowMean(values, window, firedAt, true);
  if (mean === null) return 'did not fire: the draft is empty';
  return firedAt === null
    ? `did not fire: mean ${signal} peaked at ${mean.toFixed(3)}, and τ = ${tau} (w = ${window})`
    : `fired at token ${firedAt + 1}: mean ${signal} ${mean.toFixed(3)} > τ = ${tau} (w = ${window})`;
}

function describeSteering({ steering, settings }: Run): string {
  const { alpha, positions } = settings;
  const { source, norm, hiddenNorm } = steering!;
  if (alpha === 0) return 'none, since α = 0';
  const share = hiddenNorm ? `, ${Math.round((100 * norm) / hiddenNorm)}% of the median ‖h‖` : '';
  return `${source} Δ at ${describeLayers(settings)}, ${positions} positions, α = ${alpha}: ‖α·Δ‖ = ${norm.toFixed(1)}${share}`;
}

function describeThinking({ phases }: Run): string | undefined {
  const all = phases.flatMap(({ thinking }) => thinking ?? []);
  if (all.length === 0) return undefined;
  const words = MARKERS.map((marker) => `${sum(all, ({ markers }) => markers?.[marker])} “${marker}”`);
  return `${sum(all, ({ tokens }) => tokens)} tokens, with ${words.join(', ')}`;
}

function describeBelief(run: Run): string {
  const curve = curveOf(run.phases);
  const doubt = doubtAbout(curve, run);
  return `(a forced measurement, not the grade) ${describeSettling(curve, run.question).join('')}${doubt ? ` ${doubt}` : ''}`;
}

function describeCost(run: Run): string {
  const parts = run.phases.map(
    ({ kind, tokens }, index) => `${tokens.length} ${titleOf(run.settings, kind, index).toLowerCase()}`,
  );
  if (run.steering?.chargedTokens) parts.push(`${run.steering.chargedTokens} for the pair`);
  const cutOff = run.phases.some(({ end }) => end === 'length') ? '; cut off by --max-tokens' : '';
  const looped = run.phases.some(({ end }) => end === 'loop') ? '; stopped in a loop' : '';
  return `${tokenCost(run)}${parts.length > 1 ? ` (${parts.join(' + ')})` : ''}${cutOff}${looped}`;
}

function summarize(run: Run): [label: string, text: string][] {
  const { model, question, settings, grade, initialGrade } = run;
  const hasSecondThoughts = run.phases.length > 1 || run.steering || run.initialText !== undefined;
  const lines: [string, string | false | undefined][] = [
    ['Uncertainty', methodOf(settings).gated && describeGate(run)],
    ['Thinking', describeThinking(run)],
    ['Protocol', run.phases.some(({ kind }) => kind === 'critique') && settings.protocol],
    ['Steering', run.steering && describeSteering(run)],
    ['Belief', settings.belief && describeBelief(run)],
    ['Initially', hasSecondThoughts && initialGrade && describeGrade(question, initialGrade)],
    ['Final answer', grade && describeGrade(question, grade)],
    ['Tokens', describeCost(run)],
    ['Model', `${modelLabel(model)}, ${model.weights} on ${model.backend}`],
  ];
  return lines.filter((line): line is [string, string] => Boolean(line[1]));
}

export interface RunPrinter {
  update(outcome: Outcome): void;
  finish(run: Run): void;
}

/** Streams a run's phases as they are written, then sums it up. */
export function runPrinter(settings: Settings, write: (text: string) => void, colours: boolean): RunPrinter {
  const paint = (style: Parameters<typeof styleText>[0], text: string): string =>
    colours ? styleText(style, text, { validateStream: false }) : text;
  const printed: number[] = [];
  let haltShown = false;

  function update({ phases }: Outcome): void {
    for (const [index, { kind, forced, tokens, end }] of phases.entries()) {
      if (index === printed.length) {
        write(`${index > 0 ? '\n\n' : ''}${paint(['bold', 'cyan'], titleOf(settings, kind, index))}\n`);
        if (forced) write(paint('dim', printable(forced)));
        printed.push(0);
      }
      for (const { text, surprisal } of tokens.slice(printed[index])) {
        const heat = HEAT.find(([above]) => surprisal > above)?.[1];
        write(heat ? paint(heat, printable(text)) : printable(text));
      }
      printed[index] = tokens.length;
      if (end === 'halted' && !haltShown) write(paint('magenta', ' [halted]'));
      haltShown ||= end === 'halted';
    }
  }

  return {
    update,
    finish(run) {
      if (printed.length > 0) write('\n\n');
      if (run.error) return;
      for (const [label, text] of summarize(run))
        write(`${paint('dim', label.padEnd(13))} ${printable(text)}\n`);
    },
  };
}
