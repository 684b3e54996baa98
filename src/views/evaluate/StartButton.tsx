import { Download, Play } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { isSameModel, type ModelInfo } from '../../core/model-info.ts';
import { formatBytes } from '../../core/progress.ts';
import type { QuestionKind } from '../../core/question.ts';
import { useLogs } from '../../state/evaluate/logs.ts';
import { classifierTask, evaluateTask, lookUpClassifier } from '../../state/evaluate/run.ts';
import { chooseModel, shortName, useModel } from '../../state/model.ts';
import { changeTowards } from '../../state/recorded-model.ts';
import { PYTHON_BYTES } from '../../grading/code/runner.ts';
import { openDialog } from '../../state/view.ts';
import { Button } from '../controls/elements.tsx';
import { FailureNotice } from '../controls/notices.tsx';
import { LoadButton } from '../shell/LoadButton.tsx';

interface Props {
  /** A verb: "Run". */
  label: string;
  /** The kind of the questions, which decides their grader. */
  kind?: QuestionKind;
  /** The model that a log was made with. Without it, any will do. */
  model?: ModelInfo;
  small?: boolean;
  onStart: () => void;
}

/** Starts work for the model. It loads the model first, and states the size of a grader's download. */
export function StartButton({ label, kind, model, small, onStart }: Props): ReactNode {
  const info = useModel((state) => state.info);
  const choice = useModel((state) => state.choice);
  const busy = evaluateTask.useState((task) => task.running);
  const classifierBytes = useLogs((state) => state.classifierBytes);
  const failure = classifierTask.useState((task) => task.failure);
  const ready = info && (!model || isSameModel(model, info));
  const unsized = ready && kind === 'continuation' && classifierBytes === undefined;
  useEffect(() => void (unsized && lookUpClassifier()), [unsized]);

  if (!ready) {
    const change = model && changeTowards(model, choice);
    if (change) {
      const pick = (): void => {
        void chooseModel(change);
        openDialog('model');
      };
      return (
        <Button small={small} onClick={pick}>
          {label} needs {shortName(model.name)}, {model.weights}
          {model.adapter
            ? `, with ${shortName(model.adapterName ?? 'its adapter')}`
            : choice.adapter && ', with no adapter'}
        </Button>
      );
    }
    // The model's button states the model's size alone, so it must not lead on to a grader's download.
    if (kind === 'code' || kind === 'continuation') return <LoadButton small={small} />;
    return <LoadButton label={`Load and ${label.toLowerCase()}`} small={small} onLoaded={onStart} />;
  }
  if (unsized) {
    return failure ? (
      <FailureNotice failure={failure} onRetry={() => void lookUpClassifier()} />
    ) : (
      <Button variant="primary" small={small} disabled>
        Looking up the classifier…
      </Button>
    );
  }
  const download =
    kind === 'code'
      ? `${formatBytes(PYTHON_BYTES)} of Python`
      : kind === 'continuation' && classifierBytes
        ? `${formatBytes(classifierBytes)} classifier`
        : undefined;
  return (
    <Button variant="primary" small={small} once disabled={busy} onClick={onStart}>
      {download ? <Download aria-hidden /> : <Play aria-hidden />}
      {download ? `${label} · ${download}` : label}
    </Button>
  );
}
