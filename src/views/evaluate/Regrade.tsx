import { type ReactNode, useEffect, useState } from 'react';
import { regradeLog, regradeTask } from '../../state/evaluate/logs.ts';
import { shortName, useModel } from '../../state/model.ts';
import { runJob } from '../../state/worker-client.ts';
import type { JudgeChoice } from '../../worker/jobs/regrade.ts';
import { Button } from '../controls/elements.tsx';
import { Dialog } from '../controls/Dialog.tsx';
import { Segmented } from '../controls/fields.tsx';

function RegradeDialog({ path, onClose }: { path: string; onClose: () => void }): ReactNode {
  const model = useModel(({ info }) => info?.name);
  const [lent, setLent] = useState<string>();
  const [judge, setJudge] = useState<JudgeChoice>('none');
  // A site that can't be reached lends no judge, and the rules need none.
  useEffect(() => void runJob('companionJudgeName', document.baseURI).then(setLent, () => undefined), []);
  const hints: Record<JudgeChoice, ReactNode> = {
    none: 'The rules alone. A reply that they can’t read counts as no answer.',
    model: `${shortName(model ?? '')} reads the replies that the rules can’t. A small model is a poor judge, so read what it credits.`,
    companion: `${lent} reads the replies that the rules can’t. It is sent the question, the options and the reply.`,
  };
  const start = (): void => {
    onClose();
    void regradeLog(path, judge);
  };
  return (
    <Dialog
      open
      onOpenChange={onClose}
      title="Regrade this log"
      description="Its texts are read again by today’s rules, into a new log. Nothing is answered again, and this log stays as it is."
    >
      <Segmented
        label="Judge"
        hint={hints[judge]}
        value={judge}
        options={[
          { value: 'none', label: 'None' },
          { value: 'model', label: 'The loaded model', disabled: model === undefined },
          { value: 'companion', label: 'The companion’s', disabled: lent === undefined },
        ]}
        onChange={setJudge}
      />
      <p className="hint">
        A judge never sees the answer key. {model === undefined && 'Load a model to judge in this tab. '}
        {lent === undefined && (
          <>
            For a larger model or a server, start the page with{' '}
            <code>thinktwice serve --judge MODEL|URL</code>.
          </>
        )}
      </p>
      <div className="row">
        <Button variant="primary" className="push" onClick={start}>
          Regrade
        </Button>
      </div>
    </Dialog>
  );
}

export function RegradeButton({ path }: { path: string }): ReactNode {
  const [open, setOpen] = useState(false);
  const running = regradeTask.useState((task) => task.running);
  return (
    <>
      <Button small disabled={running} onClick={() => setOpen(true)}>
        Regrade…
      </Button>
      {open && <RegradeDialog path={path} onClose={() => setOpen(false)} />}
    </>
  );
}
