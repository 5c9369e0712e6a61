// Pending hunks inside editors: where they are, and their colour.

import { readFileSync } from "node:fs";
import * as vscode from "vscode";
import { afterScheme, beforeScheme, side } from "./diffs";
import { type File, type Hunk, type HunkRef, isPending, type Proposal } from "./protocol";
import type { Server } from "./server";
import { count, fenced, line } from "./text";

export interface Located {
  proposal: Proposal;
  file: File;
  hunk: Hunk;
}

/** A hunk and its lines in one document. An insertion is placed on the line above it. */
export interface Placed extends Located {
  first: number;
  last: number;
}

/** Returns the first hunk that `ref` names, unless its proposal has gone or been revised. */
export function locate(server: Server, ref: HunkRef): Located | undefined {
  const proposal = server.proposal(ref.proposal);
  if (!proposal || (ref.revision && ref.revision !== proposal.revision)) return undefined;
  for (const file of proposal.files) {
    const hunk = file.hunks.find(({ number }) => number === ref.hunks?.[0]);
    if (hunk) return { proposal, file, hunk };
  }
  return undefined;
}

/** Returns the user's side of a conflict: the lines that are now in the hunk's place. */
export function yours(file: File, { range }: Hunk): string[] {
  const uri = vscode.Uri.parse(file.uri);
  const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
  try {
    const text = open?.getText() ?? readFileSync(uri.fsPath, "utf8");
    return text.split(/\r?\n/).slice(range.start.line, range.end.line);
  } catch {
    return []; // the file has been deleted
  }
}

/** Returns a hunk's diff under its proposal's summary or, for a conflict, both sides. */
export function hover({ proposal, file, hunk }: Located): vscode.MarkdownString {
  const text = new vscode.MarkdownString(fenced(line(proposal.summary, 100), "text"));
  if (hunk.state === "conflict") {
    text.appendMarkdown(`Yours:\n${fenced(yours(file, hunk).join("\n"))}`);
    return text.appendMarkdown(`Proposed:\n${fenced(hunk.new.join("\n"))}`);
  }
  const lines = [...hunk.old.map((old) => `-${old}`), ...hunk.new.map((added) => `+${added}`)];
  return text.appendMarkdown(fenced(lines.join("\n"), "diff"));
}

/** Says whether `uri` is that file of that proposal: the real one, or one side of its diff. */
function shows(uri: vscode.Uri, proposal: Proposal, file: File): boolean {
  const own = uri.scheme === "file" ? vscode.Uri.parse(file.uri) : side(uri.scheme, proposal, file);
  return own.toString() === uri.toString();
}

export function pendingIn(server: Server, uri: vscode.Uri): Placed[] {
  if (!["file", beforeScheme, afterScheme].includes(uri.scheme)) return [];
  const placed: Placed[] = [];
  for (const proposal of server.state.proposals) {
    const file = proposal.files.find((candidate) => shows(uri, proposal, candidate));
    if (!file) continue;
    let shift = 0;
    for (const hunk of file.hunks.filter(isPending)) {
      const start = hunk.range.start.line + shift;
      let length = hunk.range.end.line - hunk.range.start.line;
      if (uri.scheme === afterScheme && hunk.state === "pending") {
        shift += hunk.new.length - length;
        length = hunk.new.length;
      }
      const first = length === 0 ? Math.max(0, start - 1) : start;
      placed.push({ proposal, file, hunk, first, last: Math.max(first, start + length - 1) });
    }
  }
  return placed;
}

/** Says in a few words what a hunk would put in place of its lines. */
function preview({ proposal, file, hunk }: Placed): string {
  if (hunk.state === "conflict") return `“${line(proposal.summary, 40)}” overlaps your edit`;
  if (file.kind === "delete") return "delete this file";
  if (hunk.new.length === 0) return hunk.old.length === 0 ? `move to ${file.newPath}` : "";
  const more = hunk.new.length > 1 ? `  … ${count(hunk.new.length, "line")}` : "";
  return `${hunk.old.length === 0 ? "+" : "→"} ${line(hunk.new.find((text) => text.trim()) ?? "", 60)}${more}`;
}

export function registerHunks(server: Server): vscode.Disposable[] {
  const colour = (id: string) => new vscode.ThemeColor(id);
  const old = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: colour("diffEditor.removedLineBackground"),
  });
  const note = vscode.window.createTextEditorDecorationType({
    overviewRulerColor: colour("editorOverviewRuler.modifiedForeground"),
    after: { margin: "0 0 0 2em", color: colour("gitDecoration.addedResourceForeground") },
  });

  function draw(): void {
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const placed = document.uri.scheme === "file" ? pendingIn(server, document.uri) : [];
      // Decorations have moved with the typing, and the server is about to send new ranges.
      if (placed.some(({ file }) => file.version !== undefined && file.version < document.version)) continue;
      const lines = ({ first, last }: Placed) => document.validateRange(new vscode.Range(first, 0, last, 1e9));
      editor.setDecorations(old, placed.filter(({ hunk }) => hunk.old.length > 0).map(lines));
      editor.setDecorations(
        note,
        placed.flatMap((one) => [
          { range: lines(one), hoverMessage: hover(one) },
          { range: lines({ ...one, last: one.first }), renderOptions: { after: { contentText: preview(one) } } },
        ]),
      );
    }
  }

  return [old, note, server.onState(draw), vscode.window.onDidChangeVisibleTextEditors(draw)];
}
