import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Run, Steering } from '../../core/run.ts';
import { isCurrent } from '../../state/runs.ts';
import { type Feed, steeringInputs } from '../../state/sources.ts';
import { createTask } from '../../state/task.ts';
import { runJob } from '../../state/worker-client.ts';
import { Button } from '../controls/Button.tsx';
import { download } from '../controls/download.ts';
import { FailureNotice } from '../controls/Notice.tsx';
import { signed } from './feed-words.ts';
import type { Series } from './series.ts';

const exportTask = createTask();

const ROWS: [label: string, read: (steering: Steering) => string | undefined][] = [
  ['‖α·Δ‖', ({ norm }) => norm.toFixed(1)],
  ['Median ‖h‖', ({ hiddenNorm }) => hiddenNorm?.toFixed(1)],
  ['Cosine to the mean Δ', ({ meanCosine }) => meanCosine?.toFixed(3)],
];

function exportVector({ question, settings }: Run, feed: Feed): Promise<void> {
  return exportTask.start(async (watch) => {
    const file = await runJob('exportVector', { question, settings, ...steeringInputs(feed) }, watch);
    download(`${settings.source}-layer-${settings.layer}-alpha-${settings.alpha}.gguf`, file);
  });
}

/** The length and direction of each Δ on screen, and its export. */
export function DeltaFacts({ series }: { series: Series[] }): ReactNode {
  const { running, failure } = exportTask.useState();
  const notes = new Set(series.flatMap(({ run }) => run?.steering?.notes ?? []));
  const hasCosine = series.some(({ feed }) => feed?.origin === 'trigger');
  return (
    <section className="card insight" aria-label="The vector">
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
            <th scope="row">α·Δ for llama.cpp</th>
            {series.map(({ label, run, feed }) => (
              <td key={label}>
                <Button
                  small
                  aria-label={`Export the ${label} vector`}
                  title="Save as a GGUF control vector. It needs a run on this device."
                  disabled={running || !run?.steering?.norm || !isCurrent()}
                  onClick={() => void exportVector(run!, feed!)}
                >
                  <Download aria-hidden /> GGUF
                </Button>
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
