import { Check, Download, WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { formatBytes } from '../../core/progress.ts';
import { loadTask, shortName } from '../../state/model.ts';
import {
  type OfflinePlan,
  offlineTask,
  planBytes,
  planOffline,
  prepareOffline,
  useOffline,
} from '../../state/offline.ts';
import { Badge } from '../controls/Badge.tsx';
import { Button } from '../controls/Button.tsx';
import { FailureNotice } from '../controls/Notice.tsx';
import { TaskProgress } from '../controls/TaskProgress.tsx';
import { Row, Section } from './Section.tsx';

const amountOf = (bytes?: number): string =>
  bytes === undefined ? 'out of reach' : bytes > 0 ? formatBytes(bytes) : 'stored';

function Plan({ plan: { app, model, trigger, encoderBytes } }: { plan: OfflinePlan }): ReactNode {
  const appAmount = amountOf(app.stored === 'current' ? 0 : app.missingBytes);
  return (
    <ul className="storage-list">
      <Row
        name="App and runtimes"
        note={app.stored === 'earlier' ? 'the stored copy is of an earlier version' : undefined}
        amount={appAmount}
      />
      <Row name="Model" note={shortName(model.name)} amount={amountOf(model.bytes)} />
      {trigger ? (
        <>
          <Row
            name="Trigger"
            note={trigger.name}
            amount={trigger.isStarter && appAmount !== 'stored' ? 'with the app' : 'stored'}
          />
          <Row name="Encoder" note={shortName(trigger.card.encoder.name)} amount={amountOf(encoderBytes)} />
        </>
      ) : (
        <Row name="Trigger" note="this model has none, and steers with each question’s own pair" amount="" />
      )}
    </ul>
  );
}

function NextStep(): ReactNode {
  const { plan, ready } = useOffline();
  const loading = loadTask.useState((task) => task.running);
  if (ready) {
    return (
      <p className="row" role="status">
        <Badge tone="good">
          <Check aria-hidden /> Ready for offline
        </Badge>
        <span className="hint">Open this same address in this browser.</span>
      </p>
    );
  }
  const bytes = plan && planBytes(plan);
  return (
    <div className="row">
      <Button
        variant={plan ? 'primary' : 'plain'}
        disabled={loading}
        onClick={() => void (plan ? prepareOffline(plan) : planOffline())}
      >
        {bytes ? <Download aria-hidden /> : <WifiOff aria-hidden />}
        {plan ? `Store all of it · ${bytes ? formatBytes(bytes) : 'no download'}` : 'Prepare for offline'}
      </Button>
      {!plan && <span className="hint">States the size first.</span>}
    </div>
  );
}

export function Offline(): ReactNode {
  const plan = useOffline((offline) => offline.plan);
  const { running, failure } = offlineTask.useState();
  return (
    <Section title="Offline" hint="Keep the page and the chosen model working with no network and no server.">
      {plan && <Plan plan={plan} />}
      <FailureNotice failure={failure} />
      <TaskProgress task={offlineTask} label={plan ? 'Preparing for offline' : 'Looking up the sizes'} />
      {!running && <NextStep />}
    </Section>
  );
}
