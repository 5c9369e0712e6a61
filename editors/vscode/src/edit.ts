// Editing a hunk before accepting it. Its new lines open as a document, and a save makes the next revision.

import { posix } from "node:path";
import * as vscode from "vscode";
import { tabs } from "./diffs";
import { type Located, locate } from "./hunks";
import { refOf } from "./protocol";
import type { Server } from "./server";

const scheme = "pillion-hunk";

/** A hunk that is being edited, with its new lines as they were last read or saved. */
interface Editing {
  proposal: string;
  number: number;
  text: string;
}

function textOf(lines: string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("A hunk can only be edited and saved.");
}

async function close(matches: (uri: vscode.Uri) => boolean): Promise<void> {
  const saved = tabs().filter(
    ({ input, isDirty }) => input instanceof vscode.TabInputText && matches(input.uri) && !isDirty,
  );
  await vscode.window.tabGroups.close(saved, true);
}

export class HunkEditor implements vscode.FileSystemProvider {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  readonly readDirectory = refuse;
  readonly createDirectory = refuse;
  readonly delete = refuse;
  readonly rename = refuse;
  private readonly editing = new Map<string, Editing>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable[] {
    void close((uri) => uri.scheme === scheme); // those restored from the last window
    let savedByHand: vscode.TextDocument | undefined;
    return [
      vscode.workspace.registerFileSystemProvider(scheme, this, { isCaseSensitive: true }),
      vscode.workspace.onWillSaveTextDocument(({ document, reason }) => {
        if (document.uri.scheme !== scheme) return;
        savedByHand = reason === vscode.TextDocumentSaveReason.Manual ? document : undefined;
      }),
      vscode.workspace.onDidSaveTextDocument((document) => {
        if (document === savedByHand) void close((uri) => uri.toString() === document.uri.toString());
      }),
    ];
  }

  async open({ proposal, file, hunk }: Located): Promise<void> {
    // The file's name comes last, since it picks the language.
    const path = `/${proposal.id}, revision ${proposal.revision}/Hunk ${hunk.number} of ${posix.basename(file.path)}`;
    const uri = vscode.Uri.from({ scheme, path });
    this.editing.set(uri.toString(), { proposal: proposal.id, number: hunk.number, text: textOf(hunk.new) });
    await vscode.window.showTextDocument(uri, { preview: false });
    vscode.window.setStatusBarMessage("Save to put these lines in the proposal.", 8000);
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: this.readFile(uri).length };
  }

  readFile(uri: vscode.Uri): Uint8Array {
    return new TextEncoder().encode(this.find(uri).text);
  }

  /** A refusal fails the save, so the user's lines stay in the editor. */
  async writeFile(uri: vscode.Uri, content: Uint8Array): Promise<void> {
    const editing = this.find(uri);
    const now = locate(this.server, { proposal: editing.proposal, hunks: [editing.number] });
    if (!now || textOf(now.hunk.new) !== editing.text)
      throw new Error("The hunk has been revised since you opened it.");
    const lines = linesOf(new TextDecoder().decode(content));
    if (textOf(lines) === editing.text) return;
    const job = await this.server.finish("pillion.editHunk", { ...refOf(now.proposal, [now.hunk]), lines });
    if (job.state !== "done") throw new Error(job.error);
    editing.text = textOf(lines);
  }

  private find(uri: vscode.Uri): Editing {
    const editing = this.editing.get(uri.toString());
    if (!editing) throw vscode.FileSystemError.FileNotFound(uri);
    return editing;
  }
}
