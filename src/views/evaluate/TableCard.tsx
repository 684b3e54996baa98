import { groups } from 'd3-array';
import { Check, CircleHelp, X } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { describeCounts } from '../../report/caption.ts';
import { exportReport } from '../../report/export.ts';
import type { Verdict } from '../../report/stats/estimate.ts';
import {
  ABSENT,
  type Cell,
  flipParts,
  type Row,
  type Table,
  withoutIdleColumns,
} from '../../report/table.ts';
import { inspect } from '../../state/evaluate/inspect.ts';
import { Badge } from '../controls/elements.tsx';
import { type Export, ExportMenu } from './ExportMenu.tsx';

export function tableExports(name: string, tables: Table[]): Export[] {
  const formats = [
    ['CSV', 'csv', 'csv'],
    ['Markdown', 'markdown', 'md'],
    ['LaTeX', 'latex', 'tex'],
  ] as const;
  return formats.map(([label, format, ending]) => ({
    label,
    file: `${name}.${ending}`,
    content: () => exportReport({ studies: [], tables }, format),
  }));
}

/** A figure with its interval. It opens its questions where it has some. */
export function Figure({
  cell: { text, interval, trace, flips },
  title,
}: {
  cell: Cell;
  title: string;
}): ReactNode {
  return (
    <>
      {trace?.questions.length ? (
        <button
          type="button"
          className="traced"
          aria-label={`${title}: ${text}`}
          onClick={() => inspect(title, trace)}
        >
          {text}
        </button>
      ) : (
        <span>{text}</span>
      )}
      {interval && <small>{interval}</small>}
      {flips && (
        <small className="flips">
          {flipParts(flips)
            .map((part) => part.replaceAll(' ', '\u00a0'))
            .join(', ')}
        </small>
      )}
    </>
  );
}

/** Whether the row above has the same labels up to this one. */
const repeats = ({ labels }: Row, above: Row | undefined, at: number): boolean =>
  labels.slice(0, at + 1).every((label, column) => label === above?.labels[column]);

export function TableHead({ table }: { table: Table }): ReactNode {
  const { id, title, counts } = table;
  return (
    <div className="panel-head">
      <h3>{title}</h3>
      <span className="hint number">Runs: {describeCounts(counts)}</span>
      <ExportMenu subject={title} exports={tableExports(id, [table])} />
    </div>
  );
}

export const TableCard = memo(function TableCard({
  table,
  children,
}: {
  table: Table;
  children?: ReactNode;
}): ReactNode {
  const { title, labels, columns, rows, notes } = withoutIdleColumns(table);
  return (
    <section className="card panel" aria-label={title}>
      <TableHead table={table} />
      <div className="scroller figures-table" role="group" aria-label={`${title}, table`} tabIndex={0}>
        <table>
          <thead>
            <tr>
              {[...labels, ...columns].map((name, at) => (
                <th key={at} scope="col" className={at < labels.length ? 'label' : undefined}>
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((row, line) => (
              <tr key={line}>
                {row.labels.map((label, at) => (
                  <th
                    key={at}
                    scope="row"
                    className={`label ${repeats(row, rows[line - 1], at) ? 'repeated' : ''}`}
                  >
                    {label}
                  </th>
                ))}
                {row.cells.map((cell, at) => (
                  <td key={at}>
                    <Figure cell={cell} title={`${row.labels.join(', ')} · ${columns[at]}`} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p className="hint">{notes.join(' ')}</p>
      {children}
    </section>
  );
});

/** What follows "p" in a sentence: "= 0.030", or a bound such as "<0.001" as it is. */
export const pRelation = ({ text }: Cell): string => (Number.isNaN(Number(text)) ? text : `=\u00a0${text}`);

/** A claim's further parts are folded away. */
const PARTS_SHOWN = 3;

const LOOKS = {
  supported: { tone: 'good', Icon: Check },
  'not supported': { tone: 'bad', Icon: X },
  'too little data': { tone: 'plain', Icon: CircleHelp },
} as const satisfies Record<Verdict, object>;

function Comparison({ row: { labels, cells }, columns }: { row: Row; columns: string[] }): ReactNode {
  const [, name, verdict] = labels;
  const [n, gain, p] = ['Questions', 'Gain', 'p'].map((column) => cells[columns.indexOf(column)] ?? ABSENT);
  return (
    <li>
      <p>
        <span>{name}</span>
        <strong className="number">{gain!.text}</strong>
      </p>
      <p className="hint number">
        <span>
          <span className={`part-verdict ${LOOKS[verdict as Verdict].tone}`}>{verdict}</span> · n&nbsp;=&nbsp;
          {n!.text}
          {p && p !== ABSENT && <> · p&nbsp;{pRelation(p!)}</>}
        </span>
        <span>{gain!.interval}</span>
      </p>
    </li>
  );
}

/** A table of verdicts. A claim's first row has its verdict, and the table's first note is the rule. */
export function ClaimsCard({ table }: { table: Table }): ReactNode {
  const [rule] = table.notes;
  const list = (rows: Row[]): ReactNode => (
    <ul>
      {rows.map((row) => (
        <Comparison key={row.labels[1]} row={row} columns={table.columns} />
      ))}
    </ul>
  );
  return (
    <section className="card panel" aria-label={table.title}>
      <TableHead table={table} />
      <div className="claims">
        {groups(table.rows, ({ labels }) => labels[0]!).map(([name, [whole, ...parts]], at) => {
          const verdict = whole!.labels[2] as Verdict;
          const { tone, Icon } = LOOKS[verdict];
          const { question, note } = table.claimCards![at]!;
          return (
            <div key={name} className="claim" role="group" aria-label={name}>
              <p className="eyebrow">{name}</p>
              <h4>{question}</h4>
              <Badge tone={tone}>
                <Icon aria-hidden /> {verdict}
              </Badge>
              <div>
                {list(parts.slice(0, PARTS_SHOWN))}
                {parts.length > PARTS_SHOWN && (
                  <details>
                    <summary>{parts.length - PARTS_SHOWN} more</summary>
                    {list(parts.slice(PARTS_SHOWN))}
                  </details>
                )}
              </div>
              <p className="hint">{note}</p>
            </div>
          );
        })}
      </div>
      <p className="hint">{rule}</p>
    </section>
  );
}
