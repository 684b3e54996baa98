/**
 * Two browsers report 10 GiB, less than an 8B model takes while it loads. Chrome reports at most that much beyond the
 * usage, whatever the disk has. In Firefox it is a real limit, which persistent storage lifts.
 */
import { UserError } from '../core/errors.ts';
import { formatBytes, unlessAborted } from '../core/progress.ts';

const CAP = 10 * 2 ** 30;

type Storage = Pick<StorageManager, 'estimate' | 'persist' | 'persisted'>;

/** Whether the estimate is only a lower bound. Firefox's looks the same while nothing is stored. */
export const isCapped = ({ quota, usage = 0 }: StorageEstimate): boolean => quota === usage + CAP;

const canBeLifted = async (storage: Storage, { quota }: StorageEstimate): Promise<boolean> =>
  quota === CAP && !(await storage.persisted());

/** The bytes that can still be stored; undefined where the browser does not tell. */
export async function freeStorage(storage: Storage = navigator.storage): Promise<number | undefined> {
  const estimate = await storage.estimate();
  if (!estimate.quota || isCapped(estimate) || (await canBeLifted(storage, estimate))) return undefined;
  return estimate.quota - (estimate.usage ?? 0);
}

/** Asks the browser not to clear what is about to be stored. Firefox asks the user, so this waits only if `bytes` need a yes. */
export async function askToPersist(
  bytes: number | undefined,
  signal: AbortSignal,
  { storage, userAgent }: { storage?: Storage; userAgent: string } = navigator,
): Promise<void> {
  // Without https there is no storage, which the load itself explains.
  if (bytes === 0 || !storage) return;
  const answer = storage.persist().catch(() => false);
  if (!userAgent.includes('Firefox/') || bytes === undefined) return;
  const estimate = await storage.estimate();
  const isNeeded = bytes > CAP - (estimate.usage ?? 0) && (await canBeLifted(storage, estimate));
  if (!isNeeded || (await unlessAborted(answer, signal))) return;
  throw new UserError(
    'storage-full',
    `Loading this model needs about ${formatBytes(bytes)} of storage, and Firefox gives a site ${formatBytes(CAP)} ` +
      'in all. Allow persistent storage in the permissions beside the address, and load it again.',
  );
}
