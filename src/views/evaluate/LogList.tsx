import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import type { Header } from '../../eval/format.ts';
import { gradingName, modelName, ownSettings } from '../../report/caption.ts';
import { removeLog, renameLog, showLogs, useLogs } from '../../state/evaluate/logs.ts';
import { openSection, useView } from '../../state/view.ts';
import { runJob } from '../../state/worker-client.ts';
import type { ListedLog } from '../../worker/jobs/logs.ts';
import { Badge } from '../controls/elements.tsx';
import { DropZone } from '../controls/files.tsx';
import { StoredRow } from '../controls/StoredRow.tsx';
import { type Export, saveExport } from './ExportMenu.tsx';

export const MAX_NAME_LENGTH = 60;

export function describePlan({ plan, arms }: Header): string {
  if (plan.type !== 'methods')
    return { thresholds: 'w × τ sweep', steering: 'layer × α sweep', thinking: 'sweep of the thinking' }[
      plan.type
    ];
  return arms.length > 3 ? `${arms.length} methods` : arms.map(({ name }) => name).join(', ');
}

export function logExport(path: string, label: string): Export {
  return { label, file: path.split('/').at(-1)!, content: () => runJob('exportLog', path) };
}

/** A regraded log differs from its original in nothing else that the list shows. */
function describeGrading(header: Header): string | false {
  const name = gradingName(header);
  return header.regraded ? `regraded, ${name}` : name !== 'by text' && name;
}

function LogRow({ log: { path, size, header, time, tally, ...log } }: { log: ListedLog }): ReactNode {
  const shown = useLogs((logs) => logs.shown);
  const running = useLogs(({ live }) => live === path);
  const isShown = shown.includes(path);
  const label = log.name ?? header?.label ?? '';
  const described = header ? `${header.dataset.name} · ${describePlan(header)}` : 'A damaged log';
  const name = label || described;
  const listed = useLogs((logs) => logs.listed);
  const namesakes = listed.flatMap((other) =>
    other.header && other.header.dataset.name === header?.dataset.name ? other.header : [],
  );
  const facts = [
    label && described,
    header &&
      `${modelName({ ...header, label: undefined })} · ${header.model.weights} on ${header.model.backend}`,
    header && `n\u00a0=\u00a0${header.dataset.questions}`,
    header && ownSettings(header, namesakes).replace(/^, /, ''),
    header && describeGrading(header),
    time?.toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'short' }),
    !running && formatBytes(size),
  ];
  const show = (paths: string[]): void => {
    if (useView.getState().section === 'setup') openSection('result');
    void showLogs(paths);
  };
  return (
    <StoredRow
      name={name}
      detail={facts.filter(Boolean).join(' · ')}
      mark={
        running ? (
          <Badge tone="good">running</Badge>
        ) : (
          tally &&
          tally.finished < tally.planned && (
            <Badge tone="fire">
              unfinished: {tally.finished} of {tally.planned} runs
            </Badge>
          )
        )
      }
      shown={isShown}
      onShow={() => show([path])}
      tick={{
        label: `Show ${name} beside the others`,
        onToggle: () => show(isShown ? shown.filter((other) => other !== path) : [...shown, path]),
      }}
      rename={{ value: label, maxLength: MAX_NAME_LENGTH, onChange: (to) => void renameLog(path, to) }}
      onSave={() => void saveExport(logExport(path, name))}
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
      <DropZone expected="log">Open logs</DropZone>
      <p className="hint">
        {listed.length > 1 ? 'Tick several to set them side by side. ' : 'Every run is logged as it ends. '}
        The companion reads and writes the same files.
      </p>
    </div>
  );
}
