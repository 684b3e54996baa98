import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import type { VectorFormat } from '../../steering/control-vector-file.ts';
import { Button } from '../controls/elements.tsx';

const FORMAT_LABELS: Record<VectorFormat, string> = { gguf: 'GGUF', safetensors: 'safetensors', npy: 'npy' };

interface Props {
  /** What the buttons do, for a screen reader. The format follows, but for GGUF. */
  action: string;
  title: string;
  disabled: boolean;
  onSave: (format: VectorFormat) => void;
}

/** A button for each format of a vector's file. */
export function SaveButtons({ action, title, disabled, onSave }: Props): ReactNode {
  return (
    <div className="save-buttons">
      {(Object.entries(FORMAT_LABELS) as [VectorFormat, string][]).map(([format, label], at) => (
        <Button
          key={format}
          small
          aria-label={at === 0 ? action : `${action} as ${label}`}
          {...{ title, disabled }}
          onClick={() => onSave(format)}
        >
          {at === 0 && <Download aria-hidden />} {label}
        </Button>
      ))}
    </div>
  );
}
