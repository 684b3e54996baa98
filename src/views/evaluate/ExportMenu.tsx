import { Download } from 'lucide-react';
import { DropdownMenu } from 'radix-ui';
import type { ReactNode } from 'react';
import { saveTask } from '../../state/evaluate/logs.ts';
import { Button } from '../controls/elements.tsx';
import { download } from '../controls/files.tsx';

export interface Export {
  label: string;
  file: string;
  content: () => string | Promise<Blob>;
}

export function saveExport({ file, content }: Export): Promise<void> {
  return saveTask.start(async () => download(file, await content()));
}

interface Props {
  /** What is exported, for those who can't see where the button stands. */
  subject: string;
  exports: Export[];
}

export function ExportMenu({ subject, exports }: Props): ReactNode {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <Button variant="quiet" small className="push" aria-label={`Export ${subject}`} title="Export">
          <Download aria-hidden />
        </Button>
      </DropdownMenu.Trigger>
      <DropdownMenu.Content className="menu card" align="end" sideOffset={4}>
        {exports.map((entry) => (
          <DropdownMenu.Item key={entry.label} onSelect={() => void saveExport(entry)}>
            {entry.label}
          </DropdownMenu.Item>
        ))}
      </DropdownMenu.Content>
    </DropdownMenu.Root>
  );
}
