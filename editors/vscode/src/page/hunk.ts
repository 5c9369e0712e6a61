// One hunk in a proposal's card.

import type { Card, CardFile, CardHunk } from "../chat/messages";
import { count } from "../text";
import { colour } from "./code";
import { button, type Child, div, element, icon, iconButton, span } from "./dom";
import { runs } from "./host";

type Control = [icon: string, verb: string, command: string];

const reject: Control = ["close", "Reject", "pillion.reject"];
const controls: Record<CardHunk["state"], Control[]> = {
  pending: [
    ["comment", "Comment on", "pillion.editor.comment"],
    ["edit", "Edit", "pillion.editor.editHunk"],
    reject,
    ["check", "Accept", "pillion.accept"],
  ],
  conflict: [["sync", "Redo", "pillion.refine"], reject],
  accepted: [["discard", "Undo", "pillion.undo"]],
  rejected: [["redo", "Restore", "pillion.restore"]],
};

/** Returns how much white space starts every line. A sidebar has no room for it. */
function indentOf(lines: string[]): number {
  return Math.min(...lines.filter((line) => line.trim()).map((line) => line.length - line.trimStart().length));
}

const tags = { removed: "del", added: "ins", same: "span" } as const;

function drawLines(file: CardFile, { state, runs }: CardHunk): Child[] {
  const indent = indentOf(runs.flatMap(({ lines }) => lines));
  const language = file.path.split(/[./]/).at(-1) ?? "";
  return runs.flatMap(({ kind, lines }) => {
    const code = colour(element("code", "", lines.map((line) => line.slice(indent) || " ").join("\n")), language);
    const side = `${kind === "added" ? "Proposed" : "Yours"}${lines.length === 0 ? ": no lines" : ""}`;
    return [state === "conflict" && div("label", side), lines.length > 0 && element(tags[kind], "run", code)];
  });
}

export function drawHunk(card: Card, file: CardFile, hunk: CardHunk): HTMLElement {
  const ref = { proposal: card.id, revision: card.revision, hunks: [hunk.number] };
  const open = runs("pillion.editor.openHunk", ref);
  const buttons = controls[hunk.state].map(([name, verb, command]) =>
    iconButton(name, `${verb} hunk ${hunk.number}`, runs(command, ref)),
  );
  return div(
    `hunk ${hunk.state}`,
    div(
      "row",
      button("quiet", open, `Hunk ${hunk.number}`),
      span("words", hunk.state !== "pending" && hunk.state),
      ...buttons,
    ),
    div("lines", ...drawLines(file, hunk)),
    hunk.hidden > 0 && button("quiet more", open, `${count(hunk.hidden, "more line")} in the diff`),
    ...hunk.errors.map((error) => div("row remark error", icon("error bad"), span("words", error))),
    hunk.comment && div("row remark comment", icon("comment"), span("words", hunk.comment)),
  );
}
