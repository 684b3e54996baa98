import type { ReactNode } from 'react';
import { changeReading, roleOf, withRole } from '../../state/evaluate/data.ts';
import type { Preview, Role } from '../../tasks/datasets/dataset.ts';
import { OPTION_LABELS } from '../controls/page-text.ts';

const ROLES: Record<Role, string> = {
  question: 'Question',
  choices: 'Options',
  answer: 'Answer',
  wrong: 'Wrong answers',
  id: 'Id',
  aliases: 'Other right answers',
  solution: 'Worked solution',
};

interface Props {
  preview: Preview;
  /** Whether a benchmark's own layout reads the rows, and no column has a role. */
  byLayout: boolean;
  withRows: boolean;
}

/** The first rows of a file, under a choice of what each column holds. */
export function ColumnPicker({
  preview: { columns, rows, chosen, unused },
  byLayout,
  withRows,
}: Props): ReactNode {
  const assign = (column: string, role: string): void =>
    changeReading({ columns: withRole(columns, chosen, column, (role || undefined) as Role | undefined) });
  return (
    <div className="scroller columns" role="group" aria-label={OPTION_LABELS.columns} tabIndex={0}>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
                <select
                  className={`input ${roleOf(chosen, column) ? 'used' : ''}`}
                  aria-label={`Column ${column} holds`}
                  value={roleOf(chosen, column) ?? ''}
                  onChange={({ target }) => assign(column, target.value)}
                >
                  <option value="">
                    {byLayout && !unused?.includes(column) ? 'As published' : 'Not used'}
                  </option>
                  {Object.entries(ROLES).map(([role, label]) => (
                    <option key={role} value={role}>
                      {label}
                    </option>
                  ))}
                </select>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(withRows ? rows : []).map((cells, row) => (
            <tr key={row}>
              {cells.map((cell, at) => (
                <td key={at} title={cell}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
