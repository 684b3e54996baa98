import { ArrowLeft, Download, PencilLine, Presentation } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { fingerprint } from '../../core/hash.ts';
import { methodOf } from '../../methods/table.ts';
import {
  type Caption,
  describeMining,
  MAX_NOTE_LENGTH,
  MAX_TITLE_LENGTH,
  writeCases,
} from '../../share/cases/case.ts';
import { neededFiles } from '../../share/snapshot.ts';
import { annotate, changeTask, closeCase, removeCase, useCases } from '../../state/cases/store.ts';
import { present, useTalk } from '../../state/cases/talk.ts';
import { deliberateTask } from '../../state/deliberate.ts';
import type { Received } from '../../state/share/received.ts';
import { rerunTask } from '../../state/share/rerun.ts';
import { createTask } from '../../state/task.ts';
import { Dialog } from '../controls/Dialog.tsx';
import { Button } from '../controls/elements.tsx';
import { Field } from '../controls/fields.tsx';
import { download } from '../controls/files.tsx';
import { Notice, TaskFailure } from '../controls/notices.tsx';
import { pluginRefusal } from '../runs/format.ts';
import { AnswerKey } from '../runs/grades.tsx';
import { Comparison } from '../share/Comparison.tsx';
import { RunHere } from '../share/RunHere.tsx';
import { Stage, StageSource } from './Stage.tsx';
import { Talk } from './Talk.tsx';

const captionTask = createTask();

/** What was typed and not saved, by case, so that closing the editor loses nothing. */
const unsaved = new Map<string, Caption>();

interface Props {
  caption: Caption;
  /** Tells this case from others. */
  subject: string;
  /** Set where the case is one of the user's own already. */
  ownId?: string;
  onClose: () => void;
}

function CaptionDialog({ caption, subject, ownId, onClose }: Props): ReactNode {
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
    closeCase();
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
        <TaskFailure task={captionTask} />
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

export function CaseView({ received }: { received: Received }): ReactNode {
  const { link, scene } = received;
  const caption = link.caption ?? { title: methodOf(scene.settings).label, note: '' };
  const isOwn = useCases((cases) => cases.own.some(({ id }) => id === link.caseId));
  const step = useTalk((talk) => talk.step);
  const [editing, setEditing] = useState(false);
  const heading = useRef<HTMLHeadingElement>(null);
  const talking = step !== undefined;
  useEffect(() => {
    // The card or the talk that had the focus is gone.
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [talking]);
  if (talking) return <Talk {...{ received, caption, step }} />;

  const needs = neededFiles(scene);
  const refusal = pluginRefusal(scene.settings);
  const save = async (): Promise<void> =>
    download('case.thinktwice.json', writeCases([{ ...caption, snapshot: link.snapshot }]));
  return (
    <article className="page case-view">
      <div className="row">
        <Button variant="quiet" className="case-back" onClick={closeCase}>
          <ArrowLeft aria-hidden /> All cases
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
        {!refusal && <RunHere model={scene.model!} />}
      </div>
      <TaskFailure task={changeTask} />
      <TaskFailure task={rerunTask} />
      <TaskFailure task={deliberateTask} />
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
        {caption.note && <p className="case-note">{caption.note}</p>}
      </header>
      <div className="row provenance">
        <StageSource scene={scene} />
        {caption.mined && <p className="hint">{describeMining(caption.mined)}</p>}
      </div>
      {!refusal && <Comparison scene={scene} />}
      <Stage scene={scene} />
      {editing && (
        <CaptionDialog
          caption={caption}
          subject={link.caseId ?? fingerprint(link.snapshot)}
          ownId={isOwn ? link.caseId : undefined}
          onClose={() => setEditing(false)}
        />
      )}
    </article>
  );
}
