import { type ReactNode, useState } from 'react';
import { type Caption, MAX_NOTE_LENGTH, MAX_TITLE_LENGTH } from '../../share/cases/case.ts';
import { annotate, closeCase, saveCases } from '../../state/cases/shelf.ts';
import { createTask } from '../../state/task.ts';
import { Button } from '../controls/Button.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Field } from '../controls/Field.tsx';
import { FailureNotice } from '../controls/Notice.tsx';

const captionTask = createTask();

interface Props {
  caption: Caption;
  /** Set where the case is one of the user's own already. */
  ownId?: string;
  onClose: () => void;
}

export function CaptionDialog({ caption, ownId, onClose }: Props): ReactNode {
  const [title, setTitle] = useState(caption.title);
  const [note, setNote] = useState(caption.note);
  const [deleting, setDeleting] = useState(false);
  const failure = captionTask.useState((task) => task.failure);
  const save = async (): Promise<void> => {
    await annotate({ ...caption, title: title.trim(), note: note.trim() });
    onClose();
  };
  const remove = async (): Promise<void> => {
    await saveCases([], ownId);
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
              onChange={({ target }) => setTitle(target.value)}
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
              onChange={({ target }) => setNote(target.value)}
              {...attributes}
            />
          )}
        </Field>
        <FailureNotice failure={failure} />
        <div className="row">
          {ownId && (
            <Button onClick={() => (deleting ? void captionTask.start(remove) : setDeleting(true))}>
              {deleting ? 'Delete for good' : 'Delete'}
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
