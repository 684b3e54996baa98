import { Download, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { formatBytes } from '../../core/progress.ts';
import type { Header } from '../../experiments/eval/format.ts';
import { modelName } from '../../experiments/report/caption.ts';
import { importLogs, removeLog, saveTask, showLogs, useLogs } from '../../state/evaluate/logs.ts';
import { useEvaluation } from '../../state/evaluate/run.ts';
import { runJob } from '../../state/worker-client.ts';
import type { ListedLog } from '../../worker/jobs/logs.ts';
import { Button } from '../controls/Button.tsx';
import { DropZone } from '../controls/DropZone.tsx';
import { download } from './download.ts';

export function describePlan({ plan, arms }: Header): string {
  if (plan.type !== 'methods') return plan.type === 'thresholds' ? 'w × τ sweep' : 'layer × α sweep';
  return arms.length > 3 ? `${arms.length} methods` : arms.map(({ name }) => name).join(', ');
}

function save(path: string): Promise<void> {
  return saveTask.start(async (watch) =>
    download(path.split('/').at(-1)!, await runJob('exportLog', path, watch)),
  );
}

function LogRow({ log: { path, size, header } }: { log: ListedLog }): ReactNode {
  const shown = useLogs((logs) => logs.shown);
  const running = useEvaluation((state) => state.path === path);
  const [deleting, setDeleting] = useState(false);
  const isShown = shown.includes(path);
  const name = header ? `${header.dataset.name} · ${describePlan(header)}` : 'A damaged log';
  return (
    <li className={isShown ? 'shown' : undefined}>
      <input
        type="checkbox"
        aria-label={`Show ${name} beside the others`}
        title="Show side by side"
        checked={isShown}
        onChange={() => void showLogs(isShown ? shown.filter((other) => other !== path) : [...shown, path])}
      />
      <button type="button" className="log-name" onClick={() => void showLogs([path])}>
        <strong>{name}</strong>
        <span className="hint">
          {header &&
            `${modelName(header)} · ${header.model.weights} · n\u00a0=\u00a0${header.dataset.questions} · `}
          {running ? 'running' : formatBytes(size)}
        </span>
      </button>
      <Button
        variant="quiet"
        small
        aria-label={`Save ${name}`}
        title="Save as a file"
        onClick={() => void save(path)}
      >
        <Download aria-hidden />
      </Button>
      <Button
        variant="quiet"
        small
        aria-label={`Delete ${name}`}
        title="Delete"
        disabled={running}
        aria-expanded={deleting}
        onClick={() => setDeleting(!deleting)}
      >
        <Trash2 aria-hidden />
      </Button>
      {deleting && (
        <div className="row log-confirm">
          <Button small onClick={() => void removeLog(path)}>
            Delete for good
          </Button>
          <Button small variant="quiet" onClick={() => setDeleting(false)}>
            Keep
          </Button>
        </div>
      )}
    </li>
  );
}

export function LogList(): ReactNode {
  const listed = useLogs((logs) => logs.listed);
  return (
    <div className="rail-more">
      {listed.length > 0 && (
        <ul className="logs" aria-label="Logs">
          {listed.map((log) => (
            <LogRow key={log.path} log={log} />
          ))}
        </ul>
      )}
      <DropZone multiple onFiles={(files) => void importLogs(files)}>
        Open logs
      </DropZone>
      <p className="hint">
        {listed.length > 1 ? 'Tick several to set them side by side. ' : 'Every run is logged as it ends. '}
        The companion reads and writes the same files.
      </p>
    </div>
  );
}
