import { useLayoutEffect, useState } from 'react';

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

function measure(text: HTMLElement, from: number, to: number): Box[] {
  const origin = text.getBoundingClientRect();
  const lines = new Map<number, Box>();
  for (let index = from; index <= to; index++) {
    for (const rect of text.children[index]?.getClientRects() ?? []) {
      const top = Math.round(rect.top - origin.top);
      const left = rect.left - origin.left;
      const line = lines.get(top) ?? { left, top, width: 0, height: rect.height };
      lines.set(top, { ...line, width: left + rect.width - line.left });
    }
  }
  return [...lines.values()];
}

/** Where the tokens `from` to `to`, which are children of `text`, lie in it: one box for each line. */
export function useTokenBoxes(text: HTMLElement | null, tokens: unknown, from: number, to: number): Box[] {
  const [boxes, setBoxes] = useState<Box[]>([]);
  useLayoutEffect(() => {
    if (!text) return;
    const update = (): void => setBoxes(measure(text, from, to));
    update();
    const observer = new ResizeObserver(update);
    observer.observe(text);
    document.fonts.addEventListener('loadingdone', update);
    return () => {
      observer.disconnect();
      document.fonts.removeEventListener('loadingdone', update);
    };
  }, [text, tokens, from, to]);
  return boxes;
}
