/** A token's text with its white space made visible. */
export function tokenLabel(text: string): string {
  return text === '' ? '…' : text.replaceAll('\n', '↵').replaceAll('\t', '⇥').replaceAll(' ', '␣');
}

export function formatPercent(share: number): string {
  return share > 0 && share < 0.005 ? '<1%' : `${Math.round(100 * share)}%`;
}

export function countTokens(count: number): string {
  return `${count} ${count === 1 ? 'token' : 'tokens'}`;
}
