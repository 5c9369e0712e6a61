// Read-only documents of plain text: a verdict in full, and the two sides of a conflict.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

const scheme = "pillion-text";

export class Texts {
  private readonly contents = new Map<string, string>();

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(scheme, {
        provideTextDocumentContent: ({ query }) => this.contents.get(query) ?? "",
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === scheme && this.contents.delete(uri.query)),
    ];
  }

  async show(name: string, text: string): Promise<void> {
    await vscode.window.showTextDocument(this.add(name, text));
  }

  /** Shows two lists of lines side by side, in the language of the file `name`. */
  async compare(title: string, name: string, left: string[], right: string[]): Promise<void> {
    const sides = [left, right].map((lines) => this.add(name, lines.join("\n")));
    await vscode.commands.executeCommand("vscode.diff", ...sides, title);
  }

  private add(name: string, text: string): vscode.Uri {
    const query = randomUUID();
    this.contents.set(query, text);
    return vscode.Uri.from({ scheme, path: `/${name}`, query });
  }
}
