// Verdicts: a proposal's, and those on a draft in mid-turn.

import type { Findings } from "../events";
import type { Check, Diagnostics, Note, Tone } from "../protocol";
import { count } from "../text";
import { div, element, fold, icon, span } from "./dom";

const icons: Record<Tone, string> = { good: "pass good", doubtful: "question doubtful", bad: "error bad" };

function details(lines: string[]): Note[] {
  return lines.map((text) => ({ text, tone: "detail" }));
}

function diagnosticsNotes({ state, errors, unchecked }: Diagnostics): Note[] {
  let head: Note = { text: "Not checked for errors", tone: "doubtful" };
  if (errors.length > 0) head = { text: count(errors.length, "new error"), tone: "bad" };
  else if (state === "clean" && unchecked.length === 0) head = { text: "No new errors", tone: "good" };
  return [
    head,
    ...details(errors.map(({ path, line, message }) => `${path}:${line}: ${message}`)),
    ...details(unchecked.map(({ path, why }) => `${path} was not checked: ${why}`)),
  ];
}

function checkNotes({ command, outcome, output }: Check): Note[] {
  const tone = outcome === "passed" ? "good" : outcome === "not run" ? "doubtful" : "bad";
  return [{ text: `Check ${outcome}: ${command}`, tone }, ...details(output ? [output.trimEnd()] : [])];
}

/** Words what an event found. A proposal that the server still holds comes with its own notes. */
export function notesOf({ diagnostics, check }: Findings): Note[] {
  return [...(diagnostics ? diagnosticsNotes(diagnostics) : []), ...(check ? checkNotes(check) : [])];
}

/** Draws each note with its details folded under it. With `unfold`, those of a failure are open. */
export function verdict(notes: Note[], unfold: boolean): HTMLElement {
  const groups: { text: string; tone: Tone; lines: string[] }[] = [];
  for (const { text, tone } of notes) {
    if (tone === "detail") groups.at(-1)?.lines.push(text.replace(/^ {2}/, ""));
    else groups.push({ text, tone, lines: [] });
  }
  if (groups.length === 0) groups.push({ text: "Not checked", tone: "doubtful", lines: [] });
  const rows = groups.map(({ text, tone, lines }) => {
    const head = [icon(icons[tone]), span("words", text)];
    if (lines.length === 0) return div("row", ...head);
    const row = fold("", head, element("pre", "output", span("", lines.join("\n"))));
    row.open = unfold && tone === "bad";
    return row;
  });
  return div("verdict", ...rows);
}
