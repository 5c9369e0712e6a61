// Pending hunks inside editors: where they are, their colour, and their lenses in a diff.

import * as vscode from "vscode";
import { afterScheme, beforeScheme, side } from "./diffs";
import { type File, type Hunk, isPending, type Proposal } from "./protocol";
import type { Server } from "./server";
import { count, hunkDiff, line } from "./text";

/** A hunk and its lines in one document. An insertion is placed on the line above it. */
export interface Placed {
  proposal: Proposal;
  file: File;
  hunk: Hunk;
  first: number;
  last: number;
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
function preview({ file, hunk }: Placed): string {
  if (hunk.state === "conflict") return "overlaps your edit";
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
        placed.map((one) => ({
          range: lines(one),
          hoverMessage: hunkDiff(one.hunk),
          renderOptions: { after: { contentText: preview(one) } },
        })),
      );
    }
  }

  // The server gives lenses to real files only.
  const lenses: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: server.onState,
    provideCodeLenses: (document) =>
      pendingIn(server, document.uri).flatMap(({ proposal, hunk, first }) => {
        const argument = { proposal: proposal.id, revision: proposal.revision, hunks: [hunk.number] };
        const lens = (title: string, command: string) =>
          new vscode.CodeLens(new vscode.Range(first, 0, first, 0), { title, command, arguments: [argument] });
        return [lens("Accept", "pillion.accept"), lens("Reject", "pillion.reject")];
      }),
  };

  return [
    old,
    note,
    server.onState(draw),
    vscode.window.onDidChangeVisibleTextEditors(draw),
    vscode.languages.registerCodeLensProvider({ scheme: afterScheme }, lenses),
  ];
}
