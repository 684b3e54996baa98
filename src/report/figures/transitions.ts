import { max, sum } from 'd3-array';
import { captionOf } from '../caption.ts';
import { type ArmSummary, type Summary, TRANSITIONS } from '../metrics.ts';
import { signed } from '../table.ts';
import {
  type Attributes,
  END,
  figure,
  type Figure,
  legend,
  type Look,
  MARGIN,
  MIDDLE,
  swatch,
  tag,
  text,
  textWidth,
} from './svg.ts';

const BAR = { width: 420, height: 22, step: 30 };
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

/** Hollow, as every part is that has no answer on one side. */
const outlined = (stroke: string): Attributes => ({
  fill: stroke,
  'fill-opacity': 0.04,
  stroke,
  'stroke-dasharray': '3 2',
});

/** A bar for each method: the answers that reflection kept, fixed and broke. */
export function transitionsFigure(summary: Summary, look: Look = {}): Figure | undefined {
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
    const left = Math.ceil(MARGIN + max(arms, ({ name }) => textWidth(name))! + 10);
    const width = left + BAR.width + 44 + MARGIN;
    const key = legend(
      shown.map((kind) => swatch(NAMES[kind], fills[kind])),
      left - 2,
      8,
      left + BAR.width,
    );
    const bars = arms.flatMap(({ name, transitions }, row) => {
      const y = key.bottom + 4 + row * BAR.step;
      const middle = y + BAR.height / 2;
      const total = sum(TRANSITIONS, (kind) => transitions[kind].length);
      let x = left;
      const parts = PARTS.filter((kind) => split[row]![kind].length > 0).map((kind) => {
        const questions = split[row]![kind];
        const [start, length, count] = [x, (BAR.width * questions.length) / total, String(questions.length)];
        const ink = kind === 'fixed' || kind === 'broken' ? theme.background : theme.ink;
        x += length;
        return mark(
          {
            label: `${name}, ${NAMES[kind]}: ${count} of ${total}`,
            trace: { study: summary.id, arm: name, questions },
          },
          tag('rect', { x: start, y, width: Math.max(0.5, length - 2), height: BAR.height, ...fills[kind] }),
          textWidth(count, 11) + 3 < length
            ? text(start + length / 2, middle, count, { ...MIDDLE, 'font-size': 11, fill: ink })
            : '',
        );
      });
      const net = signed(String(transitions.fixed.length - transitions.broken.length));
      return [
        text(left - 10, middle, name, END),
        ...parts,
        text(width - MARGIN, middle, net, { ...END, 'font-weight': 'bold' }),
      ];
    });
    return {
      id: 'transitions',
      title: 'What reflection fixes and breaks',
      caption: `Questions by their answer before and after reflection; net is fixed minus broken. ${captionOf(summary)}`,
      width,
      height: key.bottom + arms.length * BAR.step + 10,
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
