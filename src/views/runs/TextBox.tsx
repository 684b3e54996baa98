import { type ComponentProps, type ReactNode, useEffect, useLayoutEffect, useRef } from 'react';

/** A box that is scrolled to within this many pixels of its end is at its end. */
const END_SLACK = 24;

/** Scrolls the box alone. `scrollIntoView` would also move the page, from under the pointer. */
function reveal(box: HTMLElement, index: number): void {
  const token = box.querySelector(`[data-index="${index}"]`)?.getBoundingClientRect();
  const { top, bottom, height } = box.getBoundingClientRect();
  if (token && (token.top < top || token.bottom > bottom)) box.scrollTop += token.top - top - height / 2;
}

interface Props extends ComponentProps<'div'> {
  /** The token that is brought into sight when this changes. */
  sought?: number;
  /** While the text grows, the box keeps to its end, unless the reader has scrolled away. */
  follows: boolean;
}

/** A passage in a frame of limited height. */
export function TextBox({ sought, follows, className = '', ...rest }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (sought !== undefined) reveal(box.current!, sought);
  }, [sought]);
  useEffect(() => {
    if (!follows) return;
    const frame = box.current!;
    let height = 0;
    const observer = new ResizeObserver(() => {
      const wasAtEnd = frame.scrollTop + frame.clientHeight >= height - END_SLACK;
      height = frame.scrollHeight;
      if (wasAtEnd) frame.scrollTop = height;
    });
    observer.observe(frame.firstElementChild!);
    return () => observer.disconnect();
  }, [follows]);
  return <div ref={box} className={`text-box ${className}`} role="group" tabIndex={0} {...rest} />;
}
