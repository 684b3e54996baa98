import { max } from 'd3-array';
import { scaleLinear } from 'd3-scale';
import { captionOf, MEASURE_NAMES } from '../caption.ts';
import { graded } from '../metrics.ts';
import type { Analysis } from '../report.ts';
import { chance } from '../scores.ts';
import { percent } from '../table.ts';
import { columnsOf, describeEstimate, describeNoAnswer, dot } from './plot.ts';
import { END, type Figure, figure, line, type Look, MARGIN, MIDDLE, text, textWidth } from './svg.ts';

const STEP = 24;
const PLOT_WIDTH = 400;

/** Each method's score with its interval, for studies of one dataset: methods, models or triggers compared. */
export function scoresFigure(studies: readonly Analysis[], look: Look = {}): Figure | undefined {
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
    const left = Math.ceil(MARGIN + max(rows, ({ label }) => textWidth(label))! + 12);
    const right = left + PLOT_WIDTH;
    const ends = [...rows.flatMap(({ score }) => [score.low, score.high]), ...(guess ? [guess] : [])];
    const x = scaleLinear([Math.min(...ends), Math.max(...ends)], [left, right]).nice(6);
    const [top, bottom] = [22, 22 + STEP * rows.length];
    const small = { ...MIDDLE, 'font-size': 11, fill: theme.faint };
    const edge = right + (hasNone ? 112 : 46);
    const body = [
      hasNone ? text(edge, top - 8, 'no answer', { ...small, ...END }) : '',
      ...x
        .ticks(6)
        .flatMap((value) => [
          line(x(value), top, x(value), bottom, { stroke: theme.rule }),
          text(x(value), bottom + 12, String(Number(percent(value))), small),
        ]),
      guess
        ? line(x(guess), top, x(guess), bottom, { stroke: theme.ink, 'stroke-dasharray': '1 3' }) +
          text(x(guess), top - 8, 'chance', small)
        : '',
      text((left + right) / 2, bottom + 32, `${MEASURE_NAMES[measure]} (%)`, MIDDLE),
      ...rows.map(({ id, arm, score, noAnswer, label }, row) => {
        const y = top + STEP * (row + 0.5);
        return mark(
          {
            label: `${label}: ${describeEstimate(score)}${describeNoAnswer(noAnswer)}`,
            trace: { study: id, arm, questions: score.questions },
          },
          text(left - 12, y, label, END),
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
      width: edge + MARGIN,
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
