import { type ReactNode, useEffect, useRef } from 'react';
import {
  type BenchReport,
  noteLines,
  reportText,
  setUpLines,
  targetText,
  valueText,
} from '../../benchmark/report.ts';
import { benchTask, runBench, useBench } from '../../state/bench.ts';
import { loadTask, useModel } from '../../state/model.ts';
import { Badge, Button, CopyButton } from '../controls/elements.tsx';
import { FailureNotice, TaskProgress } from '../controls/notices.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';
import './bench.css';

function Result({ report }: { report: BenchReport }): ReactNode {
  const [model, machine] = setUpLines(report);
  return (
    <>
      <p>
        <strong>{model}</strong>
        <span className="hint bench-machine">{machine}</span>
      </p>
      <table className="bench-table">
        <thead className="hint">
          <tr>
            <th scope="col">Work</th>
            <th scope="col">Result</th>
            <th scope="col">Target</th>
          </tr>
        </thead>
        <tbody>
          {report.figures.map((figure) => (
            <tr key={figure.name}>
              <th scope="row">{figure.label}</th>
              <td className="number">{valueText(figure)}</td>
              <td className="number">
                {figure.target && (
                  <Badge tone={figure.target.met ? 'good' : 'bad'}>{targetText(figure)}</Badge>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <p className="hint">{noteLines(report).join(' ')}</p>
    </>
  );
}

export default function BenchPanel(): ReactNode {
  const { info, loss } = useModel();
  const { report } = useBench();
  const { running, failure } = benchTask.useState();
  const loadFailure = loadTask.useState((task) => task.failure);
  const result = useRef<HTMLDivElement>(null);
  // Out of sight, it would slow other work and be slowed by it.
  useEffect(() => benchTask.cancel, []);
  return (
    <>
      {report ? (
        <div ref={result} className="stack">
          <Result report={report} />
        </div>
      ) : (
        <p>It measures decoding, reading a prompt, a batch, a long context and a layer × α grid.</p>
      )}
      <TaskProgress task={loadTask} label="Loading the model" />
      <TaskProgress task={benchTask} label="Measuring" />
      <FailureNotice failure={info ? failure : (loadFailure ?? loss)} />
      <div className="row bench-actions">
        {!info && <LoadButton label="Load the model" />}
        {info && !running && (
          <Button variant={report ? 'plain' : 'primary'} onClick={() => void runBench()}>
            {report ? 'Measure again' : 'Start'}
          </Button>
        )}
        {report && <CopyButton text={reportText(report)} shownIn={result} label="Copy as text" />}
      </div>
    </>
  );
}
