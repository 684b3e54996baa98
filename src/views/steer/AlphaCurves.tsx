import { max, sort } from 'd3-array';
import type { ReactNode } from 'react';
import { answerColour } from '../../belief/bands.ts';
import { curveOf, doubtAbout } from '../../belief/curve.ts';
import { runWith } from '../../state/runs.ts';
import { useDocument, useTask } from '../../state/document/store.ts';
import { crossings, type Effect, type Weighed } from '../../steering/effect.ts';
import { TaskFailure } from '../controls/notices.tsx';
import { formatPercent } from '../runs/format.ts';
import { signed } from './labels.ts';

/** As in the belief curves, the right answer has the first colour. */
export const colourOf = ({ right }: Weighed, index: number): string =>
  answerColour(index === right ? 0 : index < (right ?? 0) ? index + 1 : index);

type Points = { alpha: number; p: number[] }[];

function describeCrossings(points: Points, { labels }: Weighed): string {
  if (points.length < 2 || labels.length < 2) return '';
  const found = crossings(points).map(
    ({ alpha, from, to }) => `“${labels[to]}” passes “${labels[from]}” at α ≈ ${signed(alpha.toFixed(2))}.`,
  );
  return (
    found.join(' ') ||
    `One answer leads from α = ${signed(points[0]!.alpha)} to ${signed(points.at(-1)!.alpha)}.`
  );
}

interface PanelProps {
  title: string;
  points: Points;
  answers: Weighed;
  alpha: number;
  /** The axes' ends. */
  reach: number;
  top: number;
}

function Panel({ title, points, answers, alpha, reach, top }: PanelProps): ReactNode {
  const left = (at: number): string => `${50 + (50 * at) / reach}%`;
  const said = describeCrossings(points, answers);
  return (
    <figure className="alpha-panel" aria-label={title}>
      <figcaption className="hint">{title}</figcaption>
      <div className="alpha-plot hint number" aria-hidden>
        <svg viewBox={`${-reach} 0 ${2 * reach} ${top}`} preserveAspectRatio="none">
          <path className="alpha-grid" d={`M0 0V${top}M${-reach} 0H${reach}M${-reach} ${top / 2}H${reach}`} />
          {answers.labels.map((_, index) => {
            const places = points.map((point) => `${point.alpha} ${top - (point.p[index] ?? 0)}`);
            return (
              <g key={index} className="alpha-line" style={{ color: colourOf(answers, index) }}>
                {places.length > 0 && (
                  <path d={`M${places.join('L')}`} strokeWidth={index === answers.right ? 3 : 2} />
                )}
                <path d={places.map((place) => `M${place}h0`).join('')} strokeWidth={5.5} />
              </g>
            );
          })}
        </svg>
        {[0, top / 2, top].map((level) => (
          <span key={level} className="alpha-level" style={{ bottom: `${(100 * level) / top}%` }}>
            {formatPercent(level)}
          </span>
        ))}
        {[-reach, 0, reach].map((at) => (
          <span key={at} className="alpha-tick" style={{ left: left(at) }}>
            {at === 0 ? 'α = 0' : signed(at)}
          </span>
        ))}
        <div className="alpha-now" style={{ left: left(alpha) }} />
        {crossings(points).map((crossing) => (
          <div key={crossing.alpha} className="alpha-crossing" style={{ left: left(crossing.alpha) }} />
        ))}
      </div>
      <p className="hint number">
        {said.includes('≈') && <i className="key-settled" />} {said}
      </p>
    </figure>
  );
}

/** Each answer's probability against α at one layer, beside a random vector's. */
export function AlphaCurves({
  effects,
  answers,
  alpha,
}: {
  effects: Effect[];
  answers: Weighed;
  alpha: number;
}): ReactNode {
  const task = useTask('curve');
  const running = task.useState((state) => state.running);
  const hasOptions = useDocument(({ origin }) => origin!.question.choices.length > 0);
  const vanilla = useDocument(({ runs }) => runWith(runs, 'baseline'));
  const doubt = vanilla && doubtAbout(curveOf(vanilla.phases), vanilla);
  const [own, random] = (['p', 'random'] as const).map((part) =>
    sort(effects, (effect) => effect.alpha).flatMap((effect) =>
      effect[part] ? { alpha: effect.alpha, p: effect[part] } : [],
    ),
  );
  const reach = Math.max(1, Math.abs(alpha), ...effects.map((effect) => Math.abs(effect.alpha)));
  const top = hasOptions
    ? 1
    : Math.max(0.02, Math.ceil(10 * (max([...own!, ...random!], ({ p }) => max(p)) ?? 1)) / 10);
  const now = own!.find((point) => point.alpha === alpha)?.p;
  return (
    <div className="stack" role="group" aria-label="Probability against α" aria-busy={running}>
      <h3 className={running ? 'streaming' : undefined}>To the answer, if it must be given at once</h3>
      <div className="alpha-panels">
        <Panel title="Under Δ" points={own!} {...{ answers, alpha, reach, top }} />
        <Panel
          title="Under a random vector of its norm"
          points={random!}
          {...{ answers, alpha, reach, top }}
        />
      </div>
      <ul className="belief-key number" aria-label={`At α = ${signed(alpha)}`}>
        {answers.labels.map((label, index) => (
          <li key={index} title={label}>
            <i className="alpha-line" style={{ color: colourOf(answers, index) }} />
            <span>{label}</span>
            {index === answers.right && (
              <span role="img" aria-label="the right answer">
                ✓
              </span>
            )}
            <b>{now ? formatPercent(now[index] ?? 0) : '–'}</b>
          </li>
        ))}
      </ul>
      {doubt && <p className="hint">{doubt}</p>}
      <TaskFailure task={task} />
    </div>
  );
}
