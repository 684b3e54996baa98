import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { DocumentStore } from './document/store.ts';
import { keptAs } from './kept.ts';

export type Theme = 'light' | 'dark';

/** The parts of the Evaluate tab. */
export const SECTIONS = ['setup', 'result', 'thresholds', 'questions', 'details', 'export'] as const;
export type Section = (typeof SECTIONS)[number];

export type DialogName = 'model' | 'questions' | 'storage' | 'bench' | 'share';

interface ViewState {
  /** The id of the open tab. */
  tab: string;
  section: Section;
  /** What the Train tab trains. */
  trains: 'trigger' | 'model';
  /** How many questions the next pairs are made from. */
  pairsLimit: number;
  dialog?: DialogName;
  /** A link, a case or a logged answer, which stands in for the user's own document in some tabs. */
  opened?: DocumentStore;
  /** The step of the open case, while it is presented. */
  talkStep?: number;
  /** What is worth saying of the files that were opened last. */
  fileNotes: string[];
  /** Absent while the page follows the system. */
  theme?: Theme;
}

export const useView = create<ViewState>()(
  persist(
    (): ViewState => ({
      tab: 'deliberate',
      section: 'result',
      trains: 'trigger',
      pairsLimit: 40,
      fileNotes: [],
    }),
    keptAs('thinktwice.view', ({ theme, pairsLimit }) => ({ theme, pairsLimit })),
  ),
);

export function openTab(tab: string): void {
  useView.setState({ tab });
}

export function openSection(section: Section): void {
  useView.setState({ tab: 'evaluate', section });
}

/** Without a name, it closes the one that is open. */
export function openDialog(dialog?: DialogName): void {
  useView.setState({ dialog });
}
