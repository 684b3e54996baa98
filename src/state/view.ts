import { create } from 'zustand';
import { persist } from 'zustand/middleware';

export type Theme = 'light' | 'dark';

interface ViewState {
  /** The id of the open tab. */
  tab: string;
  /** Absent while the page follows the system. */
  theme?: Theme;
  pickerOpen: boolean;
  /** Whether the Cases tab shows one case, and not its lists. */
  caseOpen: boolean;
}

export const useView = create<ViewState>()(
  persist((): ViewState => ({ tab: 'deliberate', pickerOpen: false, caseOpen: false }), {
    name: 'thinktwice.view',
    version: 1,
    partialize: ({ theme }) => ({ theme }),
  }),
);

export function openTab(tab: string): void {
  useView.setState({ tab });
}

export function setPickerOpen(pickerOpen: boolean): void {
  useView.setState({ pickerOpen });
}
