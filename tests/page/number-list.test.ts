import { expect, test } from 'vitest';
import { parseNumberList } from '../../src/state/evaluate/number-list.ts';

test.each([
  ['0.6, 0.8, 1', [0.6, 0.8, 1]],
  ['0.6,0.8', [0.6, 0.8]],
  ['0,6; 0,8', [0.6, 0.8]],
  ['0,6 0,8 1', [0.6, 0.8, 1]],
  ['0,6, −0,8', [0.6, -0.8]],
  ['0,6;', [0.6]],
  ['1,2,3', [1, 2, 3]],
  ['1, 2,', [1, 2]],
  ['', []],
  ['0,6', undefined],
  ['0,6; 0.8', undefined],
  ['0,6,0,8', undefined],
  ['1, x', [1, NaN]],
])('%j is %j', (text, list) => expect(parseNumberList(text)).toEqual(list));

test('whole numbers have no decimal comma', () =>
  expect(parseNumberList('5,10; 20', true)).toEqual([5, 10, 20]));
