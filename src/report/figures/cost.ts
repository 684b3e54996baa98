/** The one chart: score against tokens for every method and threshold of a log, on the held-out half. */
import { groups, sort } from 'd3-array';
import { ownGate } from '../../eval/gates.ts';
import { captionOf, MEASURE_NAMES, roundTau } from '../caption.ts';
import { escapeXml } from '../escape.ts';
import { type GateChoice, pointAt, secondThoughtOf } from '../gates.ts';
import type { ArmSummary } from '../metrics.ts';
import type { Analysis } from '../report.ts';
import { atEachK } from '../samples.ts';
import { averageScore, finalScores, meanTokens, splitQuestions } from '../scores.ts';
import type { Estimate } from '../stats/estimate.ts';
import { percent, type Trace } from '../table.ts';
import type { ThresholdPoint } from '../thresholds.ts';
import { labeller } from './labels.ts';
import { columnsOf, describeEstimate, diamond, dot, plot, type Point, polyline, seriesKey } from './plot.ts';
import { type Figure, figure, line, type Look, tag } from './svg.ts';

/** Wider than other plots, since the cheap methods crowd at its left. */
const WIDTH = 760;

interface Spot {
  name: string;
  kind: 'method' | 'threshold' | 'random' | 'samples';
  score: Estimate;
  tokens: number;
  fired?: number;
  tau?: number;
  /** On the other half. */
  isChosen?: boolean;
  trace?: Trace;
}

/** Spots that are joined by a line. `random` are those of firing at random at the same rates. */
interface Series {
  name: string;
  spots: Spot[];
  random?: Spot[];
}

function gateSeries({ id }: Analysis, choice: GateChoice): Series {
  const name = `${secondThoughtOf(choice.study, choice.method)} if unsure`;
  const points = sort(choice.taus, (tau) => -tau)
    .map((tau) => pointAt(choice, tau))
    .filter(({ score }) => score);
  const common = ({
    threshold: { tau },
    fired,
  }: ThresholdPoint): Pick<Spot, 'tau' | 'fired' | 'isChosen'> => ({
    ...{ tau, fired: fired!.value },
    isChosen: tau === choice.chosen?.threshold.tau,
  });
  return {
    name,
    spots: points.map((point) => ({
      ...{ ...common(point), name, kind: 'threshold', score: point.score!, tokens: point.tokens! },
      trace: { study: id, threshold: point.threshold, questions: choice.heldOut },
    })),
    random: points.flatMap(({ control, ...point }) =>
      control
        ? {
            ...common(point),
            name: `${name}, at random`,
            kind: 'random',
            score: control,
            tokens: control.tokens,
          }
        : [],
    ),
  };
}

function describe({ name, tau, score, tokens, fired }: Spot): string {
  const at = tau === undefined ? '' : `, τ = ${roundTau(tau)}, fires on ${percent(fired!)}%`;
  return `${name}${at}: ${describeEstimate(score)}, ${tokens.toFixed(1)} tokens`;
}

export function costFigure(
  analysis: Analysis,
  look: Look,
  signal = (analysis.replay.study.gate ?? ownGate(analysis.study)).signal,
): Figure | undefined {
  const { id, study, measure, arms, compared, chosenCell, gates } = analysis;
  const { heldOut } = splitQuestions(study, compared);
  const spotOf = (arm: ArmSummary): Spot[] => {
    const score = averageScore(measure, heldOut, finalScores(arm.results));
    const trace = { study: id, arm: arm.name, questions: heldOut };
    return score
      ? [
          {
            name: arm.name,
            kind: 'method',
            score,
            tokens: meanTokens(arm.results, heldOut)!,
            isChosen: arm === chosenCell,
            trace,
          },
        ]
      : [];
  };
  const { type } = study.header.plan;
  const isCell = ({ method }: ArmSummary): unknown =>
    (type === 'steering' && method.steers) || (type === 'thinking' && method.endsThinking);
  const methods = arms.filter((arm) => !isCell(arm)).flatMap(spotOf);
  const cells = groups(arms.filter(isCell), ({ settings, method }) =>
    method.steers ? `${settings.method} (${settings.source})` : settings.method,
  );
  const fewer = atEachK(analysis, heldOut).map(({ k, majority, tokens }): Spot => ({
    name: `vote of ${k}`,
    kind: 'samples',
    score: majority,
    tokens,
  }));
  const series: Series[] = [
    ...gates.filter((choice) => choice.signal === signal).map((choice) => gateSeries(analysis, choice)),
    ...cells.map(([name, own]) => ({ name, spots: sort(own.flatMap(spotOf), ({ tokens }) => tokens) })),
    ...(fewer.length > 1 ? [{ name: 'votes of fewer samples', spots: fewer }] : []),
  ].filter(({ spots }) => spots.length > 0);
  const all = [...methods, ...series.flatMap(({ spots, random = [] }) => [...spots, ...random])];
  if (all.length < 2) return undefined;
  const hasGates = series.some(({ random }) => random);
  const name = MEASURE_NAMES[measure];

  return figure(look, ({ theme, mark }) => {
    const colours = [theme.accent, ...theme.others];
    const colourOf = (at: number): string => colours[at % colours.length]!;
    const ring = ([cx, cy]: Point, stroke: string, r = 7): string =>
      tag('circle', { cx, cy, r, fill: 'none', stroke, 'stroke-width': 1.5, 'pointer-events': 'all' });
    const dashed = { 'stroke-dasharray': '4 3', 'stroke-opacity': 0.8 };
    const barred = [...methods, ...all.filter(({ kind, isChosen }) => kind !== 'random' && isChosen)];
    const frame = plot(
      look,
      { label: 'Total tokens per question', values: all.map(({ tokens }) => tokens) },
      {
        label: `${name} (%)`,
        share: true,
        values: [
          ...all.map(({ score }) => score.value),
          ...barred.flatMap(({ score }) => [score.low, score.high]),
        ],
      },
      [
        ...series.map((each, at) =>
          seriesKey(each.name, {
            stroke: { stroke: colourOf(at), 'stroke-width': 1.5 },
            marker: (point) => dot(point, colourOf(at), theme, 3),
          }),
        ),
        ...(hasGates
          ? [
              seriesKey('firing at random', {
                stroke: { ...dashed, stroke: theme.faint },
                marker: (point) => ring(point, theme.faint, 3.5),
              }),
            ]
          : []),
        ...(all.some(({ isChosen }) => isChosen)
          ? [seriesKey('chosen on the other half', { marker: (point) => ring(point, theme.ink, 6) })]
          : []),
      ],
      WIDTH,
    );
    const { x, y } = frame;
    const at = ({ tokens, score }: Spot): Point => [x(tokens), y(score.value)];
    const ends = ({ tokens, score }: Spot): [Point, Point] => [
      [x(tokens), y(score.low)],
      [x(tokens), y(score.high)],
    ];
    const bar = (spot: Spot, stroke: string): string =>
      line(...ends(spot)[0], ...ends(spot)[1], { stroke, 'stroke-opacity': 0.45, 'stroke-width': 1.5 });
    const marked = (spot: Spot, ...shapes: string[]): string =>
      spot.trace
        ? mark({ label: describe(spot), trace: spot.trace }, ...shapes)
        : tag('g', {}, tag('title', {}, escapeXml(describe(spot))), ...shapes);
    const label = labeller(frame.labelArea, [
      ...series.map(({ spots }) => spots.map(at)),
      ...barred.map(ends),
      ...all.map((spot) => [at(spot)]),
    ]);
    const drawn = series.flatMap(({ spots, random = [] }, place) => {
      const colour = colourOf(place);
      return [
        polyline(random.map(at), { ...dashed, stroke: colour }),
        type === 'steering' && random.length === 0
          ? ''
          : polyline(spots.map(at), { stroke: colour, 'stroke-width': 1.5 }),
        ...random.filter(({ isChosen }) => isChosen).map((spot) => marked(spot, ring(at(spot), colour, 3.5))),
        ...spots.map((spot) =>
          marked(
            spot,
            spot.isChosen ? bar(spot, colour) + ring(at(spot), colour) : '',
            dot(at(spot), colour, theme, 3),
          ),
        ),
      ];
    });
    return {
      id: 'cost',
      title: `${name} against total tokens`,
      caption:
        'On the held-out half of the questions. Bars are 95% intervals, and are drawn for methods and chosen settings. ' +
        (hasGates
          ? `Gates read ${signal}, at thresholds from the other half, and are charged its tokens; the dashed line of each colour fires at random as often. `
          : '') +
        captionOf(analysis, heldOut),
      width: frame.width,
      height: frame.height,
      body: [
        frame.axes,
        ...drawn,
        ...methods.map((spot) =>
          marked(
            spot,
            bar(spot, theme.ink),
            diamond(at(spot), theme.ink, theme),
            label(at(spot), spot.name, { fill: theme.ink }),
          ),
        ),
      ],
      data: all.map(({ name: method, kind, tau, fired, isChosen = false, score, tokens }) => ({
        ...{ method, kind, signal: tau === undefined ? undefined : signal, tau, fired, chosen: isChosen },
        ...columnsOf(measure, score),
        ...{ tokens, n: score.n },
      })),
    };
  });
}
