import { describe, expect, test } from 'vitest';
import { reportFigures } from '../../src/report/figures/figures.ts';
import { spread } from '../../src/report/figures/labels.ts';
import { type Figure, type Look, PAPER } from '../../src/report/figures/svg.ts';
import { CASES } from './figure-cases.ts';

const figureOf = (name: keyof typeof CASES, id: string, look: Look = {}): Figure =>
  reportFigures(CASES[name], { bare: true, ...look }).find((figure) => figure.id.endsWith(id))!;

const attribute = (element: string, name: string): string | undefined =>
  new RegExp(` ${name}="([^"]*)"`).exec(element)?.[1];

/** The boxes of a bare figure's texts, taking a letter for 0.55 em and an East Asian character for 1. */
function textsOf(svg: string) {
  return [...svg.matchAll(/<text( [^>]*)>([^<]*)<\/text>/g)].map(([, head = '', content = '']) => {
    const size = Number(attribute(head, 'font-size') ?? 12);
    const width = size * (0.55 * content.length + 0.45 * (content.match(/[\u3000-\u9FFF]/g)?.length ?? 0));
    const turned = /translate\((\S+) (\S+)\) rotate/.exec(head);
    if (turned) {
      const [x, y] = [Number(turned[1]), Number(turned[2])];
      return {
        content,
        size,
        left: x - size / 2,
        right: x + size / 2,
        top: y - width / 2,
        bottom: y + width / 2,
      };
    }
    const anchor = attribute(head, 'text-anchor');
    const left =
      Number(attribute(head, 'x')) - width * (anchor === 'end' ? 1 : anchor === 'middle' ? 0.5 : 0);
    const top = Number(attribute(head, 'y')) - 0.85 * size;
    return { content, size, left, right: left + width, top, bottom: top + size };
  });
}

const KEY = /<g data-key="([^"]*)">(.*?)<\/g>/g;

/** The shapes in each key's sample. */
const keysOf = ({ svg }: Figure) =>
  Object.fromEntries(
    [...svg.matchAll(KEY)].map(([, label, key]) => [label, key!.match(/(?<=<)(?!text)\w+/g)]),
  );

const isHeatmap = ({ id }: Figure): boolean => /thresholds|steering-/.test(id);

describe.each([undefined, 440, 360, 300])('with a width of %s', (width) => {
  test.each(Object.entries(CASES))('no text of %s leaves its figure or touches another', (_, report) => {
    for (const figure of reportFigures(report, { bare: true, width }).filter((one) => !isHeatmap(one))) {
      if (width) expect(figure.width).toBe(width);
      const texts = textsOf(figure.svg);
      const outside = texts.filter(
        ({ left, right, top, bottom }) =>
          left < 0 || top < 0 || right > figure.width || bottom > figure.height,
      );
      const touching = texts.flatMap((a, at) =>
        texts
          .slice(at + 1)
          .filter((b) => a.left < b.right + 1 && b.left < a.right + 1 && a.top < b.bottom && b.top < a.bottom)
          .map((b) => [a.content, b.content]),
      );
      expect({ id: figure.id, outside, touching }).toEqual({ id: figure.id, outside: [], touching: [] });
    }
  });

  test('every part of a transitions bar shows its count', () => {
    const { svg, marks } = figureOf('rare', 'transitions', { width });
    const parts = svg.match(/<g data-mark.*?<\/g>/g)!;
    expect(marks.map(({ trace }) => trace.questions.length)).toEqual([115, 1, 1, 1, 1, 1]);
    expect(parts.map((part) => textsOf(part)[0]?.content)).toEqual(['115', '1', '1', '1', '1', '1']);
    for (const part of parts.slice(1)) {
      expect(textsOf(part)[0]!.bottom).toBeLessThan(Number(attribute(/<rect[^>]*>/.exec(part)![0], 'y')));
      expect(part).toContain('<line');
    }
  });

  test.each([
    ['perfect', 'frontier', ['never', 'always']],
    ['controls', 'trade-off-layer-1', ['α = 4.5']],
  ] as const)('labels at 100%% in %s stay clear of the legend', (name, id, labels) => {
    const { svg } = figureOf(name, id, { width });
    const legendBottom = Math.max(...textsOf(svg.match(KEY)!.join('')).map(({ bottom }) => bottom));
    for (const label of labels)
      expect(textsOf(svg).find(({ content }) => content === label)!.top).toBeGreaterThan(legendBottom + 10);
  });
});

describe('a narrow figure', () => {
  test('is never wider than a saved one, nor narrower than 300', () => {
    const widths = (width?: number) => reportFigures(CASES.plain, { width }).map((figure) => figure.width);
    expect(widths()).toEqual([538, 547, 560, 760]);
    expect(widths(2000)).toEqual([538, 547, 560, 760]);
    expect(widths(320.6)).toEqual([320, 320, 320, 320]);
    expect(widths(0)).toEqual([300, 300, 300, 300]);
  });

  test.each(['scores', 'frontier'])('keeps the font sizes of %s, with fewer ticks', (id) => {
    const [wide, narrow] = [undefined, 300].map((width) => textsOf(figureOf('plain', id, { width }).svg));
    const sizes = (texts: typeof wide) => new Set(texts!.map(({ size }) => size));
    const ticks = (texts: typeof wide) => texts!.filter(({ content }) => /^\d+$/.test(content)).length;
    expect(sizes(narrow)).toEqual(sizes(wide));
    expect(ticks(narrow)).toBeLessThan(ticks(wide));
  });

  test('wraps a caption with wide characters, and loses none of it', () => {
    const { svg, caption } = figureOf('longNames', 'frontier', { bare: false, width: 300 });
    const lines = textsOf(svg).filter(({ size }) => size === 10.5);
    expect(
      lines
        .map(({ content }) => content)
        .join('')
        .replaceAll(' ', ''),
    ).toBe(caption.replaceAll(' ', ''));
    for (const { content, right } of lines) if (content.includes('算')) expect(right).toBeLessThan(300);
  });
});

describe('a legend shows what is drawn', () => {
  test('for controls at one α and at several', () => {
    expect(keysOf(figureOf('controls', 'trade-off-layer-1'))).toEqual({
      trigger: ['line', 'circle'],
      shuffled: ['circle'],
      random: ['circle'],
      prompted: ['path'],
    });
    expect(keysOf(figureOf('controlLines', 'trade-off-layer-1')).random).toEqual(['line', 'circle']);
  });

  test('for the frontier and the training share', () => {
    expect(keysOf(figureOf('plain', 'frontier'))).toEqual({
      'fires on uncertainty, w = 1': ['line', 'circle'],
      'fires at random': ['line'],
      'τ = 2.1': ['circle'],
    });
    expect(keysOf(figureOf('shares', 'training-share'))).toEqual({
      'steer (trigger)': ['line', 'circle'],
      vanilla: ['circle'],
    });
  });
});

describe('controls in the trade-off', () => {
  const { svg, data } = figureOf('controls', 'trade-off-layer-1');

  test('have both intervals, on the axes and beside the bars that they tie with', () => {
    const rules = svg.match(new RegExp(`<line [^>]*stroke="${PAPER.rule}"/>`, 'g'))!;
    const read = (rule: string, name: string) => Number(attribute(rule, name));
    const [left, right] = [read(rules[0]!, 'x1'), read(rules[0]!, 'x2')];
    const [bottom, top] = [read(rules[0]!, 'y1'), read(rules.at(-1)!, 'y1')];
    const bars = ['shuffled', 'random'].map((source, at) => {
      const pattern = new RegExp(`d="M(\\S+) (\\S+?)L(\\S+) (\\S+?)M[^>]*stroke="${PAPER.others[at]}"`, 'g');
      const [across, up] = [...svg.matchAll(pattern)].map((match) => match.slice(1).map(Number));
      const row = data.find((entry) => entry.source === source)!;
      expect(across![0]).toBeCloseTo(left, 0);
      expect(across![2]).toBeGreaterThan(left + 50);
      expect(across![2]).toBeLessThanOrEqual(right);
      expect(up![1]).toBeCloseTo(bottom + (top - bottom) * Number(row.reflection_high), 0);
      expect(up![3]).toBeCloseTo(bottom + (top - bottom) * Number(row.reflection_low), 0);
      return up![0]!;
    });
    expect(Math.abs(bars[0]! - bars[1]!)).toBeGreaterThan(2);
  });

  test('show from under a dot at the same place', () => {
    const dots = svg.replace(KEY, '').match(/<circle[^>]*>/g)!;
    const placeOf = (dot: string) => `${attribute(dot, 'cx')} ${attribute(dot, 'cy')}`;
    const tied = dots.filter((dot) => placeOf(dot) === placeOf(dots[0]!));
    expect(tied.map((dot) => attribute(dot, 'r'))).toEqual(['8.5', '6', '4']);
  });
});

test('strengths with the same rates share a label', () => {
  expect(figureOf('controls', 'trade-off-layer-1').svg).toContain('>α = 0.25, 0.5<');
});

test('crowded labels move apart evenly, and back from an edge', () => {
  const at = (...middles: number[]) =>
    spread(
      middles.map((middle) => ({ middle, width: 10 })),
      0,
      100,
    );
  expect(at(20, 49, 51)).toEqual([20, 45, 55]);
  expect(at(97, 98, 99)).toEqual([75, 85, 95]);
});
