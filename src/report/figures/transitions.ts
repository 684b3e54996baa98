import { sum } from 'd3-array';
import { captionOf } from '../caption.ts';
import { type ArmSummary, type Summary, TRANSITIONS } from '../metrics.ts';
import { signed } from '../table.ts';
import { rowLayout, spread } from './labels.ts';
import {
  type Attributes,
  END,
  figure,
  type Figure,
  legend,
  line,
  type Look,
  MARGIN,
  MIDDLE,
  swatch,
  tag,
  text,
  textWidth,
} from './svg.ts';

const BAR = { width: 420, height: 22, gap: 8 };
/** The room above a bar for the counts that don't fit in their parts. */
const RAISED_HEIGHT = 20;
const COUNT = { ...MIDDLE, 'font-size': 11 };
const NAMES = {
  stayedRight: 'right → right',
  fixed: 'wrong → right',
  fixedFromNone: 'no answer → right',
  broken: 'right → wrong',
  brokenToNone: 'right → no answer',
  stayedWrong: 'not right → wrong',
  stayedNone: 'not right → no answer',
};
type Part = keyof typeof NAMES;
const PARTS = Object.keys(NAMES) as Part[];

function partsOf({ transitions, reflection, overReflection, noAnswer }: ArmSummary): Record<Part, number[]> {
  const split = (all: number[], none: number[] = []): [stated: number[], none: number[]] => {
    const isNone = new Set(none);
    return [all.filter((index) => !isNone.has(index)), all.filter((index) => isNone.has(index))];
  };
  const [fixed, fixedFromNone] = split(transitions.fixed, reflection?.gaveNone);
  const [broken, brokenToNone] = split(transitions.broken, overReflection?.gaveNone);
  const [stayedWrong, stayedNone] = split(transitions.stayedWrong, noAnswer?.questions);
  return {
    stayedRight: transitions.stayedRight,
    fixed,
    fixedFromNone,
    broken,
    brokenToNone,
    stayedWrong,
    stayedNone,
  };
}

interface Segment {
  kind: Part;
  questions: number[];
  count: string;
  start: number;
  width: number;
  middle: number;
}

function segmentsOf(parts: Record<Part, number[]>, total: number, left: number, right: number): Segment[] {
  let end = left;
  return PARTS.filter((kind) => parts[kind].length > 0).map((kind) => {
    const questions = parts[kind];
    const [start, length] = [end, ((right - left) * questions.length) / total];
    const width = Math.max(0.5, length / 2, length - 2);
    end += length;
    return { kind, questions, count: String(questions.length), start, width, middle: start + width / 2 };
  });
}

/** Hollow, as every part is that has no answer on one side. */
const outlined = (stroke: string): Attributes & { fill: string } => ({
  fill: stroke,
  'fill-opacity': 0.04,
  stroke,
  'stroke-dasharray': '3 2',
});

/** A bar for each method: the answers that reflection kept, fixed and broke. */
export function transitionsFigure(summary: Summary, look: Look): Figure | undefined {
  const arms = summary.arms.filter(({ method, changed }) => !method.baseline && changed);
  if (arms.length === 0) return undefined;
  const split = arms.map(partsOf);
  const shown = PARTS.filter(
    (kind) => !kind.endsWith('None') || split.some((parts) => parts[kind].length > 0),
  );
  return figure(look, ({ theme, mark }) => {
    const fills = {
      stayedRight: { fill: theme.good, 'fill-opacity': 0.25 },
      fixed: { fill: theme.good },
      fixedFromNone: outlined(theme.good),
      broken: { fill: theme.bad },
      brokenToNone: outlined(theme.bad),
      stayedWrong: { fill: theme.faint, 'fill-opacity': 0.17 },
      stayedNone: outlined(theme.faint),
    };
    const layout = rowLayout(
      look,
      arms.map(({ name }) => name),
      { gap: 10, bar: BAR.width, after: 44 },
    );
    const { width, left, right } = layout;
    const key = legend(
      shown.map((kind) => swatch(NAMES[kind], fills[kind])),
      left - 2,
      8,
      right,
    );
    let bottom = key.bottom + 4;
    const bars = arms.flatMap(({ name, transitions }, row) => {
      const total = sum(TRANSITIONS, (kind) => transitions[kind].length);
      const segments = segmentsOf(split[row]!, total, left, right);
      const narrow = segments.filter(({ count, width }) => textWidth(count, 11) + 4 > width);
      const raised = spread(
        narrow.map(({ count, middle }) => ({ middle, width: textWidth(count, 11) + 7 })),
        left - 4,
        width - MARGIN,
      );
      const top = bottom;
      const y = top + layout.heightOf(name) + (narrow.length > 0 ? RAISED_HEIGHT : 0);
      const middle = y + BAR.height / 2;
      bottom = y + BAR.height + BAR.gap;
      const countOf = (segment: Segment): string => {
        const { kind, count } = segment;
        const x = raised[narrow.indexOf(segment)];
        if (x === undefined) {
          const fill = kind === 'fixed' || kind === 'broken' ? theme.background : theme.ink;
          return text(segment.middle, middle, count, { ...COUNT, fill });
        }
        const { fill } = fills[kind];
        return (
          line(x, y - 8, segment.middle, y - 1, { stroke: fill, 'stroke-width': 0.75 }) +
          text(x, y - 14, count, { ...COUNT, fill })
        );
      };
      const parts = segments.map((segment) => {
        const { kind, questions, count, start } = segment;
        return mark(
          {
            label: `${name}, ${NAMES[kind]}: ${count} of ${total}`,
            trace: { study: summary.id, arm: name, questions },
          },
          tag('rect', { x: start, y, width: segment.width, height: BAR.height, ...fills[kind] }),
          countOf(segment),
        );
      });
      const net = signed(String(transitions.fixed.length - transitions.broken.length));
      return [
        layout.draw(name, top, middle),
        ...parts,
        text(width - MARGIN, middle, net, { ...END, 'font-weight': 'bold' }),
      ];
    });
    return {
      id: 'transitions',
      title: 'What reflection fixes and breaks',
      caption: `Questions by their answer before and after reflection; net is fixed minus broken. ${captionOf(summary)}`,
      width,
      height: bottom + 6,
      body: [
        key.svg,
        text(width - MARGIN, key.bottom - 14, 'net', { ...END, 'font-size': 11, fill: theme.faint }),
        ...bars,
      ],
      data: arms.map(({ name, transitions }, row) => ({
        method: name,
        ...Object.fromEntries(TRANSITIONS.map((kind) => [kind, transitions[kind].length])),
        fixed_gave_none: split[row]!.fixedFromNone.length,
        broken_gave_none: split[row]!.brokenToNone.length,
        stayed_gave_none: split[row]!.stayedNone.length,
      })),
    };
  });
}
