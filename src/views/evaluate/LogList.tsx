import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import type { Header } from '../../eval/format.ts';
import { gradingName, modelName } from '../../report/caption.ts';
import { importLogs, removeLog, saveTask, showLogs, useLogs } from '../../state/evaluate/logs.ts';
import { useEvaluation } from '../../state/evaluate/run.ts';
import { runJob } from '../../state/worker-client.ts';
import type { ListedLog } from '../../worker/jobs/logs.ts';
import { StoredRow } from '../controls/StoredRow.tsx';
import { download, DropZone } from '../controls/files.tsx';

export function describePlan({ plan, arms }: Header): string {
  if (plan.type !== 'methods') return plan.type === 'thresholds' ? 'w × τ sweep' : 'layer × α sweep';
  return arms.length > 3 ? `${arms.length} methods` : arms.map(({ name }) => name).join(', ');
}

function save(path: string): Promise<void> {
  return saveTask.start(async (watch) =>
    download(path.split('/').at(-1)!, await runJob('exportLog', path, watch)),
  );
}

/** A regraded log differs from its original in nothing else that the list shows. */
function describeGrading(header: Header): string {
  const name = gradingName(header);
  return header.regraded ? `regraded, ${name} · ` : name === 'by text' ? '' : `${name} · `;
}

function LogRow({ log: { path, size, header } }: { log: ListedLog }): ReactNode {
  const shown = useLogs((logs) => logs.shown);
  const running = useEvaluation((state) => state.path === path);
  const isShown = shown.includes(path);
  const name = header ? `${header.dataset.name} · ${describePlan(header)}` : 'A damaged log';
  return (
    <StoredRow
      name={name}
      detail={`${header ? `${modelName(header)} · ${header.model.weights} on ${header.model.backend} · ${header.dataset.questions}\u00a0planned · ${describeGrading(header)}` : ''}${running ? 'running' : formatBytes(size)}`}
      shown={isShown}
      onShow={() => void showLogs([path])}
      tick={{
        label: `Show ${name} beside the others`,
        onToggle: () => void showLogs(isShown ? shown.filter((other) => other !== path) : [...shown, path]),
      }}
      onSave={() => void save(path)}
      onDelete={running ? undefined : () => void removeLog(path, name)}
    />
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
