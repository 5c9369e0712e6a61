// The native diff editors, over documents that the server fills.

import * as vscode from "vscode";
import { type File, isPending, type Proposal } from "./protocol";
import type { Server } from "./server";
import { line } from "./text";

export const afterScheme = "pillion-after";
export const beforeScheme = "pillion-before";
const titlePrefix = "Review: ";

export function side(scheme: string, proposal: Proposal, file: File): vscode.Uri {
  const path = scheme === afterScheme ? (file.newPath ?? file.path) : file.path;
  return vscode.Uri.joinPath(vscode.Uri.parse(proposal.root), path).with({ scheme, query: proposal.id });
}

export function tabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

export class Diffs implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** The proposal behind each multi-file diff, by the start of its tab's label. */
  private readonly reviews = new Map<string, string>();
  /** What each side's URI stands for now. Its stamp changes when its text may have. */
  private sides = new Map<string, { proposal: Proposal; file: File; stamp: string }>();
  /** The stamp for which each side was filled. */
  private readonly filled = new Map<string, string | undefined>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable[] {
    const announce = () => vscode.commands.executeCommand("setContext", "pillion.reviewing", !!this.active());
    // A diff restored from the last window was opened before there was a server to fill it.
    const restored = tabs().filter(
      (tab) => this.proposalOf(tab) || (tab.label.startsWith(titlePrefix) && "textDiffs" in Object(tab.input)),
    );
    void vscode.window.tabGroups.close(restored, true);
    return [
      vscode.workspace.registerTextDocumentContentProvider(beforeScheme, this),
      vscode.workspace.registerTextDocumentContentProvider(afterScheme, this),
      vscode.workspace.onDidOpenTextDocument(({ uri }) => this.refill(uri)),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.filled.delete(uri.toString())),
      vscode.window.tabGroups.onDidChangeTabs(announce),
      vscode.window.tabGroups.onDidChangeTabGroups(announce),
      this.server.onState(() => this.refresh()),
    ];
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const now = this.sides.get(uri.toString());
    this.filled.set(uri.toString(), now?.stamp);
    const texts = now && (await this.server.diff(now.proposal.id, now.file.path));
    return (uri.scheme === afterScheme ? texts?.after : texts?.before) ?? "";
  }

  /** Opens every file that has a pending hunk in one multi-file diff. */
  async review(proposal: Proposal): Promise<void> {
    const title = titlePrefix + line(proposal.summary, 40);
    this.reviews.set(title, proposal.id);
    await vscode.window.tabGroups.close(tabs().filter((tab) => tab.label.startsWith(title)));
    const rows = proposal.files
      .filter((file) => file.hunks.some(isPending))
      .map((file) => [
        vscode.Uri.parse(file.uri),
        file.kind === "create" ? undefined : side(beforeScheme, proposal, file),
        file.kind === "delete" ? undefined : side(afterScheme, proposal, file),
      ]);
    await vscode.commands.executeCommand("vscode.changes", title, rows);
  }

  /** Opens one file's diff at a line, or the file itself once nothing in it is pending. */
  async open(proposal: Proposal, file: File, at: number): Promise<void> {
    const options = { selection: new vscode.Range(at, 0, at, 0) };
    if (file.hunks.some(isPending)) {
      const sides = [side(beforeScheme, proposal, file), side(afterScheme, proposal, file)];
      await vscode.commands.executeCommand("vscode.diff", ...sides, `${file.path} (proposed)`, options);
    } else if (file.kind !== (file.hunks[0]?.state === "accepted" ? "delete" : "create")) {
      await vscode.window.showTextDocument(vscode.Uri.parse(file.uri), options);
    }
  }

  /** Returns the proposal that the active tab is a diff of. */
  active(): Proposal | undefined {
    const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
    return tab && this.server.proposal(this.proposalOf(tab));
  }

  private proposalOf(tab: vscode.Tab): string | undefined {
    if (tab.input instanceof vscode.TabInputTextDiff) {
      return tab.input.modified.scheme === afterScheme ? tab.input.modified.query : undefined;
    }
    // The stable API does not describe a multi-file diff's tab.
    return [...this.reviews].findLast(([title]) => tab.label.startsWith(title))?.[1];
  }

  private refill(uri: vscode.Uri): void {
    if (this.filled.get(uri.toString()) !== this.sides.get(uri.toString())?.stamp) this.changed.fire(uri);
  }

  private refresh(): void {
    this.sides = new Map();
    for (const proposal of this.server.state.proposals) {
      for (const file of proposal.files) {
        const now = { proposal, file, stamp: JSON.stringify(file) };
        for (const scheme of [beforeScheme, afterScheme]) this.sides.set(side(scheme, proposal, file).toString(), now);
      }
    }
    for (const { uri } of vscode.workspace.textDocuments) this.refill(uri);
    const decided = tabs().filter((tab) => {
      const id = this.proposalOf(tab);
      return id && this.server.proposal(id)?.state !== "pending";
    });
    if (decided.length > 0) void vscode.window.tabGroups.close(decided, true);
  }
}
