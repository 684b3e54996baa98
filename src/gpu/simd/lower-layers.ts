/**
 * Steering changes nothing below its lowest layer, so a text that is read at many α is the same there each time. This keeps
 * what those layers gave for each token, and a later pass starts above them with the same bits.
 */
import type { InputToken } from '../transformer.ts';

const MOST_BYTES = 64e6;

/** A token after one series of tokens. */
export interface KnownToken {
  next: Map<number, KnownToken>;
  /** From the first layer up: its keys and values before their rotation, and its output. */
  layers: { keysAndValues: Float32Array; output: Float32Array }[];
}

const unknownToken = (): KnownToken => ({ next: new Map(), layers: [] });

export class LowerLayers {
  private start = unknownToken();
  private count = 0;
  private readonly mostTokens: number;

  /** `bytesPerToken` is for all of a token's layers. */
  constructor(bytesPerToken: number) {
    this.mostTokens = MOST_BYTES / bytesPerToken;
  }

  /** The entry of each token. Empty unless all are steered, given, and early enough in their text to be kept. */
  entriesOf(tokens: readonly InputToken[]): KnownToken[] {
    if (!tokens.every(({ steer, text, position }) => steer && text && position < this.mostTokens * 0.75))
      return [];
    if (this.count > this.mostTokens) [this.start, this.count] = [unknownToken(), 0];
    return tokens.map(({ text, position }) => {
      let entry = this.start;
      for (const id of text!.slice(0, position + 1)) {
        if (!entry.next.has(id)) {
          entry.next.set(id, unknownToken());
          this.count++;
        }
        entry = entry.next.get(id)!;
      }
      return entry;
    });
  }
}
