import { Download, PencilLine, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button } from './elements.tsx';

interface Props {
  name: string;
  detail: string;
  /** Below the detail, such as that it is unfinished. */
  mark?: ReactNode;
  shown: boolean;
  onShow: () => void;
  /** A checkbox, for lists of which several items can be on screen at once. */
  tick?: { label: string; onToggle: () => void };
  rename?: { value: string; maxLength: number; onChange: (name: string) => void };
  onSave?: () => void;
  /** Absent while it can't be deleted. */
  onDelete?: () => void;
}

/** One of the things that this browser keeps, in a `.logs` list. */
export function StoredRow({
  name,
  detail,
  mark,
  shown,
  onShow,
  tick,
  rename,
  onSave,
  onDelete,
}: Props): ReactNode {
  const [renaming, setRenaming] = useState(false);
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
      {rename && renaming ? (
        <input
          className="input"
          aria-label={`New name of ${name}`}
          placeholder="A name"
          autoFocus
          maxLength={rename.maxLength}
          defaultValue={rename.value}
          onKeyDown={({ key, currentTarget, nativeEvent }) => {
            if (key === 'Escape') currentTarget.value = rename.value;
            if (['Enter', 'Escape'].includes(key) && !nativeEvent.isComposing) currentTarget.blur();
          }}
          onBlur={({ target }) => {
            setRenaming(false);
            if (target.value.trim() !== rename.value) rename.onChange(target.value.trim());
          }}
        />
      ) : (
        <button type="button" className="log-name" onClick={onShow}>
          <strong>{name}</strong>
          <span className="hint">{detail}</span>
          {mark}
        </button>
      )}
      <div className="log-actions">
        {rename && (
          <Button
            variant="quiet"
            small
            aria-label={`Rename ${name}`}
            title="Rename"
            onClick={() => setRenaming(true)}
          >
            <PencilLine aria-hidden />
          </Button>
        )}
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
      </div>
    </li>
  );
}
