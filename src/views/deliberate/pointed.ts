import { create } from 'zustand';

/** The draft's token under the pointer or the arrow keys, which links text, curve and alternatives. */
export const usePointed = create<{ index?: number }>(() => ({}));

export function pointAt(index: number | undefined): void {
  if (usePointed.getState().index !== index) usePointed.setState({ index });
}
