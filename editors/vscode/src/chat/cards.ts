// A proposal, as its card in the chat shows it.

import { yours } from "../hunks";
import { type Command, errorsOn, type File, type Hunk, hunksOf, type Proposal, refOf, toneOf } from "../protocol";
import { count } from "../text";
import type { Card, CardHunk } from "./messages";

// A card is for a glance. The diff has the rest.
const mostHunks = 20;
const mostLines = 12;
const mostColumns = 300;

function clip(lines: string[]): string[] {
  return lines.slice(0, mostLines).map((line) => (line.length > mostColumns ? `${line.slice(0, mostColumns)}…` : line));
}

function cardHunk(proposal: Proposal, file: File, hunk: Hunk, comment?: string): CardHunk {
  const outdated = proposal.diagnostics?.stale ? " (outdated)" : "";
  return {
    number: hunk.number,
    state: hunk.state,
    old: clip(hunk.old),
    new: clip(hunk.new),
    hidden: Math.max(0, hunk.old.length - mostLines) + Math.max(0, hunk.new.length - mostLines),
    yours: hunk.state === "conflict" ? clip(yours(file, hunk)) : undefined,
    errors: errorsOn(proposal, hunk.number).map(({ line, message }) => `Line ${line}: ${message}${outdated}`),
    comment,
  };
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
  const fits = (hunk: Hunk) => hunk.number <= mostHunks;
  const files = proposal.files
    .filter((file) => file.hunks.some(fits))
    .map((file) => ({
      path: file.path,
      change: { edit: "", create: "new", delete: "deleted", move: `→ ${file.newPath}` }[file.kind],
      added: file.hunks.reduce((sum, hunk) => sum + hunk.new.length, 0),
      removed: file.hunks.reduce((sum, hunk) => sum + hunk.old.length, 0),
      hunks: file.hunks.filter(fits).map((hunk) => cardHunk(proposal, file, hunk, comments.get(hunk.number))),
    }));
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
