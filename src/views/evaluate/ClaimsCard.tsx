import { groups } from 'd3-array';
import { Check, CircleHelp, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Verdict } from '../../report/stats/estimate.ts';
import { ABSENT, type Row, type Table } from '../../report/table.ts';
import { Badge } from '../controls/elements.tsx';
import { pRelation, TableHead } from './TableCard.tsx';

/** In the order of the table's claims. */
const QUESTIONS = [
  'Does uncertainty tell when to think twice?',
  'Does steering fix more and break fewer than “Wait,”?',
  'Does the real Δ do better than its controls?',
];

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
          <span className={`verdict ${LOOKS[verdict as Verdict].tone}`}>{verdict}</span> · n&nbsp;=&nbsp;
          {n!.text}
          {p !== ABSENT && <> · p&nbsp;{pRelation(p!)}</>}
        </span>
        <span>{gain!.interval}</span>
      </p>
    </li>
  );
}

/** The `claims` table. A claim's first row has its verdict, and the table's first note is the rule. */
export function ClaimsCard({ table }: { table: Table }): ReactNode {
  const [rule] = table.notes;
  return (
    <section className="card panel" aria-label={table.title}>
      <TableHead table={table} />
      <div className="claims">
        {groups(table.rows, ({ labels }) => labels[0]!).map(([name, [whole, ...parts]], at) => {
          const verdict = whole!.labels[2] as Verdict;
          const { tone, Icon } = LOOKS[verdict];
          return (
            <div key={name} className="claim" role="group" aria-label={name}>
              <p className="eyebrow">{name}</p>
              <h4>{QUESTIONS[at]}</h4>
              <Badge tone={tone}>
                <Icon aria-hidden /> {verdict}
              </Badge>
              <ul>
                {parts.map((row) => (
                  <Comparison key={row.labels[1]} row={row} columns={table.columns} />
                ))}
              </ul>
              <p className="hint">{table.claimNotes?.[at]}</p>
            </div>
          );
        })}
      </div>
      <p className="hint">A claim needs all of its gains to be above 0. {rule}</p>
    </section>
  );
}
