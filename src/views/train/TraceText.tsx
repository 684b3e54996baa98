import type { ReactNode } from 'react';
import { isReject, REJECT_REASONS, type TraceEntry } from '../../retrace/format.ts';
import { PART_LABELS } from '../../retrace/statistics.ts';
import { Badge } from '../controls/Badge.tsx';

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
