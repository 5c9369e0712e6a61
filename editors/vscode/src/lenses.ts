// The lenses above a pending hunk, in its file and in a diff.

import * as vscode from "vscode";
import type { Comments } from "./comments";
import { afterScheme } from "./diffs";
import { type Placed, pendingIn } from "./hunks";
import { errorsOn, refOf } from "./protocol";
import type { Server } from "./server";
import { count, iconless, line } from "./text";

type Lens = [title: string, command: string];

/** `isShared` says that another proposal has a hunk on the same lines. */
function lensesOf({ proposal, hunk }: Placed, isShared: boolean, comments: Map<number, string>): Lens[] {
  const summary = iconless(line(proposal.summary, 40));
  if (hunk.state === "conflict") {
    return [
      [`$(warning) “${summary}” conflicts: compare`, "pillion.editor.openHunk"],
      ["Redo", "pillion.refine"],
      ["Reject", "pillion.reject"],
    ];
  }
  const comment = comments.get(hunk.number);
  const lenses: Lens[] = [
    [isShared ? `Accept “${summary}”` : "Accept", "pillion.accept"],
    ["Reject", "pillion.reject"],
    ["Edit", "pillion.editor.editHunk"],
    [comment ? `$(comment) ${iconless(line(comment, 40))}` : "Comment", "pillion.editor.comment"],
  ];
  if (comment) lenses.push([`Send ${count(comments.size, "comment")}`, "pillion.editor.sendComments"]);
  const icon = proposal.diagnostics?.stale ? "$(history)" : "$(error)";
  for (const { message } of errorsOn(proposal, hunk.number).slice(0, 3)) {
    lenses.push([`${icon} ${iconless(line(message, 80))}`, "pillion.editor.openHunk"]);
  }
  return lenses;
}

export function registerLenses(server: Server, comments: Comments): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const provider: vscode.CodeLensProvider = {
    onDidChangeCodeLenses: changed.event,
    provideCodeLenses(document) {
      const all = pendingIn(server, document.uri);
      return all.flatMap((placed) => {
        const { proposal, hunk, first, last } = placed;
        const isShared = all.some((other) => other.proposal !== proposal && other.first <= last && first <= other.last);
        const range = new vscode.Range(first, 0, first, 0);
        return lensesOf(placed, isShared, comments.on(proposal)).map(
          ([title, command]) => new vscode.CodeLens(range, { title, command, arguments: [refOf(proposal, [hunk])] }),
        );
      });
    },
  };
  return [
    vscode.languages.registerCodeLensProvider([{ scheme: "file" }, { scheme: afterScheme }], provider),
    server.onState(() => changed.fire()),
    comments.onChange(() => changed.fire()),
  ];
}
