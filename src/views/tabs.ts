import { type ComponentType, lazy } from 'react';
import { DeliberateTab } from './deliberate/DeliberateTab.tsx';

/** The page's tabs, in order. All but the first load when they are opened. */
export const TABS: { id: string; label: string; View: ComponentType }[] = [
  { id: 'deliberate', label: 'Deliberate', View: DeliberateTab },
  { id: 'steer', label: 'Steer', View: lazy(() => import('./steer/SteerTab.tsx')) },
  { id: 'evaluate', label: 'Evaluate', View: lazy(() => import('./evaluate/EvaluateTab.tsx')) },
  { id: 'cases', label: 'Cases', View: lazy(() => import('./cases/CasesTab.tsx')) },
  { id: 'train', label: 'Train', View: lazy(() => import('./train/TrainTab.tsx')) },
];
