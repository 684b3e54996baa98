import { cumsum } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { captionOf, MEASURE_NAMES } from '../caption.ts';
import { graded } from '../metrics.ts';
import type { Analysis } from '../report.ts';
import { chance } from '../scores.ts';
import { percent } from '../table.ts';
import { rowLayout } from './labels.ts';
import { columnsOf, describeEstimate, describeNoAnswer, dot, tickCount, ticksAcross } from './plot.ts';
import { type Attributes, END, type Figure, figure, line, type Look, MARGIN, MIDDLE, text } from './svg.ts';

const STEP = 24;
const PLOT_WIDTH = 400;

/** Each method's score with its interval, for studies of one dataset: methods, models or triggers compared. */
export function scoresFigure(studies: readonly Analysis[], look: Look): Figure | undefined {
  const rows = studies.flatMap(({ id, system, arms }) =>
    arms.flatMap(({ name, score, noAnswer }) =>
      score
        ? [{ id, arm: name, score, noAnswer, label: studies.length > 1 ? `${system}: ${name}` : name }]
        : [],
    ),
  );
  if (rows.length < 2) return undefined;
  const { study, measure } = studies[0]!;
  const guess = chance(study, graded(studies[0]!));
  const hasNone = rows.some(({ noAnswer }) => noAnswer?.count);
  return figure(look, ({ theme, mark }) => {
    const layout = rowLayout(
      look,
      rows.map(({ label }) => label),
      { gap: 12, bar: PLOT_WIDTH, after: hasNone ? 112 : 46 },
    );
    const { width, left, right } = layout;
    const count = tickCount(right - left);
    const ends = [...rows.flatMap(({ score }) => [score.low, score.high]), ...(guess ? [guess] : [])];
    const x = scaleLinear([Math.min(...ends), Math.max(...ends)], [left, right]).nice(count);
    const top = 22;
    const edges = [...cumsum([top, ...rows.map(({ label }) => layout.heightOf(label) + STEP)])];
    const bottom = edges.at(-1)!;
    // Rules would strike through names that stand above their bars.
    const spans = layout.isStacked
      ? edges.slice(1).map((end) => [end - STEP, end] as const)
      : [[top, bottom] as const];
    const rule = (value: number, stroke: Attributes): string =>
      spans.map(([from, to]) => line(x(value), from, x(value), to, stroke)).join('');
    const tick = (value: number): string => String(Number(percent(value)));
    const small = { ...MIDDLE, 'font-size': 11, fill: theme.faint };
    const edge = width - MARGIN;
    const body = [
      hasNone ? text(edge, top - 8, 'no answer', { ...small, ...END }) : '',
      ...ticksAcross(x, count, tick).flatMap((value) => [
        rule(value, { stroke: theme.rule }),
        text(x(value), bottom + 12, tick(value), small),
      ]),
      guess
        ? rule(guess, { stroke: theme.ink, 'stroke-dasharray': '1 3' }) +
          text(x(guess), top - 8, 'chance', small)
        : '',
      text((left + right) / 2, bottom + 32, `${MEASURE_NAMES[measure]} (%)`, MIDDLE),
      ...rows.map(({ id, arm, score, noAnswer, label }, row) => {
        const y = edges[row + 1]! - STEP / 2;
        return mark(
          {
            label: `${label}: ${describeEstimate(score)}${describeNoAnswer(noAnswer)}`,
            trace: { study: id, arm, questions: score.questions },
          },
          layout.draw(label, edges[row]!, y),
          line(x(score.low), y, x(score.high), y, {
            stroke: theme.accent,
            'stroke-width': 2,
            'stroke-opacity': 0.5,
          }),
          dot([x(score.value), y], theme.accent, theme, 4.5),
          text(right + 46, y, percent(score.value), END),
          hasNone && noAnswer ? text(edge, y, percent(noAnswer.value), { ...END, fill: theme.faint }) : '',
        );
      }),
    ];
    return {
      id: studies.length > 1 ? 'comparison' : 'scores',
      title: `${MEASURE_NAMES[measure]} by method`,
      caption: `Bars are 95% intervals. ${studies.map((analysis) => captionOf(analysis)).join(' ')}`,
      width,
      height: bottom + 50,
      body,
      data: rows.map(({ label, score, noAnswer }) => ({
        method: label,
        ...columnsOf(measure, score),
        n: score.n,
        no_answer: noAnswer?.count,
      })),
    };
  });
}
