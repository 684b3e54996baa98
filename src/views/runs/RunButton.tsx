import { Play } from 'lucide-react';
import { lazy, type ReactNode, Suspense } from 'react';
import {
  type DocumentStore,
  isOpen,
  shownDocument,
  useDocument,
  useRunner,
} from '../../state/document/store.ts';
import { useModel } from '../../state/model.ts';
import { useView } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';

const LoadRecordedModel = lazy(() => import('../share/LoadRecordedModel.tsx'));

interface Props {
  label: string;
  /** What the click does while the model has yet to load. Its word "model" gives way to a name where another made the runs on screen. */
  loadLabel: string;
  /** Whether it is the view's main button, also before the model has loaded. */
  main?: boolean;
  disabled?: boolean;
  onRun: (document: DocumentStore) => void;
}

/** Runs something on the model of the document on screen, and loads that model first. */
export function RunButton({ label, loadLabel, main, disabled, onRun }: Props): ReactNode {
  const document = useView(shownDocument);
  const recorded = useDocument(({ opening, model }) => opening && model);
  const maker = useDocument(({ origin }) => origin?.model.name);
  const other = useModel(({ catalog, choice }) =>
    maker && maker !== choice.id ? catalog.find(({ id }) => id === choice.id)?.label : undefined,
  );
  const run = (): void => void (isOpen(document) && onRun(document));
  const variant = main ? 'primary' : 'plain';
  if (useRunner()) {
    return (
      <Button variant="primary" once disabled={disabled} onClick={run}>
        {main && <Play aria-hidden />} {label}
      </Button>
    );
  }
  if (!recorded) {
    const named = other ? loadLabel.replace(/(the )?model/, other) : loadLabel;
    return <LoadButton {...{ variant }} label={named} onLoaded={run} />;
  }
  return (
    <Suspense>
      <LoadRecordedModel
        {...{ variant }}
        model={recorded}
        label={main ? 'Run it here' : loadLabel}
        onLoaded={run}
      />
    </Suspense>
  );
}
