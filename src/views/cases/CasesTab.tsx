import '../runs/runs.css';
import '../steer/steer.css';
import './cases.css';
import { type ReactNode, useEffect } from 'react';
import { listOwn, loadGallery } from '../../state/cases/shelf.ts';
import { loadTask } from '../../state/model.ts';
import { useCurrentReceived } from '../../state/share/received.ts';
import { useView } from '../../state/view.ts';
import { CaseLists } from './CaseLists.tsx';
import { CaseView } from './CaseView.tsx';

export default function CasesTab(): ReactNode {
  const received = useCurrentReceived();
  const open = useView((view) => view.caseOpen);
  // Loading a model ends the worker, and with it any listing.
  const loading = loadTask.useState((task) => task.running);
  useEffect(() => void Promise.all([loadGallery(), listOwn()]), [loading]);
  return open && received?.scene.runs.length ? <CaseView received={received} /> : <CaseLists />;
}
