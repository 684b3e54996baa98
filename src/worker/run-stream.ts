/**
 * A growing run on its way from the worker to the page. Each token crosses once, and so stays the same object in the
 * page, which draws again only what is new.
 */
import type { Run, RunToken } from '../core/run.ts';

/** Reading one message is one task of the page, and a remembered draft comes all at once. */
const TOKENS_A_PIECE = 500;

/** A phase's index, or the ghost. */
type Place = number | 'ghost';

/** Tokens that follow the first `from` at their place; then the run without its tokens. */
export type RunPiece = { place: Place; from: number; tokens: RunToken[] } | { run: Run };

function withTokens(run: Run, tokensAt: (place: Place, tokens: RunToken[]) => RunToken[]): Run {
  const { phases, ghost } = run;
  return {
    ...run,
    phases: phases.map((phase, at) => ({ ...phase, tokens: tokensAt(at, phase.tokens) })),
    ...(ghost && { ghost: { ...ghost, tokens: tokensAt('ghost', ghost.tokens) } }),
  };
}

/** Returns a function that sends a run's new tokens, and gives the run without any. */
export function tokenSender(send: (piece: RunPiece) => void): (run: Run) => Run {
  const sent = new Map<Place, RunToken[]>();
  return (run) =>
    withTokens(run, (place, tokens) => {
      const before = sent.get(place) ?? [];
      sent.set(place, tokens);
      let from = 0;
      while (from < before.length && before[from] === tokens[from]) from++;
      if (from === before.length && from === tokens.length) return [];
      do send({ place, from, tokens: tokens.slice(from, (from += TOKENS_A_PIECE)) });
      while (from < tokens.length);
      return [];
    });
}

/** `take` collects the pieces and shows each run among them. `filled` gives a run its tokens back. */
export function runReceiver(show: (run: Run) => void): {
  take: (piece: RunPiece) => void;
  filled: (run: Run) => Run;
} {
  const held = new Map<Place, RunToken[]>();
  const filled = (run: Run): Run => withTokens(run, (place, none) => held.get(place) ?? none);
  const take = (piece: RunPiece): void => {
    if ('run' in piece) return show(filled(piece.run));
    const { place, from, tokens } = piece;
    held.set(place, (held.get(place) ?? []).slice(0, from).concat(tokens));
  };
  return { take, filled };
}
