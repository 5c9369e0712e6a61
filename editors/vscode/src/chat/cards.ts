// A proposal, as its card in the chat shows it.

import { diffArrays } from "diff";
import { yours } from "../hunks";
import { type Command, errorsOn, type File, type Hunk, hunksOf, type Proposal, refOf, toneOf } from "../protocol";
import { count } from "../text";
import type { Card, CardFile, Run } from "./messages";

// A card is for a glance. The diff has the rest.
const mostHunks = 20;
const mostRuns = 9;
const mostLines = 12;
const mostColumns = 300;
/** Comparing a hunk's sides gives up after this many changed lines, and shows both whole. */
const maxEditLength = 100;

function runsOf(file: File, hunk: Hunk): Run[] {
  const isConflict = hunk.state === "conflict";
  const changes = isConflict ? undefined : diffArrays(hunk.old, hunk.new, { maxEditLength });
  if (changes)
    return changes.map(({ added, removed, value }) => ({
      kind: added ? "added" : removed ? "removed" : "same",
      lines: value,
    }));
  return [
    { kind: "removed", lines: isConflict ? yours(file, hunk) : hunk.old },
    { kind: "added", lines: hunk.new },
  ];
}

function clip({ kind, lines }: Run): Run {
  const cut = (line: string) => (line.length > mostColumns ? `${line.slice(0, mostColumns)}…` : line);
  return { kind, lines: lines.slice(0, mostLines).map(cut) };
}

function linesIn(runs: Run[], kind?: Run["kind"]): number {
  return runs.reduce((sum, run) => sum + (!kind || run.kind === kind ? run.lines.length : 0), 0);
}

function cardFile(proposal: Proposal, file: File, comments: Map<number, string>): CardFile {
  const outdated = proposal.diagnostics?.stale ? " (outdated)" : "";
  const compared = file.hunks.map((hunk) => ({ hunk, runs: runsOf(file, hunk) }));
  const hunks = compared
    .filter(({ hunk }) => hunk.number <= mostHunks)
    .map(({ hunk: { number, state }, runs }) => {
      const shown = runs.slice(0, mostRuns).map(clip);
      const errors = errorsOn(proposal, number).map(({ line, message }) => `Line ${line}: ${message}${outdated}`);
      return {
        number,
        state,
        runs: shown,
        hidden: linesIn(runs) - linesIn(shown),
        errors,
        comment: comments.get(number),
      };
    });
  const all = compared.flatMap(({ runs }) => runs);
  const change = { edit: "", create: "new", delete: "deleted", move: `→ ${file.newPath}` }[file.kind];
  return { path: file.path, change, added: linesIn(all, "added"), removed: linesIn(all, "removed"), hunks };
}

function actionsOf(proposal: Proposal, comments: number): Command[] {
  const isSound = toneOf(proposal) === "good";
  const repeatsCheck = (action: Command) => action.command === "pillion.check" && !action.arguments?.[0]?.tests;
  const actions = proposal.actions.filter((one) => one.command !== "pillion.open" && !(isSound && repeatsCheck(one)));
  const own = (title: string, command: string) => ({ title, command, arguments: [refOf(proposal)] });
  if (proposal.state === "pending") actions.splice(2, 0, own("Review", "pillion.review"));
  if (comments > 0) actions.unshift(own(`Send ${count(comments, "comment")}`, "pillion.editor.sendComments"));
  return actions;
}

export function cardOf(proposal: Proposal, comments: Map<number, string>): Card {
  const { id, revision, state, summary, notes } = proposal;
  const files = proposal.files
    .filter((file) => file.hunks.some(({ number }) => number <= mostHunks))
    .map((file) => cardFile(proposal, file, comments));
  return {
    id,
    revision,
    state,
    summary,
    notes,
    files,
    tone: toneOf(proposal),
    pictures: proposal.pictures ?? [],
    actions: actionsOf(proposal, comments.size),
    hidden: Math.max(0, hunksOf(proposal).length - mostHunks),
  };
}
