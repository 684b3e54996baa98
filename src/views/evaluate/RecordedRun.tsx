import { type ReactNode, useEffect, useMemo } from 'react';
import { modelName } from '../../report/caption.ts';
import { fetchRecorded, RECORDED_LOG, useRecorded } from '../../state/evaluate/recorded.ts';
import { loadTask } from '../../state/model.ts';
import { Badge } from '../controls/Badge.tsx';
import { Notice } from '../controls/Notice.tsx';
import { ReportView } from './ReportView.tsx';

/** The log that ships with the app. `fallback` stands until it is read, and if it can't be. */
export function RecordedRun({ fallback }: { fallback: ReactNode }): ReactNode {
  const { study } = useRecorded();
  // Loading a model ends the worker, and with it the reading.
  const loading = loadTask.useState((task) => task.running);
  useEffect(() => void fetchRecorded(), [loading]);
  const studies = useMemo(() => study && [study], [study]);
  if (!study || !studies) return fallback;
  const { header } = study;
  return (
    <section className="stack recorded" aria-label="Recorded run">
      <ReportView studies={studies} paths={[RECORDED_LOG]} badge={<Badge tone="fire">Recorded run</Badge>}>
        <Notice>
          <strong>This run ships with the app:</strong> {modelName(header)} on {header.dataset.questions}{' '}
          questions of {header.dataset.name}, saved without their text. Each grade is the answer that a reply
          states. These questions had been run before, and the intervals are not widened for that. A model
          this small tests none of the papers’ claims about 8B models. Your own results take its place: run an
          experiment, or drop a file of questions or a log anywhere on this page.
        </Notice>
      </ReportView>
    </section>
  );
}
