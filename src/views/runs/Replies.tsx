/** The replies on screen: their tokens can be branched from, and equal answers in their belief share a colour. */
import {
  createContext,
  type KeyboardEvent,
  lazy,
  type ReactNode,
  Suspense,
  use,
  useCallback,
  useEffect,
  useRef,
  useState,
} from 'react';
import { type Answer, answersIn } from '../../belief/words.ts';
import { type Root, rootKey, rootPhase } from '../../branching/tree.ts';
import type { RunToken } from '../../core/run.ts';
import type { Spot } from '../../state/branches.ts';
import { shown, useDocument, useTask } from '../../state/document/store.ts';
import { TaskFailure } from '../controls/notices.tsx';
import type { Stretch } from './blocks.ts';

const BranchDialog = lazy(() => import('../branches/BranchDialog.tsx'));
const Trees = lazy(() => import('../branches/Trees.tsx'));

/** A reply under its card's title. Its run may still be under way, or be absent. */
export type Reply = Partial<Root> & { title: string; index: number };
export type TitledRoot = Root & { title: string };

/** Takes a token with its index in the whole reply. Absent where nothing can be branched from. */
export const PickToken = createContext<((token: RunToken, at: number) => void) | undefined>(undefined);
export const KnownAnswers = createContext<Answer[] | undefined>(undefined);

export function Replies({ replies, children }: { replies: Reply[]; children: ReactNode }): ReactNode {
  const branches = useDocument((document) => document.branches);
  // The trees stay after their last branch is pruned, to offer it back.
  const [hadBranches, setHadBranches] = useState(false);
  if (branches.length > 0 && !hadBranches) setHadBranches(true);
  const task = useTask('branch');
  const [spot, setSpot] = useState<Spot>();
  const roots = replies.filter((reply): reply is TitledRoot => reply.run?.phases[reply.index] !== undefined);
  const latest = useRef(roots);
  useEffect(() => void (latest.current = roots));
  // One function for good, so that moving τ draws no text again.
  const pick = useCallback((token: RunToken, at: number) => {
    const parent = shown().branches.find(({ fork, rest }) => rest.tokens[at - fork.at] === token);
    const root = latest.current.find((each) =>
      parent ? rootKey(each) === parent.root : rootPhase(each).tokens[at] === token,
    );
    if (!root) return;
    // In place of forced text, a branch gets a sibling.
    setSpot(
      parent && token.forced
        ? { root, parent: parent.parent, at: parent.fork.at }
        : { root, parent: parent?.id, at },
    );
  }, []);

  const beliefs = [
    ...roots.map(({ run, index }) => ((index === 0 && run.ghost) || run.phases[index]!).belief),
    ...branches.map(({ rest }) => rest.belief),
  ].flatMap((belief) => belief ?? []);
  return (
    <PickToken value={pick}>
      <KnownAnswers value={roots[0] && answersIn(roots[0].run.question, beliefs)}>
        {children}
        <TaskFailure task={task} closable />
        <Suspense>{hadBranches && <Trees roots={roots} />}</Suspense>
        <Suspense>{spot && <BranchDialog spot={spot} onClose={() => setSpot(undefined)} />}</Suspense>
      </KnownAnswers>
    </PickToken>
  );
}

export const PICKING_KEYS = 'The left and right arrow keys step through its tokens, and Enter picks one.';

/** Gives a handler of the keys that step through a stretch of tokens, and pick the one `at`. */
export function useTokenKeys(
  tokens: readonly RunToken[],
  at: number | undefined,
  onStep: (at: number) => void,
): (event: KeyboardEvent, stretch?: Stretch) => void {
  const pick = use(PickToken);
  return (event, { from, to } = { from: 0, to: tokens.length }) => {
    const now = Math.max(from, Math.min(to - 1, at ?? from));
    const next = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: from, End: to - 1 }[event.key];
    if (next !== undefined) onStep(Math.max(from, Math.min(to - 1, next)));
    else if (event.key === 'Enter' && tokens[now]) pick?.(tokens[now], now);
    else return;
    event.preventDefault();
  };
}
