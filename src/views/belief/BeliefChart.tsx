import { omit } from 'es-toolkit/object';
import { Download } from 'lucide-react';
import {
  type KeyboardEvent,
  type PointerEvent,
  type ReactNode,
  use,
  useEffect,
  useId,
  useState,
} from 'react';
import { type Band, bandsOf, ON_ANSWER } from '../../belief/bands.ts';
import {
  type Curve,
  curveOf,
  doubtAbout,
  gainerOf,
  largestMove,
  type Point,
  settlingPoint,
  sharesOf,
} from '../../belief/curve.ts';
import {
  answersIn,
  describeSettling,
  FORCED_MEASUREMENT,
  sentenceOf,
  type Stage,
} from '../../belief/words.ts';
import type { Run } from '../../core/run.ts';
import { Button } from '../controls/elements.tsx';
import { download } from '../controls/files.tsx';
import { formatPercent } from '../runs/format.ts';
import { type Sentence, useSentences } from '../runs/lit.ts';
import { KnownAnswers } from '../runs/Replies.tsx';
import './belief.css';

const percent = (share: number): string => `${100 * share}%`;

/** Where a stretch of tokens lies in a plot of `span` tokens. */
const across = (from: number, to: number, span: number): { left: string; width: string } => ({
  left: percent(from / span),
  width: percent((to - from) / span),
});

function sentenceBetween(stages: readonly Stage[], [before, after]: [Point, Point]): Sentence {
  return { from: before.at, to: after.at, first: stages[after.phase]!.phase.tokens[before.at]! };
}

/** Lights the pointed sentence in its text, and marks the one that moved the belief most. */
function useLighting(pointed?: Sentence, moved?: Sentence): void {
  const id = useId();
  const { first, from = 0, to = 0 } = pointed ?? {};
  useEffect(() => {
    if (!first) return;
    useSentences.setState({ pointed: { first, from, to } });
    return () => useSentences.setState({ pointed: undefined });
  }, [first, from, to]);
  const { first: movedFirst, from: movedFrom = 0, to: movedTo = 0 } = moved ?? {};
  useEffect(() => {
    if (!movedFirst) return;
    const sentence = { first: movedFirst, from: movedFrom, to: movedTo };
    useSentences.setState((now) => ({ moved: { ...now.moved, [id]: sentence } }));
    return () => useSentences.setState((now) => ({ moved: omit(now.moved, [id]) }));
  }, [id, movedFirst, movedFrom, movedTo]);
}

function Bands({ bands, curve, span }: { bands: Band[]; curve: Curve; span: number }): ReactNode {
  return (
    <>
      <svg viewBox={`0 0 ${span} 1`} preserveAspectRatio="none" aria-hidden>
        {bands.map(({ key, colour, outline }) => (
          <polygon key={key} fill={colour} points={outline.map(([x, y]) => `${x},${1 - y}`).join(' ')} />
        ))}
        <path className="belief-checkpoints" d={curve.points.map(({ x }) => `M${x} 1v-0.06`).join('')} />
      </svg>
      {bands.map(
        ({ key, label, isRight, room }) =>
          room && (
            <span
              key={key}
              className="belief-label"
              style={{ ...across(room.from, room.to, span), bottom: percent(room.y), color: ON_ANSWER }}
              aria-hidden
            >
              <span>
                {label} {isRight && '✓'}
              </span>
            </span>
          ),
      )}
    </>
  );
}

interface Props {
  run: Pick<Run, 'model' | 'question' | 'settings'>;
  stages: Stage[];
  /** What the curve is of: "the draft". */
  subject: string;
  /** While more may come, nothing is said to be settled. */
  unfinished?: boolean;
  /** The tokens that the axis spans, where it is another chart's. */
  span?: number;
  /** From this token on it is greyed, as what would have followed a halt. */
  ghostFrom?: number;
  /** The tokens before this one are a branch's parent's. */
  forkAt?: number;
  /** Leaves the explanation to a tooltip. */
  brief?: boolean;
  /** Further buttons of the caption. */
  children?: ReactNode;
}

/** Stacked bands of what the model would answer at each checkpoint. Nothing for phases without belief. */
export function BeliefChart({
  run,
  stages,
  subject,
  unfinished,
  ghostFrom,
  forkAt,
  brief,
  children,
  ...given
}: Props): ReactNode {
  const known = use(KnownAnswers);
  const [index, setIndex] = useState<number>();
  const curve = curveOf(stages.map(({ phase }) => phase));
  const { points, bounds } = curve;
  const answers = known ?? answersIn(run.question, points);
  const bands = bandsOf(curve, answers);
  const span = given.span ?? Math.max(1, curve.tokens);
  const [settled, move] = unfinished ? [] : [settlingPoint(curve), largestMove(curve)];
  const [before, point] = index === undefined ? [] : [points[index - 1], points[index]];
  const sentence = before && point?.phase === before.phase ? ([before, point] as [Point, Point]) : undefined;
  useLighting(sentence && sentenceBetween(stages, sentence), move && sentenceBetween(stages, move));
  if (points.length === 0) return null;

  const shares = sharesOf(point ?? points.at(-1)!);
  const hover = ({ currentTarget, clientX }: PointerEvent): void => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const x = (span * (clientX - left)) / width;
    // A phase's start has no width, so it gets the few pixels after it.
    const start = points.findIndex((each) => each.at === 0 && x >= each.x && x - each.x < (6 * span) / width);
    const found = start >= 0 ? start : points.findIndex((each) => each.x >= x);
    setIndex(found < 0 ? undefined : found);
  };
  const press = (event: KeyboardEvent): void => {
    const now = index ?? points.length - 1;
    const next = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: Infinity }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    setIndex(Math.max(0, Math.min(points.length - 1, next)));
  };
  const save = async (): Promise<void> => {
    const { beliefFigure } = await import('../../report/figures/belief.ts');
    download('belief.svg', beliefFigure(run, stages, {}, answers).svg);
  };

  const forced = point && stages[point.phase]!.phase.forced?.trim();
  const place = sentence
    ? `After token ${point!.x}: “${sentenceOf(stages, sentence)}”`
    : point &&
      `At the start of ${stages[point.phase]!.title}${forced ? `, after the forced “${forced}”` : ''}.`;
  const reading = bands.map(({ key, label }) => `${label} ${formatPercent(shares.get(key) ?? 0)}`).join(', ');
  const [headline, rest] = describeSettling(curve, run.question);
  const gainer = move && answers.find(({ key }) => key === gainerOf(move));
  const doubt = !unfinished && doubtAbout(curve, run);
  return (
    <figure className="belief" aria-label={`Belief through ${subject}`}>
      <figcaption className="belief-head">
        <strong>Belief</strong>
        <span className="hint" title={FORCED_MEASUREMENT}>
          {brief
            ? 'forced; not the grade'
            : 'what it would answer if stopped here: forced, and not the grade'}
        </span>
        <Button
          variant="quiet"
          small
          className="push"
          aria-label={`Save the belief through ${subject} as SVG`}
          title="Save as SVG"
          disabled={unfinished}
          onClick={() => void save()}
        >
          <Download aria-hidden />
        </Button>
        {children}
      </figcaption>
      <div
        className={`belief-frame hint number ${stages.length > 1 || forkAt !== undefined ? 'staged' : ''}`}
      >
        {[0, 1].map((share) => (
          <span key={share} className="belief-level" style={{ bottom: percent(share) }} aria-hidden>
            {share ? '100%' : 0}
          </span>
        ))}
        <div
          className="belief-plot"
          role="slider"
          tabIndex={0}
          aria-label={`Checkpoint of ${subject}`}
          aria-valuemin={0}
          aria-valuemax={curve.tokens}
          aria-valuenow={(point ?? points.at(-1)!).x}
          aria-valuetext={`${place ?? 'At the end.'} ${reading}`}
          onPointerMove={hover}
          onPointerDown={hover}
          onPointerLeave={({ pointerType }) => pointerType === 'mouse' && setIndex(undefined)}
          onKeyDown={press}
          onBlur={() => setIndex(undefined)}
        >
          <Bands {...{ bands, curve, span }} />
          {ghostFrom !== undefined && <div className="belief-ghost" style={across(ghostFrom, span, span)} />}
          {stages.length > 1 &&
            stages.map(({ title }, at) => (
              <div key={at} className="belief-stage" style={across(bounds[at]!, bounds[at + 1]!, span)}>
                <span>{title}</span>
              </div>
            ))}
          {forkAt !== undefined && (
            <div className="belief-stage" style={across(forkAt, span, span)}>
              <span>branch</span>
            </div>
          )}
          {move && <div className="belief-moved" style={across(move[0].x, move[1].x, span)} />}
          {settled && <div className="belief-settled" style={{ left: percent(settled.x / span) }} />}
          {point && (
            <div className="belief-pointed" style={across((sentence?.[0] ?? point).x, point.x, span)} />
          )}
        </div>
      </div>
      <ul className="belief-key number" aria-label={point ? `At token ${point.x}` : 'At the end'}>
        {bands.map(({ key, label, colour, isRight }) => (
          <li key={key} title={label}>
            <i style={{ background: colour }} />
            <span>{label}</span>
            {isRight && (
              <span role="img" aria-label="the right answer">
                ✓
              </span>
            )}
            <b>{shares.has(key) ? formatPercent(shares.get(key)!) : '–'}</b>
          </li>
        ))}
        {!points[0]!.p && (
          <li title="The band’s height is the confidence of the answer that it would give.">
            <i className="key-unsure" />
            <span>unsure</span>
          </li>
        )}
      </ul>
      {!unfinished && (
        <p className="belief-verdict number">
          <i className="key-settled" /> <strong>{headline}</strong>
          {rest}
        </p>
      )}
      <p className="belief-sentence hint">
        {place ??
          (move && (
            <>
              <i className="key-moved" /> Moved most{gainer && `, toward “${gainer.label}”,`} by “
              {sentenceOf(stages, move)}”
            </>
          ))}
        {point?.trial !== undefined && point.trial !== point.answer && ` It would say “${point.trial}”`}
      </p>
      {doubt && <p className="hint belief-doubt">{doubt}</p>}
    </figure>
  );
}
