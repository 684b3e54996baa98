import { ChevronDown, ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { isReject, REJECT_REASONS, type TraceEntry } from '../../retrace/format.ts';
import { PART_LABELS } from '../../retrace/statistics.ts';
import { useModel } from '../../state/model.ts';
import {
  browse,
  openStarterTraces,
  PAGE_SIZE,
  pageTask,
  tracesTask,
  useTraces,
} from '../../state/train/traces.ts';
import type { TraceSummary } from '../../worker/jobs/traces.ts';
import { DropZone } from '../controls/files.tsx';
import { Badge, Button } from '../controls/elements.tsx';
import { FailureNotice, TaskProgress } from '../controls/notices.tsx';
import { pageText } from '../controls/page-text.ts';
import { Command, Step } from './Step.tsx';

export function TraceBadges({ entry }: { entry: TraceEntry }): ReactNode {
  if (isReject(entry)) return <Badge tone="bad">{REJECT_REASONS[entry.rejected]}</Badge>;
  return (
    <>
      {entry.sound && <Badge tone="good">sound draft</Badge>}
      {entry.split === 'validation' && <Badge>validation</Badge>}
    </>
  );
}

/** All of a trace but its question. */
export function TraceText({ entry }: { entry: TraceEntry }): ReactNode {
  const parts = isReject(entry)
    ? [
        ['Why it was rejected', entry.detail],
        ['The teacher’s reply', entry.reply],
      ]
    : (['draft', 'critique', 'answer'] as const).map((part) => [PART_LABELS[part], entry[part]]);
  return (
    <dl className="trace-parts">
      {parts.map(([label, text]) => (
        <div key={label}>
          <dt className="eyebrow">{label}</dt>
          <dd className="prose">{text}</dd>
        </div>
      ))}
    </dl>
  );
}

const FILTERS = {
  kept: 'All traces',
  sound: 'Sound drafts',
  validation: 'For validation',
  rejected: 'Rejects',
};

function Statistics({ summary: { table, notes } }: { summary: TraceSummary }): ReactNode {
  const ready = useModel((model) => model.info !== undefined);
  return (
    <div className="stack">
      {table.map(({ title, rows }) => (
        <table key={title} className="facts number">
          <caption className="eyebrow">{title}</caption>
          <tbody>
            {rows.map(([label, value]) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                <td>{value}</td>
              </tr>
            ))}
          </tbody>
        </table>
      ))}
      {[
        ...notes.map((note) => pageText(note)),
        ...(ready ? [] : ['Load a model to count lengths in its tokens.']),
      ].map((note) => (
        <p key={note} className="hint">
          {note}
        </p>
      ))}
    </div>
  );
}

function Browser(): ReactNode {
  const { page, filter, search } = useTraces();
  const { entries = [], from = 0, hasMore } = page ?? {};
  return (
    <div className="stack">
      <div className="trace-query">
        <input
          type="search"
          className="input"
          aria-label="Search the traces"
          placeholder="Search"
          value={search}
          onChange={({ target }) => void browse({ search: target.value })}
        />
        <select
          className="input"
          aria-label="Which traces"
          value={filter}
          onChange={({ target }) => void browse({ filter: target.value as keyof typeof FILTERS })}
        >
          {Object.entries(FILTERS).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </div>
      <div className="trace-list">
        {entries.map((entry, at) => (
          <details key={`${from + at} ${entry.id}`} name="trace">
            <summary>
              <span className="prose">{entry.question}</span>
              <TraceBadges entry={entry} />
              <ChevronDown aria-hidden />
            </summary>
            <TraceText entry={entry} />
          </details>
        ))}
      </div>
      <div className="row">
        <span className="hint number" role="status">
          {page && (entries.length > 0 ? `${from + 1}–${from + entries.length}` : 'Nothing matches.')}
        </span>
        <Button
          small
          className="push"
          aria-label="Previous page"
          disabled={from === 0}
          onClick={() => void browse({ from: from - PAGE_SIZE })}
        >
          <ChevronLeft aria-hidden />
        </Button>
        <Button
          small
          aria-label="Next page"
          disabled={!hasMore}
          onClick={() => void browse({ from: from + PAGE_SIZE })}
        >
          <ChevronRight aria-hidden />
        </Button>
      </div>
    </div>
  );
}

export function TracesCard(): ReactNode {
  const { file, summary } = useTraces();
  const failures = [tracesTask, pageTask].map((task) => task.useState((state) => state.failure));
  const opener = (
    <DropZone expected="traces">{file ? 'Open other traces' : 'Open a file of traces'}</DropZone>
  );
  return (
    <Step
      step={1}
      title="Traces"
      aside={
        file && (
          <>
            <Badge>{file.name}</Badge>
            <div className="push slim">{opener}</div>
          </>
        )
      }
    >
      <TaskProgress task={tracesTask} label="Reading the traces" />
      <FailureNotice failure={failures[0] ?? failures[1]} />
      {summary ? (
        <div className="step-split">
          <Browser />
          <Statistics summary={summary} />
        </div>
      ) : (
        <>
          <p className="hint">
            A trace is a question, a flawed draft, its critique and a refined answer. A teacher model writes
            them:
          </p>
          <Command line="thinktwice retrace QUESTIONS --teacher URL --out traces.jsonl" />
          <div className="row look-up">
            {opener}
            <Button onClick={() => void openStarterTraces()}>See model-written examples</Button>
          </div>
        </>
      )}
    </Step>
  );
}
