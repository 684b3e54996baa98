/** When each method's answers were settled, by their belief. */
import { mean } from 'd3-array';
import { type BeliefSummary, LEAST_MASS } from '../belief/curve.ts';
import { armRows } from './method-tables.ts';
import type { ArmSummary, Summary } from './metrics.ts';
import { chance, share } from './scores.ts';
import { meanScore } from './stats/estimate.ts';
import { type Cell, estimateCell, numberCell, percent, type Subject, type TableBody } from './table.ts';

export function beliefTable(summary: Summary): TableBody {
  const { compared, study } = summary;
  const guess = chance(study, compared);
  const [atChance, offOptions]: [string[], string[]] = [[], []];

  function cells(arm: ArmSummary, subject: Subject): Cell[] {
    const beliefOf = (index: number): BeliefSummary | undefined => arm.results.get(index)!.belief;
    const having = (name: keyof BeliefSummary): number[] =>
      compared.filter((index) => beliefOf(index)?.[name] !== undefined);
    const rate = (name: keyof BeliefSummary): ReturnType<typeof share> =>
      share(having(name), (index) => beliefOf(index)![name] === true);
    const shareAfterSettling = (tokensOf: (index: number) => number): Cell => {
      const questions = having('settledAt').filter(tokensOf);
      const spent = meanScore(
        questions.map((index) => Math.max(0, 1 - beliefOf(index)!.settledAt! / tokensOf(index))),
      );
      return estimateCell(spent && { ...spent, questions }, subject);
    };
    const { baseline, replacesFirst, endsThinking } = arm.method;
    // Only in one phase with nothing forced into it are the thinking's tokens the run's first.
    const thinkingOf = (index: number): number =>
      baseline || (replacesFirst && !endsThinking) ? (arm.results.get(index)!.thinking?.[0]?.tokens ?? 0) : 0;
    const [endsRight, mass] = [rate('endsRight'), mean(compared, (index) => beliefOf(index)?.mass)];
    if (endsRight && guess !== undefined && endsRight.low <= guess) atChance.push(arm.name);
    if (mass !== undefined && mass < LEAST_MASS) offOptions.push(arm.name);
    return [
      shareAfterSettling((index) => beliefOf(index)!.tokens),
      shareAfterSettling(thinkingOf),
      estimateCell(rate('settledAtStart'), subject),
      estimateCell(rate('leftRight'), subject),
      estimateCell(
        share(having('leftRight'), (index) => beliefOf(index)!.endsRight === false),
        subject,
      ),
      estimateCell(endsRight, subject),
      mass === undefined ? numberCell(mass, 1) : { text: percent(mass), value: mass },
    ];
  }

  // A job without belief may have copied a method's runs from one with it. A method's own read-outs are no whole curve.
  const hasBelief = ({ method, results }: ArmSummary): boolean =>
    !method.endsThinking &&
    !method.gated &&
    compared.length > 0 &&
    compared.every((index) => results.get(index)!.belief);
  const rows = armRows(summary, cells, (arm) => study.header.settings.belief || hasBelief(arm));
  const doubt = (names: string[], reason: string): string[] =>
    names.length > 0 ? [`These figures mean little for ${names.join(', ')}: ${reason}.`] : [];
  return {
    id: 'belief',
    title: 'Belief',
    labels: ['Method'],
    columns: [
      'Tokens after settling %',
      'Thinking after settling %',
      'Settled before any token %',
      'Left a right answer %',
      'Left it for good %',
      'Right at the end %',
      'Options’ probability %',
    ],
    rows,
    notes: [
      'Belief is what the model would answer if it were stopped and made to. It is a forced measurement, and no grade.',
      'A run is settled once its last leading answer has the lead for good. The shares of its tokens and of its thinking after that are means over questions.',
      'Leaving is counted among the runs in which the right answer ever led. Brackets hold 95% intervals.',
      ...(study.header.settings.options !== 'shown' && guess !== undefined
        ? ['Options without letters start even, so none of them can be settled before any token.']
        : []),
      ...doubt(atChance, `the belief at the end can’t be told from chance (${percent(guess ?? 0)}%)`),
      ...doubt(offOptions, 'the options hold little of the probability'),
    ],
  };
}
