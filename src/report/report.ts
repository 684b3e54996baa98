import type { ThresholdGrid } from '../eval/format.ts';
import { underGate } from '../eval/gates.ts';
import { checkGridSize } from '../eval/plans.ts';
import type { Study } from '../eval/study.ts';
import type { Gate } from '../utd/replay.ts';
import { signalOf } from '../utd/signals.ts';
import { beliefTable } from './belief-table.ts';
import { captionOf, nameStudies, type StudyNames } from './caption.ts';
import { claimsTable, matchedTable, matchWait } from './claims.ts';
import { gateClaimsTable } from './gate-claims.ts';
import { chooseGates, type GateChoice, gatesTable } from './gates.ts';
import { doseTable } from './dose.ts';
import {
  answersTable,
  controlTable,
  pairsTable,
  reflectionTable,
  resultsTable,
  separationTable,
  thinkingTable,
} from './method-tables.ts';
import { type ArmSummary, summarize, type Summary, totalCounts } from './metrics.ts';
import { overviewTables } from './overview-tables.ts';
import { samplesTable } from './samples.ts';
import { savingClaimsTable } from './saving-claims.ts';
import { compareSignals, type SignalComparison, signalsTable } from './signals.ts';
import { chosenCell, cellChoiceTable, thresholdChoiceTable, thresholdsTable } from './sweep-tables.ts';
import { type Table, type TableBody, withoutEmptyColumns } from './table.ts';
import { critiqueCounts, thresholdSweep, type ThresholdSweep } from './thresholds.ts';

export interface Analysis extends Summary, StudyNames {
  /** For a (w, τ) sweep, or any study with drafts when a grid is asked for. */
  thresholds?: ThresholdSweep;
  /** The same, with its drafts under the gate that was asked for, or the log's own. `thresholds` are of these. */
  replay: Summary & StudyNames;
  gates: GateChoice[];
  signals?: SignalComparison;
  /** The choice of a layer × α sweep, or of a sweep of the thinking. */
  chosenCell?: ArmSummary;
  budget?: number;
}

/** Another grid, budget or gate than a log's own. */
export type Replay = Partial<ThresholdGrid & Gate>;

export interface Report {
  studies: Analysis[];
  tables: Table[];
}

function analyse(summary: Summary, names: StudyNames, asked: Replay): Analysis {
  const { plan } = summary.study.header;
  const budget = asked.budget ?? (plan.type === 'methods' ? undefined : plan.budget);
  const counts = totalCounts([summary.counts, critiqueCounts(summary.study)]);
  const hasCells = plan.type === 'steering' || plan.type === 'thinking';
  const replay = { ...summary, ...names, counts, study: underGate(summary.study, asked) };
  const analysis = {
    ...{ ...summary, ...names, budget, counts, replay },
    chosenCell: hasCells ? chosenCell(summary, budget) : undefined,
    gates: chooseGates(summary, budget),
    signals: compareSignals(summary),
  };
  // A sweep of cells has a choice of its own for a budget to apply to.
  const request =
    asked.windows ?? asked.taus ?? asked.signal ?? asked.method ?? (hasCells ? undefined : asked.budget);
  const isAsked = request !== undefined && replay.study.drafts.size > 0;
  if (plan.type !== 'thresholds' && !isAsked) return analysis;
  const { settings, plan: replayed } = replay.study.header;
  const own = replayed.type === 'thresholds' ? replayed : { windows: [settings.window], taus: [] };
  const windows = signalOf(settings).readAt ? [1] : (asked.windows ?? own.windows);
  const grid = { windows, taus: asked.taus ?? own.taus, budget };
  checkGridSize(grid.windows.length * Math.max(1, grid.taus.length));
  return { ...analysis, thresholds: thresholdSweep(replay, grid) };
}

function verdictTables(analysis: Analysis): TableBody[] {
  const { type } = analysis.study.header.plan;
  const match = type === 'steering' ? matchWait(analysis) : undefined;
  const claims =
    type === 'methods'
      ? [gateClaimsTable(analysis, analysis.signals, analysis.budget)]
      : [match && matchedTable(analysis, match), match && claimsTable(analysis, match)];
  return [...claims, savingClaimsTable(analysis)].filter((table) => table !== undefined);
}

function studyTables(analysis: Analysis): Table[] {
  const { thresholds, study, replay, counts, name, chosenCell: chosen, budget } = analysis;
  const { type } = study.header.plan;
  const captioned = (summary: Summary, ...bodies: TableBody[]): Table[] =>
    bodies.map(({ among, ...body }) => ({
      ...body,
      study: name,
      studyId: analysis.id,
      counts,
      caption: captionOf(summary, among),
    }));
  const separated = thresholds || study.drafts.size > 0 ? replay : analysis;
  // A replayed grid makes the one `choice` table.
  const choosesCell = !thresholds && (type === 'steering' || type === 'thinking');
  return [
    ...captioned(
      analysis,
      resultsTable(analysis),
      reflectionTable(analysis),
      answersTable(analysis),
      thinkingTable(analysis),
      doseTable(analysis),
      beliefTable(analysis),
      samplesTable(analysis),
      pairsTable(analysis),
    ),
    ...captioned(
      separated,
      separationTable(separated, thresholds?.windows ?? [separated.study.header.settings.window]),
    ),
    ...captioned(analysis, controlTable(analysis)),
    ...(thresholds
      ? captioned(replay, thresholdsTable(replay, thresholds), thresholdChoiceTable(replay, thresholds))
      : []),
    ...(choosesCell ? captioned(analysis, cellChoiceTable(analysis, chosen, budget)) : []),
    ...captioned(analysis, ...verdictTables(analysis)),
    ...captioned(
      analysis,
      signalsTable(analysis, analysis.signals),
      gatesTable(analysis, analysis.gates, budget),
    ),
  ];
}

/** Every table that the studies allow. `grid` replays another gate, other windows and thresholds, or sets another budget. */
export function buildReport(
  studies: readonly Study[],
  grid: Replay = {},
  withOverviews = studies.length > 1,
): Report {
  const summaries = studies.map((study, id) => summarize(study, id));
  const names = nameStudies(summaries);
  const analyses = summaries.map((summary, id) => analyse(summary, names[id]!, grid));
  const tables = [...analyses.flatMap(studyTables), ...(withOverviews ? overviewTables(analyses) : [])];
  return { studies: analyses, tables: tables.filter(({ rows }) => rows.length > 0).map(withoutEmptyColumns) };
}
