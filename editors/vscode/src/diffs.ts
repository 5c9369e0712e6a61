// The native diff editors, over documents that the server fills.

import * as vscode from "vscode";
import { type File, isPending, type Proposal } from "./protocol";
import type { Server } from "./server";
import { line } from "./text";

export const afterScheme = "pillion-after";
export const beforeScheme = "pillion-before";

/** The stable API tells nothing of a multi-file diff's tab but its label, so the label names what it shows. */
const reviewLabel = /^Review (\w+), revision (\d+): /;

/** What a diff's tab shows. One file's diff has no revision, since it follows the latest. */
interface Shown {
  id: string;
  revision?: number;
}

function shownIn(tab: vscode.Tab | undefined): Shown | undefined {
  if (tab?.input instanceof vscode.TabInputTextDiff) {
    const { scheme, query } = tab.input.modified;
    return scheme === afterScheme ? { id: query } : undefined;
  }
  if (!tab || tab.input instanceof vscode.TabInputText) return undefined;
  const [, id, revision] = reviewLabel.exec(tab.label) ?? [];
  return id ? { id, revision: Number(revision) } : undefined;
}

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
  /** What each side's URI stands for now. Its stamp changes when its text may have. */
  private sides = new Map<string, { proposal: Proposal; file: File; stamp: string }>();
  /** The stamp for which each side was filled. */
  private readonly filled = new Map<string, string | undefined>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable[] {
    const announce = () => vscode.commands.executeCommand("setContext", "pillion.reviewing", !!this.active());
    // A diff restored from the last window was opened before there was a server to fill it.
    const restored = tabs().filter(shownIn);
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
    const title = `Review ${proposal.id}, revision ${proposal.revision}: ${line(proposal.summary, 40)}`;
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
    return this.proposalIn(vscode.window.tabGroups.activeTabGroup.activeTab);
  }

  /** Returns the proposals whose diffs are in view, in any editor group. */
  visible(): Proposal[] {
    return [...new Set(vscode.window.tabGroups.all.flatMap((group) => this.proposalIn(group.activeTab) ?? []))];
  }

  /** Returns the proposal that a tab shows, unless it has been revised since. */
  private proposalIn(tab: vscode.Tab | undefined): Proposal | undefined {
    const shown = shownIn(tab);
    const proposal = this.server.proposal(shown?.id);
    return shown?.revision === undefined || shown.revision === proposal?.revision ? proposal : undefined;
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
    // A multi-file diff of an old revision would lack the files that the new one adds.
    const outdated = tabs().filter((tab) => shownIn(tab) && this.proposalIn(tab)?.state !== "pending");
    if (outdated.length > 0) void vscode.window.tabGroups.close(outdated, true);
  }
}
