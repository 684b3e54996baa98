import { type ReactNode, useId } from 'react';

/** How a control explains itself. */
export interface Explained {
  label: string;
  /** One sentence on what the control does. */
  hint?: ReactNode;
  /** The paper's value. */
  paper?: string;
}

/** Spread on the control, to tie it to its label and hint. */
export interface FieldAttributes {
  id: string;
  'aria-labelledby': string;
  'aria-describedby': string;
}

interface Props extends Explained {
  /** Stands opposite the label. */
  aside?: ReactNode;
  error?: string;
  children: (attributes: FieldAttributes) => ReactNode;
}

export function Field({ label, hint, paper, aside, error, children }: Props): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <div className="field-head">
        <label id={`${id}label`} htmlFor={id}>
          {label}
        </label>
        {aside}
      </div>
      {children({ id, 'aria-labelledby': `${id}label`, 'aria-describedby': `${id}hint` })}
      {error && (
        <p className="field-error" role="alert">
          {error}
        </p>
      )}
      <p className="hint" id={`${id}hint`} hidden={!hint && !paper}>
        {hint} {paper && <span className="field-paper">Paper:&nbsp;{paper}.</span>}
      </p>
    </div>
  );
}
