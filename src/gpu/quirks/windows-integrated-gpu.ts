/**
 * Chrome on Windows ignores `powerPreference` (Chromium issue 369219127), and so gives a laptop's integrated GPU.
 * Only the user can change that, and an adapter does not tell whether it is integrated.
 */

const MAKERS_OF_INTEGRATED_GPUS = ['intel', 'amd'];

export function integratedGpuAdvice(userAgent: string, vendor: string): string | undefined {
  if (!/Windows.*Chrome\//.test(userAgent) || !MAKERS_OF_INTEGRATED_GPUS.includes(vendor)) return undefined;
  return (
    'On Windows this browser may have chosen an integrated GPU. If this computer has a faster one, ' +
    'turn on chrome://flags/#force-high-performance-gpu and restart the browser.'
  );
}
