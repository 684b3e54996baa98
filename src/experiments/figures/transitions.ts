import { max, sum } from 'd3-array';
import { captionOf } from '../report/caption.ts';
import { type Summary, type Transition, TRANSITIONS } from '../report/metrics.ts';
import { signed } from '../report/table.ts';
import {
  END,
  type Figure,
  figure,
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
const NAMES: Record<Transition, string> = {
  stayedRight: 'right → right',
  fixed: 'wrong → right',
  broken: 'right → wrong',
  stayedWrong: 'wrong → wrong',
};

/** A bar for each method: the answers that reflection kept, fixed and broke. */
export function transitionsFigure(summary: Summary, look: Look = {}): Figure | undefined {
  const arms = summary.arms.filter(({ settings, changed }) => settings.method !== 'vanilla' && changed);
  if (arms.length === 0) return undefined;
  return figure(look, ({ theme, mark }) => {
    const fills = {
      stayedRight: { fill: theme.good, 'fill-opacity': 0.25 },
      fixed: { fill: theme.good },
      broken: { fill: theme.bad },
      stayedWrong: { fill: theme.faint, 'fill-opacity': 0.17 },
    };
    const left = Math.ceil(MARGIN + max(arms, ({ name }) => textWidth(name))! + 10);
    const width = left + BAR.width + 44 + MARGIN;
    const key = legend(
      TRANSITIONS.map((kind) => swatch(NAMES[kind], fills[kind])),
      left - 2,
      8,
      width,
    );
    const bars = arms.flatMap(({ name, transitions }, row) => {
      const y = key.bottom + 4 + row * BAR.step;
      const middle = y + BAR.height / 2;
      const total = sum(TRANSITIONS, (kind) => transitions[kind].length);
      let x = left;
      const parts = TRANSITIONS.filter((kind) => transitions[kind].length > 0).map((kind) => {
        const questions = transitions[kind];
        const [start, length, count] = [x, (BAR.width * questions.length) / total, String(questions.length)];
        const ink = kind === 'fixed' || kind === 'broken' ? theme.background : theme.ink;
        x += length;
        return mark(
          {
            label: `${name}, ${NAMES[kind]}: ${count} of ${total}`,
            trace: { study: summary.id, arm: name, questions },
          },
          tag('rect', { x: start, y, width: Math.max(0.5, length - 1), height: BAR.height, ...fills[kind] }),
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
      data: arms.map(({ name, transitions }) => ({
        method: name,
        ...Object.fromEntries(TRANSITIONS.map((kind) => [kind, transitions[kind].length])),
      })),
    };
  });
}
