/** What every figure is made of. Figures are strings, so they are the same in the page and on disk. */
import { escapeXml, oneLine } from '../escape.ts';
import { wrap } from '../export.ts';
import type { DataRow } from '../table-files.ts';
import type { Trace } from '../table.ts';

/** Any CSS colour works, `var(--ink)` too. Saved figures need plain ones. */
export interface Theme {
  font: string;
  background: string;
  ink: string;
  faint: string;
  rule: string;
  /** What is under test. */
  accent: string;
  good: string;
  bad: string;
  /** For further lines of one chart. */
  others: string[];
}

/** Safe for colour-blind readers, and in grey. */
export const PAPER: Theme = {
  font: 'Helvetica, Arial, sans-serif',
  background: '#ffffff',
  ink: '#1f2128',
  faint: '#62636c',
  rule: '#e2e2e5',
  accent: '#2747b8',
  good: '#0a7566',
  bad: '#c2410c',
  others: ['#0a7566', '#9d4f9b', '#9a7200', '#62636c', '#2a86b5'],
};

export interface Look {
  theme?: Theme;
  /** Leaves out the title and caption, for a paper or page that sets its own. */
  bare?: boolean;
  /** The room, in CSS pixels. Figures other than heatmaps narrow to fit it, down to 300, and never widen. */
  width?: number;
}

/** The element with `data-mark="i"` stands for `marks[i]`. */
export interface Mark {
  label: string;
  trace: Trace;
}

export interface Figure {
  /** Fit for a file name. */
  id: string;
  title: string;
  /** The log or dataset that it is of, in a report of several. */
  subject?: string;
  caption: string;
  svg: string;
  width: number;
  height: number;
  marks: Mark[];
  data: DataRow[];
}

export type Attributes = Record<string, string | number | undefined>;

const FONT_SIZE = 12;
export const MARGIN = 16;
const CAPTION_SIZE = 10.5;
const TITLE_SIZE = 14;
const TITLE_LEADING = 18;
export const LEADING = 14;
const NARROWEST = 300;
/** A little generous, since fonts differ between viewers. */
const EMS_PER_LETTER = 0.56;
/** Running text has many spaces and narrow letters. */
const EMS_PER_CAPTION_LETTER = 0.5;
const FULL_WIDTH = /[\u1100-\u11FF\u2E80-\uD7AF\uF900-\uFAFF\uFF00-\uFF60\p{Emoji_Presentation}]/gu;

/** East Asian characters and emoji take the room of two letters, and those outside the basic plane have that length already. */
const lettersIn = (content: string): number => content.replace(FULL_WIDTH, '..').length;

export const textWidth = (content: string, size = FONT_SIZE): number =>
  lettersIn(content) * size * EMS_PER_LETTER;

/** The width of a figure that would take `full` with room to spare. */
export const widthFor = ({ width = Infinity }: Look, full: number): number =>
  Math.min(full, Math.max(NARROWEST, Math.floor(width)));

/** Lines no wider than `room`. */
export function linesOf(content: string, room: number, size = FONT_SIZE, ems = EMS_PER_LETTER): string[] {
  const most = Math.max(2, Math.floor(room / (size * ems)));
  const lines: string[] = [];
  let rest = oneLine(content).trim();
  while (rest) {
    const start = rest.slice(0, 2 * most + 4);
    let [count, first] = [most, wrap(start, most)[0]!];
    while (lettersIn(first) > most) first = wrap(start, --count)[0]!;
    lines.push(first);
    rest = rest.slice(first.length).trimStart();
  }
  return lines;
}

/** `children` are markup; attribute values are escaped here. */
export function tag(name: string, attributes: Attributes, ...children: string[]): string {
  const pairs = Object.entries(attributes).flatMap(([key, value]) => {
    if (value === undefined) return [];
    return [` ${key}="${typeof value === 'number' ? Number(value.toFixed(2)) : escapeXml(value)}"`];
  });
  return `<${name}${pairs.join('')}${children.length > 0 ? `>${children.join('')}</${name}>` : '/>'}`;
}

/** `y` is the middle of the line. */
export function text(x: number, y: number, content: string, attributes: Attributes = {}): string {
  const size = Number(attributes['font-size'] ?? FONT_SIZE);
  return tag('text', { x, y: y + size * 0.35, ...attributes }, escapeXml(content));
}

/** `y` is the middle of the first line. */
export function paragraph(
  x: number,
  y: number,
  lines: readonly string[],
  attributes: Attributes = {},
  leading = LEADING,
): string {
  return lines.map((content, at) => text(x, y + at * leading, content, attributes)).join('');
}

export const MIDDLE = { 'text-anchor': 'middle' };
export const END = { 'text-anchor': 'end' };

export function line(x1: number, y1: number, x2: number, y2: number, attributes: Attributes): string {
  return tag('line', { x1, y1, x2, y2, ...attributes });
}

export type Drawing = Omit<Figure, 'svg' | 'marks'> & { body: string[] };

export interface Pen {
  theme: Theme;
  /** Groups shapes that stand for some questions. */
  mark(mark: Mark, ...shapes: string[]): string;
}

/** Frames a drawing with its title, caption and data. */
export function figure({ theme = PAPER, bare = false }: Look, draw: (pen: Pen) => Drawing): Figure {
  const marks: Mark[] = [];
  const mark: Pen['mark'] = (entry, ...shapes) =>
    tag('g', { 'data-mark': marks.push(entry) - 1 }, tag('title', {}, escapeXml(entry.label)), ...shapes);
  const { body, ...drawing } = draw({ theme, mark });
  const { title, caption, data, width } = drawing;

  const room = width - 2 * MARGIN;
  const heading = bare ? [] : linesOf(title, room, TITLE_SIZE);
  const top = bare ? 0 : 10 + heading.length * TITLE_LEADING;
  const lines = bare ? [] : linesOf(caption, room, CAPTION_SIZE, EMS_PER_CAPTION_LETTER);
  const height = top + drawing.height + (bare ? 0 : lines.length * LEADING + MARGIN);
  const small = { 'font-size': CAPTION_SIZE, fill: theme.faint };
  const svg = tag(
    'svg',
    {
      xmlns: 'http://www.w3.org/2000/svg',
      width,
      height,
      viewBox: `0 0 ${width} ${height}`,
      'font-family': theme.font,
      'font-size': FONT_SIZE,
      fill: theme.ink,
    },
    tag('title', {}, escapeXml(title)),
    tag('desc', {}, escapeXml(caption)),
    tag('metadata', {}, escapeXml(JSON.stringify(data))),
    tag('rect', { width, height, fill: theme.background }),
    paragraph(MARGIN, MARGIN + 4, heading, { 'font-size': TITLE_SIZE, 'font-weight': 'bold' }, TITLE_LEADING),
    tag('g', { transform: `translate(0 ${top})` }, body.join('\n')),
    paragraph(MARGIN, top + drawing.height + LEADING / 2, lines, small),
  );
  return { ...drawing, svg, height, marks };
}

export interface Key {
  label: string;
  /** Draws a sample around a point. */
  sample(x: number, y: number): string;
  /** Of the sample; 16 if absent. */
  width?: number;
}

export function swatch(label: string, attributes: Attributes): Key {
  return {
    label,
    sample: (x, y) => tag('rect', { x: x - 6, y: y - 6, width: 12, height: 12, rx: 2, ...attributes }),
  };
}

/** Keys in lines that wrap; `bottom` is where the next thing may start. */
export function legend(
  keys: readonly Key[],
  left: number,
  top: number,
  right: number,
): { svg: string; bottom: number } {
  let [x, y] = [left, top + 8];
  const parts = keys.map(({ label, sample, width: sampleWidth = 16 }) => {
    const indent = sampleWidth + 5;
    const width = indent + textWidth(label, 11);
    if (x > left && x + width > right) [x, y] = [left, y + 18];
    const lines = linesOf(label, right - left - indent, 11);
    const part = sample(x + sampleWidth / 2, y) + paragraph(x + indent, y, lines, { 'font-size': 11 });
    x += width + 8;
    y += Math.max(0, lines.length - 1) * LEADING;
    return tag('g', { 'data-key': label }, part);
  });
  return { svg: parts.join(''), bottom: y + 14 };
}
