import { ArrowLeft, Download, PencilLine, Presentation, Square } from 'lucide-react';
import { type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { fingerprint } from '../../core/hash.ts';
import { methodOf } from '../../methods/table.ts';
import {
  type Caption,
  type Case,
  describeOrigin,
  MAX_NOTE_LENGTH,
  MAX_TITLE_LENGTH,
  writeCases,
} from '../../share/cases/case.ts';
import { neededFiles, type Snapshot } from '../../share/snapshot.ts';
import { annotate, changeTask, removeCase, useCases } from '../../state/cases/store.ts';
import { present } from '../../state/cases/talk.ts';
import { adoptShown, returnToOwn } from '../../state/document/open.ts';
import { type Opening, useDocument, useTask } from '../../state/document/store.ts';
import { showsCaptioned } from '../../state/share/capture.ts';
import { rerunCase } from '../../state/share/rerun.ts';
import { createTask } from '../../state/task.ts';
import { useView } from '../../state/view.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Button } from '../controls/elements.tsx';
import { Field } from '../controls/fields.tsx';
import { download } from '../controls/files.tsx';
import { Notice, TaskFailure } from '../controls/notices.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { AnswerKey } from '../runs/grades.tsx';
import { RunButton } from '../runs/RunButton.tsx';
import { Comparison } from '../share/Comparison.tsx';
import { UseLoadedModel } from '../share/OpenedBanner.tsx';
import { Stage, StageSource } from './Stage.tsx';
import { Talk } from './Talk.tsx';

const captionTask = createTask();

/** What was typed and not saved, by case, so that closing the editor loses nothing. */
const unsaved = new Map<string, Caption>();

const saveCaseFile = (item: Case): void => download('case.thinktwice.json', writeCases([item]));

interface Props {
  caption: Caption;
  snapshot: Snapshot;
  /** Set where the case is one of the user's own already. */
  ownId?: string;
  onClose: () => void;
}

function CaptionDialog({ caption, snapshot, ownId, onClose }: Props): ReactNode {
  const subject = useMemo(() => fingerprint([caption, snapshot]), [caption, snapshot]);
  const [typed, setTyped] = useState(unsaved.get(subject) ?? caption);
  const { title, note } = typed;
  const type = (change: Partial<Caption>): void => {
    unsaved.set(subject, { ...typed, ...change });
    setTyped({ ...typed, ...change });
  };
  const save = async (): Promise<void> => {
    await annotate({ ...caption, title: title.trim(), note: note.trim() });
    unsaved.delete(subject);
    onClose();
  };
  const remove = async (): Promise<void> => {
    await removeCase(ownId!, caption.title);
    returnToOwn();
  };
  return (
    <Dialog
      open
      onOpenChange={onClose}
      title={ownId ? 'Edit your case' : 'Save to your cases'}
      description="The title and the note are yours. The model’s text stays as it was recorded."
    >
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          void captionTask.start(save);
        }}
      >
        <Field label="Title">
          {(attributes) => (
            <input
              className="input"
              maxLength={MAX_TITLE_LENGTH}
              value={title}
              onChange={({ target }) => type({ title: target.value })}
              {...attributes}
            />
          )}
        </Field>
        <Field label="What to see" hint="A presentation shows this last.">
          {(attributes) => (
            <textarea
              className="input"
              maxLength={MAX_NOTE_LENGTH}
              value={note}
              onChange={({ target }) => type({ note: target.value })}
              {...attributes}
            />
          )}
        </Field>
        <TaskFailure task={captionTask}>
          <Button small onClick={() => saveCaseFile({ ...typed, snapshot })}>
            Save it as a file
          </Button>
        </TaskFailure>
        <div className="row">
          {ownId && (
            <Button once onClick={() => void captionTask.start(remove)}>
              Delete
            </Button>
          )}
          <Button type="submit" variant="primary" className="push" disabled={title.trim() === ''}>
            Save
          </Button>
        </div>
      </form>
    </Dialog>
  );
}

export function CaseView({ opening }: { opening: Opening }): ReactNode {
  const { link, scene } = opening;
  const caption = link.caption ?? { title: methodOf(scene.settings).label, note: '' };
  const isOwn = useCases((cases) => cases.own.some(({ id }) => id === link.caseId));
  const step = useView(({ talkStep }) => talkStep);
  const [editing, setEditing] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const isAsCaptioned = useDocument(showsCaptioned);
  const [deliberating, rerunning] = [useTask('deliberate'), useTask('rerun')];
  const running = [deliberating, rerunning].map((task) => task.useState((state) => state.running));
  const talking = step !== undefined;
  useEffect(() => {
    // The card or the talk that had the focus is gone.
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [talking]);
  if (talking) return <Talk {...{ opening, caption, step }} />;

  const needs = neededFiles(scene);
  const refusal = pluginRefusal(scene.settings);
  const save = async (): Promise<void> => saveCaseFile({ ...caption, snapshot: link.snapshot });
  return (
    <article className="page case-view">
      <div className="row">
        <Button variant="quiet" className="case-back" onClick={returnToOwn}>
          <ArrowLeft aria-hidden /> {opening.kind === 'log' ? 'Close' : 'All cases'}
        </Button>
        <Button variant="quiet" className="push" onClick={() => setEditing(true)}>
          <PencilLine aria-hidden /> {isOwn ? 'Edit' : 'Annotate and save'}
        </Button>
        <Button variant="quiet" onClick={() => void changeTask.start(save)}>
          <Download aria-hidden /> Export
        </Button>
        <Button onClick={() => present()}>
          <Presentation aria-hidden /> Present
        </Button>
        {!refusal && (
          <>
            <Button
              variant="quiet"
              onClick={() => adoptShown(methodOf(scene.settings).steers ? 'steer' : 'deliberate')}
            >
              Use these settings
            </Button>
            <UseLoadedModel />
            {running.includes(true) ? (
              <Button once onClick={() => [deliberating, rerunning].forEach((task) => task.cancel())}>
                <Square aria-hidden /> Stop the rerun
              </Button>
            ) : (
              <RunButton main label="Run it here · no download" loadLabel="Run it here" onRun={rerunCase} />
            )}
          </>
        )}
      </div>
      <TaskFailure task={changeTask} />
      <TaskFailure task={rerunning} />
      <TaskFailure task={deliberating} />
      {refusal ? (
        <Notice>{refusal}</Notice>
      ) : (
        needs.length > 0 && <Notice>To run it as it was, you need {needs.join(' and ')}.</Notice>
      )}
      <header className="row case-head">
        <div>
          <h2 ref={heading} tabIndex={-1} className="eyebrow">
            {caption.title}
          </h2>
          <p className="case-question">{scene.question.question}</p>
          <AnswerKey question={scene.question} />
        </div>
        {caption.note && (
          <p className="case-note">
            {caption.note}
            {!isAsCaptioned && (
              <span className="hint">This note is about the recording, at its own settings.</span>
            )}
          </p>
        )}
      </header>
      <div className="row provenance">
        <StageSource scene={scene} />
        <p className="hint">{describeOrigin(caption.mined, scene.settings)}</p>
      </div>
      {!refusal && <Comparison scene={scene} />}
      <Stage scene={scene} />
      {editing && (
        <CaptionDialog
          caption={caption}
          snapshot={link.snapshot}
          ownId={isOwn ? link.caseId : undefined}
          onClose={() => setEditing(false)}
        />
      )}
    </article>
  );
}
