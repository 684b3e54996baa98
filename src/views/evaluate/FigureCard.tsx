import {
  type ReactNode,
  type SyntheticEvent,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from 'react';
import type { Figure, Look, Mark, Theme } from '../../report/figures/svg.ts';
import { toCsv } from '../../report/table-files.ts';
import { inspect } from '../../state/evaluate/inspect.ts';
import { type Export, ExportMenu } from './ExportMenu.tsx';

/** At the default scale, a figure 6 inches wide has over 300 dots per inch. Needs the page, not a worker. */
async function figurePng({ svg, width, height }: Figure, scale = 4): Promise<Blob> {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(width * scale, height * scale);
  canvas.getContext('2d')!.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: 'image/png' });
}

const PAGE: Theme = {
  font: 'inherit',
  background: 'var(--card)',
  ink: 'var(--ink)',
  faint: 'var(--ink-faint)',
  rule: 'var(--rule)',
  accent: 'var(--accent)',
  good: 'var(--good)',
  bad: 'var(--bad)',
  others: ['var(--good)', 'var(--violet)', 'var(--fire)', 'var(--ink-faint)', 'var(--ink-soft)'],
};

/** Drawn once for the page, and again in a paper's colours for each export. */
export type Draw = (look: Look) => Figure | undefined;

function figureExports(id: string, draw: Draw): Export[] {
  return [
    { label: 'SVG', file: `${id}.svg`, content: () => `${draw({})!.svg}\n` },
    { label: 'SVG without caption', file: `${id}.svg`, content: () => `${draw({ bare: true })!.svg}\n` },
    { label: 'PNG', file: `${id}.png`, content: () => figurePng(draw({})!) },
    { label: 'Its data, as CSV', file: `${id}.csv`, content: () => toCsv(draw({})!.data) },
  ];
}

interface DrawingProps {
  figure: Figure;
  onMark?: (mark: Mark) => void;
  /** Gets the width that the drawing has, in pixels. */
  onRoom: (width: number) => void;
}

function Drawing({ figure, onMark, onRoom }: DrawingProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const focused = useRef<string>(undefined);
  const { svg, marks, width } = figure;
  const markup = useMemo(() => ({ __html: svg }), [svg]);
  useEffect(() => {
    for (const element of frame.current!.querySelectorAll<SVGElement>('[data-mark]')) {
      element.setAttribute('role', 'button');
      element.tabIndex = 0;
      // A figure that fills in is drawn anew, which would drop the keyboard's place.
      if (element.dataset.mark === focused.current && document.activeElement === document.body)
        element.focus({ preventScroll: true });
    }
  }, [svg]);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => onRoom(Math.floor(entry!.contentRect.width)));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [onRoom]);
  const markAt = ({ target }: SyntheticEvent): string | undefined =>
    (target as Element).closest<SVGElement>('[data-mark]')?.dataset.mark;
  const open = (event: SyntheticEvent): void => {
    const mark = marks[Number(markAt(event))];
    if (!mark) return;
    event.preventDefault();
    onMark?.(mark);
    inspect(mark.label, mark.trace);
  };
  return (
    <div
      ref={frame}
      className="drawing"
      style={{ '--width': `${width}px` } as object}
      onClick={open}
      onKeyDown={(event) => (event.key === 'Enter' || event.key === ' ') && open(event)}
      onFocus={(event) => (focused.current = markAt(event))}
      onBlur={({ target }) => target.isConnected && (focused.current = undefined)}
      // Figures escape every text that they hold.
      dangerouslySetInnerHTML={markup}
    />
  );
}

interface Props {
  draw: Draw;
  /** Follows the title, where the page has several such figures. */
  subject?: string;
  className?: string;
  /** How to read it. */
  note?: string;
  onMark?: (mark: Mark) => void;
  /** Controls, which stand beside or below the drawing. */
  children?: ReactNode;
}

export function FigureCard({ draw, subject, className = '', note, onMark, children }: Props): ReactNode {
  const [width, setWidth] = useState<number>();
  const figure = useMemo(() => draw({ theme: PAGE, bare: true, width }), [draw, width]);
  if (!figure) return null;
  const title = subject ? `${figure.title}, ${subject}` : figure.title;
  return (
    <section className={`card panel ${className}`} aria-label={title}>
      <div className="panel-head">
        <h3>{title}</h3>
        <ExportMenu subject={title} exports={figureExports(figure.id, draw)} />
      </div>
      <Drawing {...{ figure, onMark }} onRoom={setWidth} />
      {children}
      {note && <p className="hint">{note}</p>}
    </section>
  );
}
