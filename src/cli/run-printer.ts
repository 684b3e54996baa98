import { styleText } from 'node:util';
import { sort, sum } from 'd3-array';
import { curveOf, doubtAbout } from '../belief/curve.ts';
import { describeSettling } from '../belief/words.ts';
import { describeLayers } from '../core/layers.ts';
import { modelLabel } from '../core/model-info.ts';
import { answerInWords, type Question } from '../core/question.ts';
import {
  type Grade,
  type Outcome,
  type Phase,
  type Run,
  ownTokens,
  tokenCost,
  verdictOf,
  forcedIn,
} from '../core/run.ts';
import type { Settings } from '../core/settings.ts';
import { MARKERS, ownThinking } from '../core/thinking.ts';
import { tally, winnerOf, leadingToAnswer } from '../core/votes.ts';
import { describeEnding } from '../methods/ending-words.ts';
import { methodOf } from '../methods/table.ts';
import { printable } from '../report/escape.ts';
import { signalOf, signalSeries } from '../utd/signals.ts';
import { peakMean, windowMean } from '../utd/threshold.ts';

/** Tokens above these surprisals, in nats, are coloured. */
const HEAT = [
  [2, 'red'],
  [1, 'yellow'],
] as const;

function titleOf(settings: Settings, kind: Phase['kind'], index: number): string {
  const { drafts, steers, critiques, baseline, replacesFirst, votes } = methodOf(settings);
  if (kind === 'critique') return 'Critique';
  if (index === 0 && drafts) return 'Draft';
  if (votes) return `Sample ${index + (drafts ? 0 : 1)}`;
  if (steers && (index > 0 || replacesFirst)) return 'Steered answer';
  if (critiques) return 'Refined answer';
  return baseline || replacesFirst
    ? 'Answer'
    : (['First answer', 'Second answer'][index] ?? `Answer ${index + 1}`);
}

function describeGrade(question: Question, grade: Grade): string {
  const { answer, source, silent, cutOff, looping } = grade;
  const text = answer === null ? null : answerInWords(question, answer);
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

function describeGate({ phases: [draft], firedAt, settings }: Run): string {
  const { signal, window, tau } = settings;
  const values = signalSeries(draft!, settings);
  const mean = firedAt === null ? peakMean(values, window) : windowMean(values, window, firedAt, true);
  if (mean === null) return 'did not fire: the draft is empty';
  const [name, over] = signalOf(settings).readAt ? [signal, ''] : [`mean ${signal}`, ` (w = ${window})`];
  return firedAt === null
    ? `did not fire: ${name} peaked at ${mean.toFixed(3)}, and τ = ${tau}${over}`
    : `fired at token ${firedAt + 1}: ${name} ${mean.toFixed(3)} > τ = ${tau}${over}`;
}

function describeVotes({ votes = [], question }: Run): string {
  const counts = sort(tally(votes), ([, count]) => -count);
  const parts = counts.map(
    ([group, count]) => `${count} for ${answerInWords(question, votes[group]!.answer!)}`,
  );
  const silent = votes.length - sum(counts, ([, count]) => count);
  const winner =
    counts.length > 0 ? `; sample ${votes.indexOf(winnerOf(votes)) + 1} is the surest of the commonest` : '';
  return [...parts, ...(silent > 0 ? [`${silent} with no answer`] : [])].join(', ') + winner;
}

function describeSteering({ steering, settings }: Run): string {
  const { alpha, positions } = settings;
  const { source, norm, hiddenNorm } = steering!;
  if (alpha === 0) return 'none, since α = 0';
  const share = hiddenNorm ? `, ${Math.round((100 * norm) / hiddenNorm)}% of the median ‖h‖` : '';
  return `${source} Δ at ${describeLayers(settings)}, ${positions} positions, α = ${alpha}: ‖α·Δ‖ = ${norm.toFixed(1)}${share}`;
}

function describeThinking({ phases }: Run): string | undefined {
  const all = phases.flatMap(({ thinking, tokens }) =>
    thinking ? ownThinking(thinking, forcedIn(tokens)) : [],
  );
  if (all.length === 0) return undefined;
  const words = MARKERS.map((marker) => `${sum(all, ({ markers }) => markers?.[marker])} “${marker}”`);
  return `${sum(all, ({ tokens }) => tokens)} tokens, with ${words.join(', ')}`;
}

function describeBelief(run: Run): string {
  const curve = curveOf(leadingToAnswer(run));
  const doubt = doubtAbout(curve, run);
  return `(a forced measurement, not the grade${run.votes ? '; of the winning sample' : ''}) ${describeSettling(curve, run.question).join('')}${doubt ? ` ${doubt}` : ''}`;
}

function describeCost(run: Run): string {
  const parts = run.phases.map(
    (phase, index) => `${ownTokens(phase)} ${titleOf(run.settings, phase.kind, index).toLowerCase()}`,
  );
  if (run.steering?.chargedTokens) parts.push(`${run.steering.chargedTokens} for the pair`);
  if (run.signalTokens) parts.push(`${run.signalTokens} for the signal`);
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
    ['Ended', methodOf(settings).endsThinking && describeEnding(run)],
    ['Vote', run.votes && describeVotes(run)],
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
      for (const { text, surprisal, forced: isForced } of tokens.slice(printed[index])) {
        const heat = isForced ? 'dim' : HEAT.find(([above]) => surprisal > above)?.[1];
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
