import { Grid3x3 } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Run, verdictOf } from '../../core/run.ts';
import { sortedValues } from '../../core/values.ts';
import { useDocument, useRunner, useTask } from '../../state/document/store.ts';
import { useQuestion } from '../../state/question.ts';
import { runWith } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta, useIsReady } from '../../state/sources.ts';
import { fillGrid, steeredRuns, turnDials } from '../../state/steer.ts';
import { defaultGrid } from '../../steering/grid.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice, TaskProgress } from '../controls/notices.tsx';
import { countTokens } from '../runs/format.ts';
import { markOf } from '../runs/grades.tsx';
import { answerText } from '../runs/thinking.tsx';

/** More than a cell can show, so that a screen reader gets about as much. */
const PREVIEW_CHARACTERS = 160;

function Cell({ run, chosen, vanilla }: { run: Run; chosen: boolean; vanilla?: string }): ReactNode {
  const { settings, grade, phases } = run;
  const phase = phases[0]!;
  const { tokens, thinking, end } = phase;
  const text = thinking?.closed === false ? 'Its thinking was never closed.' : answerText(phase);
  const { Icon, label, tone } = markOf(grade);
  const loops = grade?.looping || end === 'loop';
  const remark = loops ? 'looping' : phase.text === vanilla ? 'as vanilla' : end === 'length' && 'cut off';
  return (
    <button
      type="button"
      className={`grid-cell ${tone ?? ''}`}
      title={text}
      aria-pressed={chosen}
      onClick={() =>
        turnDials({
          layer: settings.layer,
          layers: undefined,
          alpha: settings.alpha,
          method: settings.method,
        })
      }
    >
      <span className="grid-text">{text.slice(0, PREVIEW_CHARACTERS)}</span>
      <span className="grid-foot number">
        {verdictOf(grade) && <Icon role="img" aria-label={label} />}
        <span>
          {verdictOf(grade) && !tone && <span aria-hidden>{label} · </span>}
          {countTokens(tokens.length)}
          {remark && `, ${remark}`}
        </span>
      </span>
    </button>
  );
}

/** The steered answer at several layers and strengths. A cell puts its answer on the card above. */
export function AnswerGrid(): ReactNode {
  const settings = useSettings();
  const delta = useDelta();
  const isReady = useIsReady(delta);
  const runs = useDocument((document) => document.runs);
  const loaded = useRunner();
  const origin = useDocument((document) => document.origin);
  const isBlank = useQuestion().question.trim() === '';
  const gridTask = useTask('grid');
  const { running, failure } = gridTask.useState();
  const known = steeredRuns(
    runs,
    { ...settings, method: 'steer', layers: undefined },
    delta,
    'layer',
    'alpha',
  );
  if (!loaded && (!origin || known.length < 2)) return null;

  const used = (dial: 'layer' | 'alpha'): number[] => sortedValues(known.map((run) => run.settings[dial]));
  // With no model to ask, the grid keeps to what was recorded.
  const { layers, alphas } = loaded
    ? defaultGrid(loaded, delta.vector)
    : {
        layers: used('layer'),
        alphas: used('alpha')
          .filter((alpha) => alpha > 0)
          .slice(0, 5),
      };
  const runAt = (layer: number, alpha: number): Run | undefined =>
    known.find((run) => run.settings.layer === layer && run.settings.alpha === alpha);
  const cells = layers.length * alphas.length;
  const filled = layers.flatMap((layer) => alphas.filter((alpha) => runAt(layer, alpha))).length;
  const vanilla = runWith(runs, 'baseline')?.phases[0]?.text;
  return (
    <section className="card stack insight" aria-label="Layer × α grid">
      <div className="row">
        <div>
          <h2>Layer × α</h2>
          <p className="hint">
            This question at {cells} settings{settings.layers && ', each at one layer alone'}.
            {filled > 1 && ' Click an answer to see it above.'}
          </p>
        </div>
        {loaded && !running && (filled < cells || origin?.recorded) && (
          <Button className="push" disabled={!isReady || isBlank} onClick={() => void fillGrid(loaded)}>
            <Grid3x3 aria-hidden /> Fill the grid
          </Button>
        )}
      </div>
      <TaskProgress task={gridTask} label="Filling the grid" />
      <FailureNotice failure={failure} />
      {(running || filled > 1) && (
        <div className="grid-frame">
          <table className="answer-grid">
            <thead>
              <tr>
                <th scope="col">Layer</th>
                {alphas.map((alpha) => (
                  <th key={alpha} scope="col">
                    α = {alpha}
                  </th>
                ))}
              </tr>
            </thead>
            <tbody>
              {layers.map((layer) => (
                <tr key={layer}>
                  <th scope="row">{layer}</th>
                  {alphas.map((alpha) => {
                    const run = runAt(layer, alpha);
                    const chosen = !settings.layers && layer === settings.layer && alpha === settings.alpha;
                    return (
                      <td key={alpha}>
                        {run ? <Cell {...{ run, chosen, vanilla }} /> : <div className="grid-gap" />}
                      </td>
                    );
                  })}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </section>
  );
}
