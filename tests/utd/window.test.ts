import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { firingPoint, peakMean, tauForRate, windowMeans } from '../../src/utd/threshold.ts';

describe('the window rule', () => {
  it('has no mean until w tokens exist', () => {
    expect(windowMeans([9, 0, 0, 3], 3)).toEqual([null, null, 3, 1]);
    expect(firingPoint([9, 0, 0, 3], 3, 2)).toBe(2);
  });

  it('fires only strictly above τ', () => {
    expect(firingPoint([1, 3, 1], 2, 2)).toBeNull();
    expect(firingPoint([1, 3, 1], 2, 2 - 1e-12)).toBe(1);
  });

  it('judges a short draft once, on all its tokens, and only when it has ended', () => {
    expect(windowMeans([4, 0], 3)).toEqual([null, 2]);
    expect(firingPoint([4, 0], 3, 1)).toBe(1);
    expect(firingPoint([4, 0], 3, 3)).toBeNull();
    expect(firingPoint([4, 0], 3, 1, false)).toBeNull();
  });

  it('reads single tokens at w = 1', () => {
    expect(firingPoint([0, 0, 2], 1, 1)).toBe(2);
  });

  it('never fires on an empty draft', () => {
    expect(firingPoint([], 3, -1)).toBeNull();
    expect(peakMean([], 3)).toBeNull();
  });

  it('fires for exactly the τ below the peak', () => {
    const values = fc.array(fc.double({ min: 0, max: 9, noNaN: true }), { minLength: 1, maxLength: 20 });
    fc.assert(
      fc.property(values, fc.integer({ min: 1, max: 25 }), (series, window) => {
        const peak = peakMean(series, window);
        expect(firingPoint(series, window, peak)).toBeNull();
        expect(firingPoint(series, window, peak - 1e-9)).not.toBeNull();
      }),
      { seed: 1 },
    );
  });
});

describe('τ for a rate', () => {
  it('is a short number between two peaks', () => {
    expect(tauForRate([0.31, 1.4321, 0.9123, 0.7011, 0.2], 0.4)).toEqual({ tau: 0.81, fired: 2, total: 5 });
  });

  it('comes as near to the rate as any τ can', () => {
    const peak = fc.option(fc.oneof(fc.constantFrom(0, 1), fc.double({ min: 0, max: 3, noNaN: true })));
    const peaks = fc.array(peak, { maxLength: 15 }).map((rest) => [1, ...rest]);
    fc.assert(
      fc.property(peaks, fc.integer({ min: 0, max: 20 }), (all, twentieths) => {
        const firing = (tau) => all.filter((value) => value !== null && value > tau).length;
        const miss = (tau) => Math.abs(firing(tau) - (twentieths / 20) * all.length);
        const { tau, fired } = tauForRate(all, twentieths / 20);
        expect(fired).toBe(firing(tau));
        expect(miss(tau)).toBe(Math.min(...[-1, ...all.filter((value) => value !== null)].map(miss)));
      }),
      { seed: 2, numRuns: 300 },
    );
  });

  it('refuses a percentage, and drafts that are all empty', () => {
    expect(() => tauForRate([1], 40)).toThrow(/from 0 to 1/);
    expect(() => tauForRate([null], 0.4)).toThrow(/empty/);
  });
});
