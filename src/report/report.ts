import type { ThresholdGrid } from '../eval/format.ts';
import { checkGridSize } from '../eval/plans.ts';
import type { Study } from '../eval/study.ts';
import { beliefTable } from './belief-table.ts';
import { captionOf, nameStudies, type StudyNames } from './caption.ts';
import { claimsTable, matchedTable, matchWait } from './claims.ts';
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
import { chosenCell, steeringChoiceTable, thresholdChoiceTable, thresholdsTable } from './sweep-tables.ts';
import { type Table, type TableBody, withoutEmptyColumns } from './table.ts';
import { critiqueCounts, thresholdSweep, type ThresholdSweep } from './thresholds.ts';

export interface Analysis extends Summary, StudyNames {
  /** For a (w, τ) sweep, or any study with drafts when a grid is asked for. */
  thresholds?: ThresholdSweep;
  /** The choice of a layer × α sweep. */
  chosenCell?: ArmSummary;
  budget?: number;
}

export interface Report {
  studies: Analysis[];
  tables: Table[];
}

function analyse(summary: Summary, names: StudyNames, asked: Partial<ThresholdGrid>): Analysis {
  const { plan, settings } = summary.study.header;
  const budget = asked.budget ?? (plan.type === 'methods' ? undefined : plan.budget);
  const counts = totalCounts([summary.counts, critiqueCounts(summary.study)]);
  const chosen = plan.type === 'steering' ? chosenCell(summary, budget) : undefined;
  const analysis = { ...summary, ...names, budget, counts, chosenCell: chosen };
  // A layer × α sweep has a choice of its own for a budget to apply to.
  const request = asked.windows ?? asked.taus ?? (plan.type === 'steering' ? undefined : asked.budget);
  const isAsked = request !== undefined && summary.study.drafts.size > 0;
  if (plan.type !== 'thresholds' && !isAsked) return analysis;
  const own = plan.type === 'thresholds' ? plan : { windows: [settings.window], taus: [] };
  const grid = { windows: asked.windows ?? own.windows, taus: asked.taus ?? own.taus, budget };
  checkGridSize(grid.windows.length * Math.max(1, grid.taus.length));
  return { ...analysis, thresholds: thresholdSweep(summary, grid) };
}

function steeringTables(analysis: Analysis): TableBody[] {
  const match = matchWait(analysis);
  return [
    // A replayed grid makes the one `choice` table.
    analysis.thresholds ? undefined : steeringChoiceTable(analysis, analysis.chosenCell, analysis.budget),
    match && matchedTable(analysis, match),
    match && claimsTable(analysis, match),
  ].filter((table) => table !== undefined);
}

function studyTables(analysis: Analysis): Table[] {
  const { thresholds, study, counts, name } = analysis;
  const { plan, settings } = study.header;
  return [
    resultsTable(analysis),
    reflectionTable(analysis),
    answersTable(analysis),
    thinkingTable(analysis),
    doseTable(analysis),
    beliefTable(analysis),
    pairsTable(analysis),
    separationTable(analysis, thresholds?.windows ?? [settings.window]),
    controlTable(analysis),
    ...(thresholds
      ? [thresholdsTable(analysis, thresholds), thresholdChoiceTable(analysis, thresholds)]
      : []),
    ...(plan.type === 'steering' ? steeringTables(analysis) : []),
  ].map(({ among, ...body }) => ({
    ...body,
    study: name,
    studyId: analysis.id,
    counts,
    caption: captionOf(analysis, among),
  }));
}

/** Every table that the studies allow. `grid` replays other windows and thresholds, or sets another budget. */
export function buildReport(
  studies: readonly Study[],
  grid: Partial<ThresholdGrid> = {},
  withOverviews = studies.length > 1,
): Report {
  const summaries = studies.map((study, id) => summarize(study, id));
  const names = nameStudies(summaries);
  const analyses = summaries.map((summary, id) => analyse(summary, names[id]!, grid));
  const tables = [...analyses.flatMap(studyTables), ...(withOverviews ? overviewTables(analyses) : [])];
  return { studies: analyses, tables: tables.filter(({ rows }) => rows.length > 0).map(withoutEmptyColumns) };
}
