import type { ReactNode } from 'react';
import type { Run } from '../../core/run.ts';
import { describeLayers } from '../../core/layers.ts';
import { nearest, sortedValues } from '../../core/values.ts';
import { methodOf } from '../../methods/table.ts';
import { repeats } from '../../share/compare.ts';
import type { Scene } from '../../share/snapshot.ts';
import { gridOf } from '../../state/cases/talk.ts';
import { choose, useDocument, useTask } from '../../state/document/store.ts';
import { runWith } from '../../state/runs.ts';
import { useSettings } from '../../state/settings.ts';
import { useDelta } from '../../state/sources.ts';
import { Slider } from '../controls/fields.tsx';
import { markOf } from '../runs/grades.tsx';
import { HeatLegend } from '../runs/heat.tsx';
import { Replies } from '../runs/Replies.tsx';
import { AnswerCard } from '../steer/AnswerCard.tsx';
import { signed } from '../steer/labels.ts';

const stopsOf = (runs: Run[], dial: 'layer' | 'alpha'): number[] =>
  sortedValues(runs.map(({ settings }) => settings[dial]));

function Cell({ run: { settings, grade }, current }: { run: Run; current: boolean }): ReactNode {
  const { layer, alpha } = settings;
  const { Icon, label, tone } = markOf(grade);
  return (
    <button
      type="button"
      className={tone}
      title={label}
      aria-label={`Layer ${layer}, α ${alpha}: ${label}`}
      aria-pressed={current}
      onClick={() => choose({ layer, alpha })}
    >
      <Icon aria-hidden />
    </button>
  );
}

/** The recorded layer × α grid, and two sliders that keep to it. */
function Grid({ grid, depth }: { grid: Run[]; depth: number }): ReactNode {
  const { layer, alpha } = useSettings();
  const [layers, alphas] = [stopsOf(grid, 'layer'), stopsOf(grid, 'alpha')];
  const rowOf = (at: number): Run[] => grid.filter(({ settings }) => settings.layer === at);
  const move = (toLayer: number, toAlpha: number): void => {
    const at = nearest(layers, toLayer);
    choose({ layer: at, alpha: nearest(stopsOf(rowOf(at), 'alpha'), toAlpha) });
  };
  return (
    <section className="card row case-dials second" aria-label="Steering">
      <Slider
        label="Layer"
        hint="The block whose output gets Δ."
        paper="16 of 32"
        value={layer}
        min={0}
        max={depth - 1}
        stops={layers}
        onChange={(to) => move(to, alpha)}
      />
      <Slider
        label="Strength α"
        hint="How much of Δ is added."
        paper="1"
        value={alpha}
        min={Math.min(0, alphas[0]!)}
        max={Math.max(1, alphas.at(-1)!)}
        step={0.01}
        stops={stopsOf(rowOf(layer), 'alpha')}
        onChange={(to) => move(layer, to)}
      />
      <table className="case-grid number" aria-label="Recorded grades by layer and α">
        <thead>
          <tr>
            <th scope="col">α</th>
            {alphas.map((at) => (
              <th key={at} scope="col">
                {at}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {layers.map((row) => (
            <tr key={row}>
              <th scope="row">{describeLayers(rowOf(row)[0]!.settings)}</th>
              {alphas.map((column) => {
                const run = rowOf(row).find(({ settings }) => settings.alpha === column);
                return (
                  <td key={column}>
                    {run && <Cell run={run} current={row === layer && column === alpha} />}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

/** The unsteered answer beside the steered one, and "Wait," if it was recorded. After a rerun, cells that were not rerun say so. */
export function SteeringStage({ scene }: { scene: Scene }): ReactNode {
  const { settings, origin, runs, partial } = useDocument((document) => document);
  const { file } = useDelta();
  const running = useTask('rerun').useState((task) => task.running);
  const { alpha } = settings;
  const grid = gridOf(scene);
  const answerIn = (slot: 'baseline' | 'waits' | 'case'): { run?: Run; finished: boolean; aside: string } => {
    const fits = (run?: Run): unknown =>
      run &&
      (slot === 'case'
        ? repeats(run, { settings: { ...settings, method: scene.settings.method }, file })
        : methodOf(run.settings)[slot]);
    const done = runs.find(fits);
    if (done) return { run: done, finished: true, aside: '' };
    if (running) return { run: [partial[slot]].find(fits), finished: false, aside: '' };
    const run = scene.runs.find(fits);
    return {
      run,
      finished: true,
      aside: run && !origin?.recorded ? ' From the recording; not rerun yet.' : '',
    };
  };
  const [plain, waited, steered] = [answerIn('baseline'), answerIn('waits'), answerIn('case')];
  const empty = <p>This answer was not recorded. Run it to see it.</p>;
  const replies = [
    { title: 'the vanilla answer', run: plain.run, index: 0 },
    { title: 'the “Wait,” answer', run: waited.run, index: 1 },
    { title: 'the steered answer', run: steered.run, index: (steered.run?.phases.length ?? 1) - 1 },
  ];
  return (
    <Replies replies={replies}>
      {grid.length > 1 && <Grid grid={grid} depth={scene.model!.layers} />}
      <div className="stage-cards">
        <AnswerCard
          title="Vanilla"
          recipe={`The model answers once.${plain.aside}`}
          {...plain}
          {...{ running, empty }}
        />
        {runWith(scene.runs, 'waits') && (
          <div className="second">
            <AnswerCard
              title="“Wait,”"
              recipe={`A second turn is forced to begin with doubt.${waited.aside}`}
              baseline={plain.run?.phases[0]}
              {...waited}
              {...{ running, empty }}
            />
          </div>
        )}
        <div className="second">
          <AnswerCard
            highlight="var(--accent)"
            title="Steered"
            recipe={`With ${signed(alpha)} × Δ added at ${describeLayers(settings)}.${steered.aside}`}
            awaiting="Taking Δ"
            baseline={plain.run?.phases[0]}
            {...steered}
            {...{ running, empty }}
          />
        </div>
      </div>
      <HeatLegend />
    </Replies>
  );
}
