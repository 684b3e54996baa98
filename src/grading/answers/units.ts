import { singularOf } from './words.ts';

export interface Unit {
  dimension: string;
  /** The unit's size in its dimension's first unit. */
  size: number;
}

const SIZES: Record<string, Record<string, number>> = {
  length: {
    'm meter metre': 1,
    'mm millimeter millimetre': 1e-3,
    'cm centimeter centimetre': 0.01,
    'km kilometer kilometre': 1e3,
    inch: 0.0254,
    'ft foot feet': 0.3048,
    'yd yard': 0.9144,
    'mi mile': 1609.344,
  },
  mass: {
    'g gram': 1,
    'mg milligram': 1e-3,
    'kg kilogram kilo': 1e3,
    tonne: 1e6,
    'oz ounce': 28.349523125,
    'lb lbs pound': 453.59237,
  },
  volume: { 'l liter litre': 1, 'ml milliliter millilitre': 1e-3 },
  time: {
    's sec second': 1,
    'ms millisecond': 1e-3,
    'min minute': 60,
    'h hr hrs hour': 3600,
    day: 86_400,
    week: 604_800,
  },
  calendar: { month: 1, 'yr year': 12, decade: 120, century: 1200 },
  speed: { 'm/s': 1, 'km/h kph kmh': 1 / 3.6, 'mph mi/h': 0.44704 },
  angle: { '° deg degree': 1, 'rad radian': 180 / Math.PI },
  celsius: { '°c celsius': 1 },
  fahrenheit: { '°f fahrenheit': 1 },
  money: { 'dollar usd euro eur': 1, 'cent ¢': 0.01 },
  share: { '% percent': 0.01 },
};
const UNITS = new Map(
  Object.entries(SIZES).flatMap(([dimension, units]) =>
    Object.entries(units).flatMap(([names, size]) =>
      names.split(' ').map((name) => [name, { dimension, size }] as const),
    ),
  ),
);

function simpleUnitOf(name: string): Unit | undefined {
  return UNITS.get(name) ?? UNITS.get(singularOf(name));
}

/** A unit by any of its names: "km", "square feet", "cm^3", "miles per hour". */
export function unitOf(text: string): Unit | undefined {
  const name = text
    .toLowerCase()
    .replace(/^(?:degrees? |° )(?=[cf]\b)/, '°')
    .replace(/^degrees? (?=cel|fah)/, '')
    .replace('per cent', '%');
  const known = simpleUnitOf(name);
  if (known) return known;
  const [above, below] = name.split(/\/| per | an? /).map(simpleUnitOf);
  if (above && below) {
    const dimension = `${above.dimension}/${below.dimension}`.replace('length/time', 'speed');
    return { dimension, size: above.size / below.size };
  }
  const power = /^(?:square|sq) |\^\{?2\}?$/.test(name) ? 2 : /^cubic |\^\{?3\}?$/.test(name) ? 3 : 0;
  const base = simpleUnitOf(name.replace(/^\w+ |\^.*/, ''));
  if (power === 0 || base?.dimension !== 'length') return undefined;
  return power === 2
    ? { dimension: 'area', size: base.size ** 2 }
    : { dimension: 'volume', size: 1e3 * base.size ** 3 };
}

/** The longest unit that a text starts with, as written. */
export function unitAt(text: string): string | undefined {
  const words =
    /^ ?([%¢]|° ?[CF]\b|°|[a-z][a-z/]{0,20}(?:\^\{?\d\}?)?(?: [a-z]{1,12}){0,2})/i
      .exec(text)?.[1]!
      .split(' ') ?? [];
  return [3, 2, 1].map((count) => words.slice(0, count).join(' ')).find(unitOf);
}
