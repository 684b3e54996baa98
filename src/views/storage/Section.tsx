import type { ReactNode } from 'react';

export function Section(props: { title: string; hint: string; children: ReactNode }): ReactNode {
  return (
    <section className="storage-section" aria-label={props.title}>
      <div>
        <h3>{props.title}</h3>
        <p className="hint">{props.hint}</p>
      </div>
      {props.children}
    </section>
  );
}

interface RowProps {
  name: ReactNode;
  note?: string;
  amount: ReactNode;
  children?: ReactNode;
}

export function Row({ name, note, amount, children }: RowProps): ReactNode {
  return (
    <li>
      <div className="storage-name">
        <strong>{name}</strong> {note && <span className="hint">{note}</span>}
      </div>
      <span className="number">{amount}</span>
      {children}
    </li>
  );
}
