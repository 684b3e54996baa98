/** The branches of the replies on screen: a tree for each, and the ticked ones side by side. */
import { uniqBy } from 'es-toolkit/array';
import { min, sum } from 'd3-array';
import { Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import {
  type Branch,
  MAX_BRANCH_NAME,
  pathTo,
  pruned,
  replyAlong,
  rootKey,
  rootPhase,
} from '../../branching/tree.ts';
import { finalPhaseOf, type Grade, ownTokens, type Phase, type Run } from '../../core/run.ts';
import { changeBranch } from '../../state/branches.ts';
import { shownDocument, useDocument, useTask } from '../../state/document/store.ts';
import { BeliefChart } from '../belief/BeliefChart.tsx';
import { Badge, Button } from '../controls/elements.tsx';
import { Notice } from '../controls/notices.tsx';
import { countTokens } from '../runs/format.ts';
import { GradeBadges, markOf } from '../runs/grades.tsx';
import { useLit } from '../runs/lit.ts';
import { Passage } from '../runs/Passage.tsx';
import { PhaseHead } from '../runs/phases.tsx';
import { PICKING_KEYS, type TitledRoot, useTokenKeys } from '../runs/Replies.tsx';
import { TextBox } from '../runs/TextBox.tsx';
import { Draws } from './Draws.tsx';
import './branches.css';

/** How much of its parent's text a branch shows before the fork. */
const LEAD_IN = 14;
/** How many of the newest branches are ticked, until the user ticks. */
const TICKED = 2;

interface CardProps {
  title: string;
  run: Run;
  reply: Phase;
  /** Where it leaves its parent or, for the original, where the first ticked branch leaves it. */
  at: number;
  grade?: Grade;
  branch?: Branch;
  streaming?: boolean;
}

function ReplyCard({ title, run, reply, at, grade, branch, streaming = false }: CardProps): ReactNode {
  const { tokens } = reply;
  const [pointed, setPointed] = useState<number>();
  const from = Math.max(0, at - LEAD_IN);
  const tokenKeys = useTokenKeys(tokens, pointed, setPointed);
  const sought = useLit(tokens).litFrom ?? pointed;
  return (
    <section className="card phase branch-card" aria-label={title} aria-busy={streaming}>
      <PhaseHead
        title={title}
        tokens={tokens.length}
        end={streaming ? undefined : branch?.unfinished ? 'unfinished' : reply.end}
      >
        {branch?.recorded && <Badge tone="fire">recorded</Badge>}
      </PhaseHead>
      <TextBox
        aria-label={`Text of ${title}. ${PICKING_KEYS}`}
        className={from > 0 ? 'cut-before' : ''}
        sought={sought}
        onKeyDown={(event) => tokenKeys(event, { from, to: tokens.length })}
        follows={streaming}
        onBlur={() => setPointed(undefined)}
      >
        <Passage
          {...{ tokens, from, sought, streaming }}
          to={tokens.length}
          forced={from === 0 ? reply.forced : undefined}
          marks={{ keptTo: at, pointed }}
        />
      </TextBox>
      <div className="phase-foot row">
        <GradeBadges grade={grade} question={run.question} />
      </div>
      <BeliefChart
        run={run}
        stages={[{ title, phase: reply }]}
        subject={title}
        forkAt={branch && at}
        unfinished={branch?.unfinished}
        brief
      />
    </section>
  );
}

function GradeMark({ grade }: { grade?: Grade }): ReactNode {
  const { Icon, label, tone } = markOf(grade);
  return <Icon className={tone} role="img" aria-label={label} />;
}

const inTreeOrder = (branches: Branch[], parent?: string): Branch[] =>
  branches
    .filter((branch) => branch.parent === parent)
    .flatMap((branch) => [branch, ...inTreeOrder(branches, branch.id)]);

function Tree({
  root,
  branches,
  onPrune,
}: {
  root: TitledRoot;
  branches: Branch[];
  onPrune: (branch: Branch) => void;
}): ReactNode {
  const { run, index, title } = root;
  const task = useTask('branch');
  const newest = useDocument((document) => document.branches.at(-1));
  const growing = task.useState(({ running }) => (running && newest?.unfinished ? newest.id : undefined));
  const [ticks, setTicks] = useState<Record<string, boolean>>({});
  const section = useRef<HTMLElement>(null);
  const growsHere = branches.some(({ id }) => id === growing) && growing;
  useEffect(() => void (growsHere && section.current!.scrollIntoView({ block: 'center' })), [growsHere]);

  const original = rootPhase(root);
  const grade =
    index === 0 && (run.ghost || run.phases.length > 1)
      ? run.initialGrade
      : run.phases[index] === finalPhaseOf(run)
        ? run.grade
        : undefined;
  const isTicked = (id: string): boolean =>
    ticks[id] ?? (id === '' || branches.slice(-TICKED).some((branch) => branch.id === id));
  const tick = (id: string, name: string): ReactNode => (
    <input
      type="checkbox"
      aria-label={`Compare ${name}`}
      checked={isTicked(id)}
      onChange={() => setTicks({ ...ticks, [id]: !isTicked(id) })}
    />
  );
  const ticked = inTreeOrder(branches).filter(({ id }) => isTicked(id));
  return (
    <section ref={section} className="stack" aria-label={`Branches of ${title}`}>
      <div className="card stack tree-list">
        <div className="row">
          <h2>Branches of {title}</h2>
          <p className="hint">Tick those to compare. Click a name to change it, or a word to branch again.</p>
          {growsHere && (
            <Button small className="push" onClick={task.cancel}>
              Stop the branch
            </Button>
          )}
        </div>
        <ul>
          <li>
            {tick('', 'the original')}
            <GradeMark grade={grade} />
            <strong className="tree-name">Original</strong>
            <span className="hint number">{countTokens(original.tokens.length)}</span>
          </li>
          {inTreeOrder(branches).map((branch) => {
            const { id, name, fork, rest, draws } = branch;
            const cost = draws
              ? sum(
                  draws.flatMap(({ samples }) => samples),
                  ({ tokens }) => tokens,
                )
              : ownTokens(rest);
            return (
              <li
                key={id}
                className="tree-branch"
                style={{ marginLeft: `${1.1 * Math.min(6, pathTo(branches, id).length)}rem` }}
              >
                {tick(id, name)}
                <GradeMark grade={branch.grade} />
                <input
                  className="tree-name"
                  aria-label={`Name of the branch at token ${fork.at + 1}`}
                  maxLength={MAX_BRANCH_NAME}
                  value={name}
                  onChange={({ target }) => changeBranch(shownDocument(), id, { name: target.value })}
                />
                <span className="hint number">
                  at token {fork.at + 1}, then {countTokens(cost)}
                </span>
                <Button
                  variant="quiet"
                  small
                  once
                  aria-label={`Prune ${name}`}
                  title="Prune, with its own branches"
                  onClick={() => onPrune(branch)}
                >
                  <Trash2 aria-hidden />
                </Button>
              </li>
            );
          })}
        </ul>
      </div>
      <div className="tree-cards">
        {isTicked('') && (
          <ReplyCard
            title="Original"
            {...{ run, grade }}
            reply={original}
            at={min(ticked, ({ fork }) => fork.at) ?? 0}
          />
        )}
        {ticked.map((branch) => {
          const { id, parent, draws } = branch;
          const name = branch.name.trim() || 'Unnamed';
          return draws ? (
            <section key={id} className="card phase branch-card" aria-label={name} aria-busy={id === growing}>
              <PhaseHead title={name}>
                {branch.unfinished && (
                  <span className={`hint ${id === growing ? 'streaming' : ''}`}>unfinished</span>
                )}
              </PhaseHead>
              <Draws
                draws={draws}
                reply={replyAlong(original, pathTo(branches, parent))}
                question={run.question}
              />
            </section>
          ) : (
            <ReplyCard
              key={id}
              title={name}
              {...{ run, branch }}
              grade={branch.grade}
              reply={replyAlong(original, pathTo(branches, id))}
              at={branch.fork.at}
              streaming={id === growing}
            />
          );
        })}
      </div>
    </section>
  );
}

export default function Trees({ roots }: { roots: TitledRoot[] }): ReactNode {
  const branches = useDocument((document) => document.branches);
  const origin = useDocument((document) => document.origin);
  const [cut, setCut] = useState<{ origin: typeof origin; branches: Branch[] }>();
  const trees = uniqBy(
    roots.map((root) => ({ root, key: rootKey(root) })),
    ({ key }) => key,
  );
  const elsewhere = branches.filter((branch) => !trees.some(({ key }) => key === branch.root)).length;
  const prune = ({ id }: Branch): void => {
    const kept = pruned(branches, id);
    setCut({ origin, branches: branches.filter((branch) => !kept.includes(branch)) });
    shownDocument().setState({ branches: kept });
  };
  const undo = (): void => {
    shownDocument().setState({ branches: [...branches, ...cut!.branches] });
    setCut(undefined);
  };
  return (
    <>
      {cut && cut.origin === origin && (
        <Notice
          action={
            <Button small onClick={undo}>
              Undo
            </Button>
          }
        >
          Pruned {cut.branches[0]!.name}
          {cut.branches.length > 1 && `, and ${cut.branches.length - 1} that grew from it`}.
        </Notice>
      )}
      {trees.map(({ root, key }) => {
        const own = branches.filter((branch) => branch.root === key);
        return own.length > 0 && <Tree key={key} root={root} branches={own} onPrune={prune} />;
      })}
      {elsewhere > 0 && (
        <p className="hint">
          {elsewhere === 1 ? 'One branch leaves a reply' : `${elsewhere} branches leave replies`} that these
          settings don’t show.
        </p>
      )}
    </>
  );
}
