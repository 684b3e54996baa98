import type { Settings } from '../../core/settings.ts';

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

/** Names the plug-ins that made a run, and says why the page can't go on with it. Undefined where there are none. */
export function pluginRefusal({ plugins }: Settings): string | undefined {
  if (!plugins) return undefined;
  const names = [...new Set(plugins.map(({ file, hash }) => `${file} (hash ${hash})`))];
  return (
    `It was made with the ${names.length > 1 ? 'plug-ins' : 'plug-in'} ${names.join(' and ')}. ` +
    'The page never loads a plug-in, so only the command line or the library can run it.'
  );
}
