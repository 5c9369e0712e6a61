// The Proposals view: each proposal, its check, its files and their hunks.

import * as vscode from "vscode";
import { type Check, type File, type Hunk, hunksOf, isPending, type Proposal } from "./protocol";
import type { Server } from "./server";
import { count, fenced, hunkDiff, line } from "./text";

/** A row. The narrowest field that is set says which kind. */
export interface Node {
  proposal: Proposal;
  check?: Check;
  file?: File;
  hunk?: Hunk;
}

export function hunksUnder({ proposal, file, hunk }: Node): Hunk[] {
  return hunk ? [hunk] : (file?.hunks ?? hunksOf(proposal));
}

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);
}

const stateIcons: Record<Hunk["state"], vscode.ThemeIcon> = {
  pending: icon("circle-large-outline"),
  accepted: icon("pass-filled", "testing.iconPassed"),
  rejected: icon("circle-slash", "disabledForeground"),
  conflict: icon("warning", "list.warningForeground"),
};

function proposalRow(proposal: Proposal): vscode.TreeItem {
  const pending = hunksOf(proposal).filter(isPending).length;
  return {
    label: line(proposal.summary, 200),
    description: pending > 0 ? `${pending} pending` : proposal.state,
    tooltip: [proposal.summary, ...proposal.sources].join("\n"),
    iconPath: pending > 0 ? icon("git-pull-request") : stateIcons[proposal.state],
    collapsibleState: pending > 0 ? Expanded : Collapsed,
  };
}

function checkRow(check: Check): vscode.TreeItem {
  const result = check.passed ? icon("pass", "testing.iconPassed") : icon("error", "testing.iconFailed");
  return {
    label: `Check ${check.outcome}${check.stale ? " (outdated)" : ""}`,
    description: check.command,
    tooltip: new vscode.MarkdownString(fenced(`$ ${check.command}\n${check.output}`)),
    iconPath: check.stale ? icon("history") : result,
  };
}

/** A file that is created, deleted or only moved has one hunk, and so no rows of its own. */
function isWhole(file: File): boolean {
  return file.kind !== "edit" && file.hunks.length === 1;
}

function fileRow(file: File): vscode.TreeItem {
  const what = { edit: "", create: "new", delete: "delete", move: `→ ${file.newPath}` }[file.kind];
  const state = isWhole(file) ? file.hunks[0]?.state : undefined;
  const decided = state && state !== "pending";
  return {
    label: file.path,
    description: decided ? `${what} · ${state}` : what,
    resourceUri: vscode.Uri.parse(file.uri),
    tooltip: file.path,
    iconPath: decided ? stateIcons[state] : vscode.ThemeIcon.File,
    collapsibleState: isWhole(file) ? None : Expanded,
  };
}

function hunkRow(file: File, hunk: Hunk): vscode.TreeItem {
  const sample = [...hunk.new, ...hunk.old].find((text) => text.trim());
  const isMove = hunk.old.length + hunk.new.length === 0;
  return {
    label: isMove ? `Move to ${file.newPath}` : line(sample ?? "(blank lines)", 80),
    description: hunk.state === "pending" ? `+${hunk.new.length} −${hunk.old.length}` : hunk.state,
    tooltip: isMove ? undefined : hunkDiff(hunk),
    iconPath: stateIcons[hunk.state],
  };
}

export function registerTree(server: Server): vscode.Disposable[] {
  const provider: vscode.TreeDataProvider<Node> = {
    onDidChangeTreeData: server.onState,

    getChildren(node) {
      if (!node) return server.state.proposals.map((proposal) => ({ proposal })).reverse();
      const { proposal, file } = node;
      if (file) return file.hunks.map((hunk) => ({ proposal, file, hunk }));
      const files = proposal.files.map((each) => ({ proposal, file: each }));
      return proposal.check ? [{ proposal, check: proposal.check }, ...files] : files;
    },

    getTreeItem(node) {
      const { proposal, check, file, hunk } = node;
      const kind = check ? "check" : hunk ? "hunk" : file ? "file" : "proposal";
      const row = check ? checkRow(check) : file ? (hunk ? hunkRow(file, hunk) : fileRow(file)) : proposalRow(proposal);
      const states = check ? [] : new Set(hunksUnder(node).map((each) => each.state));
      return {
        ...row,
        id: [proposal.id, proposal.revision, proposal.state, kind, file?.path, hunk?.number].join("/"),
        // package.json picks each row's buttons by these words.
        contextValue: [kind, ...states].join(" "),
        command: { title: "Open", command: "pillion.editor.openItem", arguments: [node] },
      };
    },
  };

  const view = vscode.window.createTreeView("pillion.proposals", { treeDataProvider: provider });
  return [
    view,
    server.onState(() => {
      const pending = server.state.proposals.flatMap(hunksOf).filter(isPending).length;
      view.badge = { value: pending, tooltip: `${count(pending, "hunk")} pending` };
      void vscode.commands.executeCommand("setContext", "pillion.pending", pending > 0);
    }),
  ];
}
