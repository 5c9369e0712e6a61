// Where the user is: the active file, its selection, and other extensions' diagnostics.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Argument, Range } from "./protocol";

export function fileEditor(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor?.document.uri.scheme === "file" ? editor : undefined;
}

function plain({ start, end }: vscode.Range): Range {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}

/** Returns the active file and selection, as a command's fields. */
export function place(): Argument {
  const editor = fileEditor();
  return editor ? { uri: editor.document.uri.toString(), range: plain(editor.selection) } : {};
}

/** Returns `place`, with the diagnostics on the selected lines. */
export function placeWithDiagnostics(): Argument {
  const editor = fileEditor();
  if (!editor) return {};
  const { start, end } = editor.selection;
  const diagnostics = vscode.languages
    .getDiagnostics(editor.document.uri)
    .filter(({ source, range }) => source !== "pillion" && range.start.line <= end.line && range.end.line >= start.line)
    .map(({ range, severity, source, message }) => ({ range: plain(range), severity: severity + 1, source, message }));
  return { ...place(), diagnostics };
}

/** Returns ":6-8" for a selection of those lines, and "" for a cursor. */
export function selectedLines({ start, end, isEmpty }: vscode.Selection): string {
  if (isEmpty) return "";
  const first = start.line + 1;
  const last = end.character === 0 ? end.line : end.line + 1;
  return first === last ? `:${first}` : `:${first}-${last}`;
}

/** Returns "client.go:6-8". */
export function nameOf({ document, selection }: vscode.TextEditor): string {
  return basename(document.fileName) + selectedLines(selection);
}
