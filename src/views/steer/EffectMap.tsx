import { maxIndex } from 'd3-array';
import { Grid3x3 } from 'lucide-react';
import type { ReactNode } from 'react';
import { choiceLetter } from '../../core/question.ts';
import { sortedValues } from '../../core/values.ts';
import { shownDocument, useDocument, useTask } from '../../state/document/store.ts';
import { effectAt, measureMap } from '../../state/effects.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { turnDials } from '../../state/steer.ts';
import type { Effect, Weighed } from '../../steering/effect.ts';
import { mapGrid } from '../../steering/grid.ts';
import { Button } from '../controls/elements.tsx';
import { TaskFailure, TaskProgress } from '../controls/notices.tsx';
import { formatPercent } from '../runs/format.ts';
import { colourOf } from './AlphaCurves.tsx';
import { signed } from './labels.ts';

/** The answers' probabilities by layer and α. A cell moves the sliders there, which brings its written answer. */
export function EffectMap({
  effects,
  answers,
  canMeasure,
}: {
  effects: Effect[];
  answers: Weighed;
  canMeasure: boolean;
}): ReactNode {
  const settings = useSettings();
  const { model, question } = useDocument(({ origin }) => origin!);
  const grid = mapGrid(model, useDelta().vector);
  const task = useTask('map');
  const running = task.useState((state) => state.running);
  const alphas = sortedValues([0, ...grid.alphas]);
  // At α = 0 every layer is the same.
  const readingAt = (layer: number, alpha: number): number[] | undefined =>
    (alpha === 0
      ? effects.find((effect) => effect.alpha === 0 && effect.p)
      : effectAt(effects, { layer, alpha })
    )?.p;
  const isFull = grid.layers.every((layer) => alphas.every((alpha) => readingAt(layer, alpha)));
  const open = (layer: number, alpha: number): void => {
    turnDials({ layer, alpha });
    document.querySelector('.answers > .highlight')?.scrollIntoView({ block: 'nearest' });
  };
  const cell = (layer: number, alpha: number, p: number[]): ReactNode => {
    const leader = maxIndex(p);
    const label = answers.labels[leader]!;
    return (
      <button
        type="button"
        title={answers.labels.map((each, index) => `${each}: ${formatPercent(p[index] ?? 0)}`).join('\n')}
        aria-label={`Layer ${layer}, α ${signed(alpha)}: ${label}, ${formatPercent(p[leader]!)}`}
        aria-pressed={layer === settings.layer && alpha === settings.alpha}
        style={{
          background: `color-mix(in srgb, ${colourOf(answers, leader)} calc(var(--depth) * ${p[leader]}), var(--paper))`,
        }}
        onClick={() => open(layer, alpha)}
      >
        {p.length > 1 && <span>{question.choices.length > 0 ? choiceLetter(leader) : label}</span>}
        <b>{formatPercent(p[leader]!)}</b>
      </button>
    );
  };
  return (
    <div className="stack" role="group" aria-label="Layer × α map">
      <div className="row">
        <h3>The same, by layer and α</h3>
        {canMeasure && !running && !isFull && (
          <Button small className="push" onClick={() => void measureMap(shownDocument())}>
            <Grid3x3 aria-hidden /> Score the map
          </Button>
        )}
      </div>
      <table className="effect-map number">
        <thead>
          <tr>
            <th scope="col">Layer</th>
            {alphas.map((alpha, at) => (
              <th key={alpha} scope="col">
                {at === 0 && 'α = '}
                {signed(alpha)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {grid.layers.map((layer) => (
            <tr key={layer}>
              <th scope="row">{layer}</th>
              {alphas.map((alpha) => {
                const p = readingAt(layer, alpha);
                return <td key={alpha}>{p ? cell(layer, alpha, p) : <div />}</td>;
              })}
            </tr>
          ))}
        </tbody>
      </table>
      <p className="hint">
        {answers.labels.length > 1
          ? 'Each cell has the likeliest of these answers.'
          : `Each cell has the probability of “${answers.labels[0]}”.`}{' '}
        Click one for its written answer.
      </p>
      <TaskProgress task={task} label="Scoring the map" />
      <TaskFailure task={task} />
    </div>
  );
}
