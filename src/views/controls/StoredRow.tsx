import { Download, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './elements.tsx';

interface Props {
  name: string;
  detail: string;
  shown: boolean;
  onShow: () => void;
  /** A checkbox, for lists of which several items can be on screen at once. */
  tick?: { label: string; onToggle: () => void };
  onSave?: () => void;
  /** Absent while it can't be deleted. */
  onDelete?: () => void;
}

/** One of the things that this browser keeps, in a `.logs` list. */
export function StoredRow({ name, detail, shown, onShow, tick, onSave, onDelete }: Props): ReactNode {
  return (
    <li className={shown ? 'shown' : undefined}>
      {tick ? (
        <input
          type="checkbox"
          aria-label={tick.label}
          title={tick.label}
          checked={shown}
          onChange={tick.onToggle}
        />
      ) : (
        <span />
      )}
      <button type="button" className="log-name" onClick={onShow}>
        <strong>{name}</strong>
        <span className="hint">{detail}</span>
      </button>
      <Button
        variant="quiet"
        small
        aria-label={`Save ${name}`}
        title="Save as a file"
        disabled={!onSave}
        onClick={onSave}
      >
        <Download aria-hidden />
      </Button>
      <Button
        variant="quiet"
        small
        aria-label={`Delete ${name}`}
        title="Delete"
        disabled={!onDelete}
        once
        onClick={onDelete}
      >
        <Trash2 aria-hidden />
      </Button>
    </li>
  );
}
