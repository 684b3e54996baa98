import { ArrowRight } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { methodOf } from '../../methods/table.ts';
import { describeMining } from '../../share/cases/case.ts';
import type { StoredCase } from '../../share/cases/store.ts';
import { repeats } from '../../share/compare.ts';
import { unpackScene } from '../../share/snapshot.ts';
import { openCase } from '../../state/cases/shelf.ts';
import { shortName } from '../../state/model.ts';
import { GradeBadges } from '../runs/GradeBadges.tsx';

function CaseCard({ entry }: { entry: StoredCase }): ReactNode {
  const { title, note, mined, snapshot } = entry.item;
  const { model, question, settings, runs } = useMemo(() => unpackScene(snapshot), [snapshot]);
  const { grade, initialGrade } = runs.find((run) => repeats(run.settings, settings)) ?? runs[0]!;
  return (
    <li className="card case-card">
      <p className="eyebrow">
        {methodOf(settings).label} · {shortName(model!.name)}
      </p>
      <h3>
        <button type="button" onClick={() => openCase(entry)}>
          {title}
        </button>
      </h3>
      <p className="case-card-question">{question.question}</p>
      <p className="case-card-note">{note}</p>
      <p className="row case-card-grades">
        {initialGrade && initialGrade.answer !== grade?.answer && (
          <>
            <GradeBadges grade={initialGrade} question={question} />
            <ArrowRight role="img" aria-label="then" />
          </>
        )}
        <GradeBadges grade={grade} question={question} />
      </p>
      {mined && <p className="hint">{describeMining(mined)}</p>}
    </li>
  );
}

export function CaseCards({ cases }: { cases: StoredCase[] }): ReactNode {
  return (
    cases.length > 0 && (
      <ul className="case-cards">
        {cases.map((entry, at) => (
          <CaseCard key={at} entry={entry} />
        ))}
      </ul>
    )
  );
}
