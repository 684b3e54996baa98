/** One run's belief curve, as a figure to save. */
import { scaleLinear } from 'd3-scale';
import { bandsOf, ON_ANSWER } from '../../belief/bands.ts';
import { curveOf, doubtAbout, largestMove, settlingPoint, sharesOf } from '../../belief/curve.ts';
import {
  answersIn,
  describeSettling,
  FORCED_MEASUREMENT,
  sentenceOf,
  type Stage,
} from '../../belief/words.ts';
import { modelLabel } from '../../core/model-info.ts';
import type { Run } from '../../core/run.ts';
import {
  END,
  figure,
  type Figure,
  legend,
  line,
  type Look,
  MARGIN,
  MIDDLE,
  swatch,
  tag,
  text,
  textWidth,
  widthFor,
} from './svg.ts';

const PLOT_HEIGHT = 150;
const LEFT = 52;

export function beliefFigure(
  run: Pick<Run, 'model' | 'question' | 'settings'>,
  stages: readonly Stage[],
  look: Look = {},
  known?: ReturnType<typeof answersIn>,
): Figure {
  const { model, question } = run;
  const curve = curveOf(stages.map(({ phase }) => phase));
  const { points, bounds, tokens } = curve;
  const bands = bandsOf(curve, known ?? answersIn(question, points));
  const [settled, move] = [settlingPoint(curve), largestMove(curve)];
  const width = widthFor(look, 680);
  return figure(look, ({ theme }) => {
    const keys = legend(
      bands.map(({ label, isRight, colour }) =>
        swatch(label + (isRight ? ' (right)' : ''), { fill: colour }),
      ),
      LEFT,
      0,
      width - MARGIN,
    );
    const top = keys.bottom + 18;
    const bottom = top + PLOT_HEIGHT;
    const x = scaleLinear([0, Math.max(1, tokens)], [LEFT, width - MARGIN]);
    const y = scaleLinear([0, 1], [bottom, top]);
    const small = { 'font-size': 11, fill: theme.faint };
    return {
      id: 'belief',
      title: `Belief: ${question.question.replace(/^(.{200}).{2,}$/su, '$1…')}`,
      caption: [
        FORCED_MEASUREMENT,
        describeSettling(curve, question).join(''),
        settled && 'The dashed line marks that.',
        move &&
          `The bar under the axis is the sentence that moved it most: “${sentenceOf(stages, move).slice(0, 200)}”`,
        doubtAbout(curve, run),
        `${modelLabel(model)}, ${model.weights}.`,
      ]
        .filter(Boolean)
        .join(' '),
      width,
      height: bottom + 46,
      body: [
        keys.svg,
        tag('rect', {
          x: LEFT,
          y: top,
          width: x.range()[1]! - LEFT,
          height: PLOT_HEIGHT,
          fill: 'none',
          stroke: theme.rule,
        }),
        ...bands.map(({ outline, colour }) =>
          tag('polygon', {
            points: outline.map(([at, share]) => `${x(at).toFixed(1)},${y(share).toFixed(1)}`).join(' '),
            fill: colour,
            stroke: theme.background,
            'stroke-width': 0.6,
          }),
        ),
        ...bands.flatMap(({ room, label }) =>
          room && textWidth(label) < x(room.to) - x(room.from)
            ? text(x((room.from + room.to) / 2), y(room.y), label, { ...MIDDLE, fill: ON_ANSWER })
            : [],
        ),
        ...stages.flatMap(({ title }, at) => [
          line(x(bounds[at]!), top - 16, x(bounds[at]!), bottom, { stroke: theme.ink }),
          textWidth(title, 11) < x(bounds[at + 1]!) - x(bounds[at]!)
            ? text(x(bounds[at]!) + 4, top - 9, title, small)
            : '',
        ]),
        settled
          ? line(x(settled.x), top, x(settled.x), bottom, {
              stroke: theme.ink,
              'stroke-width': 2,
              'stroke-dasharray': '4 3',
            })
          : '',
        move
          ? line(x(move[0].x), bottom + 4, x(move[1].x), bottom + 4, { stroke: theme.ink, 'stroke-width': 4 })
          : '',
        ...[0, 0.5, 1].map((share) => text(LEFT - 6, y(share), `${100 * share}%`, { ...END, ...small })),
        ...x
          .ticks(6)
          .filter(Number.isInteger)
          .map((at) => text(x(at), bottom + 16, String(at), { ...MIDDLE, ...small })),
        text(x(tokens / 2), bottom + 32, 'Token', MIDDLE),
      ],
      data: points.flatMap((point) =>
        bands.map(({ key, label, isRight }) => ({
          phase: stages[point.phase]!.title,
          at: point.at,
          token: point.x,
          answer: label,
          right: isRight,
          belief: sharesOf(point).get(key) ?? 0,
        })),
      ),
    };
  });
}
