import { mean } from 'd3-array';
import type { ReactNode } from 'react';
import { describeLayers } from '../../core/layers.ts';
import { type Run, signalValues, type Steering } from '../../core/run.ts';
import { shown } from '../../state/document/store.ts';
import { isCurrent } from '../../state/runs.ts';
import { type DeltaSpec, steeringInputs } from '../../state/sources.ts';
import { createTask } from '../../state/task.ts';
import { runJob } from '../../state/worker-client.ts';
import type { VectorFormat } from '../../steering/control-vector-file.ts';
import { PAPER_PRESET, windowMeans } from '../../utd/threshold.ts';
import { LinesChart } from '../charts/LinesChart.tsx';
import { pointsOf } from '../charts/thin.ts';
import { download } from '../controls/files.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { useGateSignal, useSignal } from '../runs/heat.tsx';
import { signed } from './labels.ts';
import { SaveButtons } from './SaveButtons.tsx';

/** One answer, as the curves and the table of Δ show it. */
export interface Series {
  label: string;
  colour: string;
  run?: Run;
  finished: boolean;
  /** Absent for the vanilla answer. */
  delta?: DeltaSpec;
}

interface Props {
  series: Series[];
  window: number;
}

/** How unsure the model was along each answer. */
export function Curves({ series, window: gates }: Props): ReactNode {
  const window = useGateSignal().readAt ? PAPER_PRESET.window : gates;
  const { name: signal, label, unit } = useSignal();
  const lines = series.flatMap(({ label: name, colour, run, finished }) => {
    const values = signalValues(run?.phases.at(-1)?.tokens ?? [], signal);
    if (values.length === 0) return [];
    return [
      { colour, points: pointsOf(values), faint: true },
      {
        colour,
        points: pointsOf(windowMeans(values, window, finished)),
        label: name,
        note: `mean ${mean(values)!.toFixed(2)}`,
      },
    ];
  });
  return (
    <section className="card stack insight" aria-label={`${label} curves`}>
      <div>
        <h2>{label} along each answer</h2>
        <p className="hint">
          In {unit}. Thin lines are single tokens, thick ones the mean of the last {window}.
        </p>
      </div>
      <LinesChart lines={lines} xLabel="token" description={`${label} by token`} />
    </section>
  );
}

const exportTask = createTask();

const ROWS: [label: string, read: (steering: Steering) => string | undefined][] = [
  ['‖α·Δ‖', ({ norm }) => norm.toFixed(1)],
  ['Median ‖h‖', ({ hiddenNorm }) => hiddenNorm?.toFixed(1)],
  ['Cosine to the mean Δ', ({ meanCosine }) => meanCosine?.toFixed(3)],
];

function exportVector({ question, settings }: Run, delta: DeltaSpec, format: VectorFormat): Promise<void> {
  return exportTask.start(async (watch) => {
    const file = await runJob(
      'exportVector',
      { question, settings, format, ...steeringInputs(delta) },
      watch,
    );
    const layers = describeLayers(settings).replace(/,? |–/g, '-');
    download(`${settings.source}-${layers}-alpha-${settings.alpha}.${format}`, file);
  });
}

/** The length and direction of each Δ on screen, and its export. */
export function DeltaFacts({ series }: { series: Series[] }): ReactNode {
  const { running, failure } = exportTask.useState();
  const notes = new Set(series.flatMap(({ run }) => run?.steering?.notes ?? []));
  const hasCosine = series.some(({ delta }) => delta?.origin === 'trigger');
  return (
    <section className="card stack insight" aria-label="The vector">
      <div>
        <h2>The vector</h2>
        <p className="hint">
          {hasCosine
            ? 'At a cosine near 1, Δ hardly depends on the question.'
            : 'The mean Δ is a trigger’s, so other sources have no cosine.'}
        </p>
      </div>
      <table className="facts number">
        <thead>
          <tr>
            <td />
            {series.map(({ label, colour }) => (
              <th key={label} scope="col" style={{ color: colour }}>
                {label}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {ROWS.map(([name, read]) => (
            <tr key={name}>
              <th scope="row">{name}</th>
              {series.map(({ label, run }) => (
                <td key={label}>{signed((run?.steering && read(run.steering)) ?? '–')}</td>
              ))}
            </tr>
          ))}
          <tr>
            <th scope="row">Save α·Δ</th>
            {series.map(({ label, run, delta }) => (
              <td key={label}>
                <SaveButtons
                  action={`Export the ${label} vector`}
                  title="Save as a control vector; llama.cpp reads GGUF. It needs a run on this device."
                  disabled={running || !run?.steering?.norm || !isCurrent(shown())}
                  onSave={(format) => void exportVector(run!, delta!, format)}
                />
              </td>
            ))}
          </tr>
        </tbody>
      </table>
      {[...notes].map((note) => (
        <p key={note} className="hint caution">
          {note}
        </p>
      ))}
      <FailureNotice failure={failure} />
    </section>
  );
}
