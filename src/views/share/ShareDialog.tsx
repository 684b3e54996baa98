import { BookmarkPlus, Check, Copy, Download } from 'lucide-react';
import { type ReactNode, useEffect, useState } from 'react';
import { writeCases } from '../../share/cases/case.ts';
import { encodeLink, type Link, SHAREABLE_LENGTH } from '../../share/link.ts';
import { neededFiles, unpackScene } from '../../share/snapshot.ts';
import { saveCases } from '../../state/cases/store.ts';
import { useLogs } from '../../state/evaluate/logs.ts';
import { resultLink, settingsLink, shownCase } from '../../state/share/capture.ts';
import { createTask } from '../../state/task.ts';
import { useView } from '../../state/view.ts';
import { runJob } from '../../state/worker-client.ts';
import { Button } from '../controls/elements.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Field } from '../controls/fields.tsx';
import { Notice, TaskFailure } from '../controls/notices.tsx';
import { download } from '../controls/files.tsx';
import './share.css';

const shareTask = createTask();

interface Offer {
  result?: string;
  /** Set where there is a result, but no link can hold it. */
  tooLarge: boolean;
  settings: string;
  needs: string[];
  /** Whether the first link went to the clipboard unasked. */
  copied: boolean;
}

const addressOf = async (link: Link): Promise<string> =>
  location.origin + location.pathname + (await encodeLink(link));

async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

async function makeOffer(): Promise<Offer> {
  const [full, bare] = [resultLink(), await settingsLink()];
  const address = full && (await addressOf(full).catch(() => undefined));
  const result = address && address.length <= SHAREABLE_LENGTH ? address : undefined;
  return {
    result,
    tooLarge: full !== undefined && !result,
    settings: await addressOf(bare),
    needs: neededFiles(unpackScene((full ?? bare).snapshot)),
    copied: result !== undefined && (await copy(result)),
  };
}

function LinkField({
  label,
  hint,
  link,
  copied,
}: {
  label: string;
  hint: string;
  link: string;
  copied?: boolean;
}): ReactNode {
  const [done, setDone] = useState<boolean | undefined>(copied || undefined);
  return (
    <Field
      {...{ label, hint }}
      aside={<span className="hint number">{link.length.toLocaleString('en')} characters</span>}
      error={
        done === false ? 'This browser keeps the clipboard closed. Select the link, and copy it.' : undefined
      }
    >
      {(attributes) => (
        <div className="share-link">
          <input
            className="input"
            readOnly
            value={link}
            onFocus={({ target }) => target.select()}
            {...attributes}
          />
          <Button
            aria-live="polite"
            onClick={() => void copy(link).then(setDone)}
            onBlur={() => done && setDone(undefined)}
          >
            {done ? <Check aria-hidden /> : <Copy aria-hidden />} {done ? 'Copied' : 'Copy'}
          </Button>
        </div>
      )}
    </Field>
  );
}

function CaseFile(): ReactNode {
  const [item] = useState(shownCase);
  const [saved, setSaved] = useState(false);
  if (!item) return null;
  const save = async (): Promise<void> => {
    await saveCases([item]);
    setSaved(true);
  };
  return (
    <div className="share-files row">
      <p className="hint">
        A file keeps every setting that you tried here. Its receiver drops it on the page.
      </p>
      <Button
        onClick={() => void shareTask.start(async () => download('case.thinktwice.json', writeCases([item])))}
      >
        <Download aria-hidden /> Download a file
      </Button>
      <Button aria-live="polite" onClick={() => void shareTask.start(save)}>
        {saved ? <Check aria-hidden /> : <BookmarkPlus aria-hidden />}{' '}
        {saved ? 'Saved in Cases' : 'Save as a case'}
      </Button>
    </div>
  );
}

function LogFiles(): ReactNode {
  const shown = useLogs((logs) => logs.shown);
  if (shown.length === 0) return null;
  const save = async (): Promise<void> => {
    for (const path of shown) download(path.split('/').at(-1)!, await runJob('exportLog', path));
  };
  return (
    <div className="share-files row">
      <p className="hint">
        An evaluation is too large for a link. Its log holds the questions and every answer, and its receiver
        drops it on the page.
      </p>
      <Button onClick={() => void shareTask.start(save)}>
        <Download aria-hidden /> Download {shown.length > 1 ? `${shown.length} logs` : 'the log'}
      </Button>
    </div>
  );
}

export default function ShareDialog({ onClose }: { onClose: () => void }): ReactNode {
  const [offer, setOffer] = useState<Offer>();
  const evaluating = useView((view) => view.tab === 'evaluate');
  useEffect(() => void shareTask.start(async () => setOffer(await makeOffer())), []);
  return (
    <Dialog
      open
      onOpenChange={onClose}
      title="Share"
      description="All that is shared is inside the link or the file. Nothing is uploaded."
    >
      {offer?.result && (
        <LinkField
          label="Link to this result"
          hint="Shows what is on screen at once, with no model, and can be run again."
          link={offer.result}
          copied={offer.copied}
        />
      )}
      {offer?.tooLarge && (
        <Notice>This result is too large for a link. Share the settings alone, or a file.</Notice>
      )}
      {offer && (
        <LinkField
          label="Link to the settings only"
          hint={`The model, ${evaluating ? 'the plan' : 'the question'}, the prompts and every setting.`}
          link={offer.settings}
        />
      )}
      {!!offer?.needs.length && (
        <Notice>To run it, the receiver needs files that are not shared: {offer.needs.join('; ')}.</Notice>
      )}
      {/^(localhost|127\.|\[::1\])/.test(location.hostname) && (
        <p className="hint">
          These links open the receiver’s own “thinktwice serve”. The part from # on works after the address
          of any other copy of this page.
        </p>
      )}
      {evaluating ? <LogFiles /> : <CaseFile />}
      <TaskFailure task={shareTask} />
    </Dialog>
  );
}
