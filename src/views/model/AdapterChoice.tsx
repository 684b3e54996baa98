import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { chooseStarter } from '../../state/local-model.ts';
import { chooseModel, shortName, useModel } from '../../state/model.ts';
import { Button } from '../controls/Button.tsx';
import { Notice } from '../controls/Notice.tsx';
import { IdForm } from './IdForm.tsx';

export function AdapterChoice(): ReactNode {
  const { choice, needs, starterAdapters } = useModel();
  if (choice.adapter) {
    const base = needs?.adapterBase;
    const otherBase = base && shortName(base) !== shortName(choice.id) ? base : undefined;
    const actions = (
      <>
        {otherBase && /^[\w.-]+\/[\w.-]+$/.test(otherBase) && (
          <Button small onClick={() => void chooseModel({ id: otherBase, adapter: choice.adapter })}>
            Use that model
          </Button>
        )}
        <Button small onClick={() => void chooseModel({ adapter: undefined })}>
          Remove the adapter
        </Button>
      </>
    );
    return (
      <Notice action={actions}>
        With the adapter <strong>{choice.adapter.id}</strong>.
        {otherBase && ` It was trained on ${otherBase}.`}
      </Notice>
    );
  }
  return (
    <details className="catalog-more">
      <summary>Add a LoRA adapter</summary>
      <IdForm
        label="Adapter"
        hint="Its Hugging Face id. A folder can be dropped on the page."
        initial=""
        action="Add"
        onId={(id) => void chooseModel({ adapter: { id } })}
      />
      {starterAdapters.map((starter) => (
        <Notice
          key={starter.folder}
          action={
            <Button small onClick={() => void chooseStarter(starter)}>
              Use it · {formatBytes(starter.downloadBytes)}
            </Button>
          }
        >
          {starter.note}
        </Notice>
      ))}
    </details>
  );
}
