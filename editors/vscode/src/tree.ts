// The Proposals view: each proposal, its verdict, its files, their hunks and the errors that those add.

import * as vscode from "vscode";
import type { Comments } from "./comments";
import { hover } from "./hunks";
import {
  type Command,
  errorsOn,
  type File,
  type Hunk,
  hunksOf,
  isPending,
  type Note,
  type Problem,
  type Proposal,
  type Tone,
  toneOf,
} from "./protocol";
import type { Server } from "./server";
import { count, line } from "./text";

/** A row. The narrowest field that is set says which kind. */
export interface Node {
  proposal: Proposal;
  note?: Note;
  action?: Command;
  file?: File;
  hunk?: Hunk;
  error?: Problem;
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

const toneIcons: Record<Tone, vscode.ThemeIcon> = {
  good: icon("pass", "testing.iconPassed"),
  doubtful: icon("question", "list.warningForeground"),
  bad: icon("error", "testing.iconFailed"),
};

function proposalRow(proposal: Proposal): vscode.TreeItem {
  const pending = hunksOf(proposal).filter(isPending).length;
  return {
    label: line(proposal.summary, 200),
    description: pending > 0 ? `${pending} pending · ${proposal.verdict || "not checked"}` : proposal.state,
    tooltip: [proposal.summary, ...proposal.notes.map(({ text }) => text), ...proposal.sources].join("\n"),
    iconPath: pending > 0 ? toneIcons[toneOf(proposal)] : stateIcons[proposal.state],
    collapsibleState: pending > 0 ? Expanded : Collapsed,
  };
}

function errorRow(proposal: Proposal, { path, line: at, message }: Problem): vscode.TreeItem {
  return {
    label: line(message, 200),
    description: `${path}:${at}`,
    tooltip: message,
    iconPath: proposal.diagnostics?.stale ? icon("history") : toneIcons.bad,
  };
}

/** A file that is created, deleted or only moved has one hunk, and so no rows of its own. */
function isWhole(file: File): boolean {
  return file.kind !== "edit" && file.hunks.length === 1;
}

function fileRow(proposal: Proposal, file: File): vscode.TreeItem {
  const what = { edit: "", create: "new", delete: "delete", move: `→ ${file.newPath}` }[file.kind];
  const state = isWhole(file) ? file.hunks[0]?.state : undefined;
  const decided = state && state !== "pending";
  return {
    label: file.path,
    description: decided ? `${what} · ${state}` : what,
    resourceUri: vscode.Uri.parse(file.uri),
    tooltip: file.path,
    iconPath: decided ? stateIcons[state] : vscode.ThemeIcon.File,
    collapsibleState: childrenOf({ proposal, file }).length > 0 ? Expanded : None,
  };
}

function hunkRow(proposal: Proposal, file: File, hunk: Hunk, comment?: string): vscode.TreeItem {
  const sample = [...hunk.new, ...hunk.old].find((text) => text.trim());
  const isMove = hunk.old.length + hunk.new.length === 0;
  const state = hunk.state === "pending" ? `+${hunk.new.length} −${hunk.old.length}` : hunk.state;
  return {
    label: isMove ? `Move to ${file.newPath}` : line(sample ?? "(blank lines)", 80),
    description: comment ? `${state} · “${line(comment, 80)}”` : state,
    tooltip: isMove ? undefined : hover({ proposal, file, hunk }),
    iconPath: stateIcons[hunk.state],
    collapsibleState: errorsOn(proposal, hunk.number).length > 0 ? Expanded : None,
  };
}

function childrenOf({ proposal, file, hunk }: Node): Node[] {
  const errorsOf = (one?: Hunk) =>
    errorsOn(proposal, one?.number ?? 0).map((error) => ({ proposal, file, hunk: one, error }));
  if (hunk) return errorsOf(hunk);
  if (file) return isWhole(file) ? errorsOf(file.hunks[0]) : file.hunks.map((each) => ({ proposal, file, hunk: each }));
  return [
    ...proposal.notes.filter(({ tone }) => tone !== "detail").map((note) => ({ proposal, note })),
    ...errorsOf(),
    ...proposal.actions.filter((action) => action.arguments?.[0]?.tests).map((action) => ({ proposal, action })),
    ...proposal.files.map((each) => ({ proposal, file: each })),
  ];
}

/** Returns a row, and the words by which package.json picks its buttons. */
function rowOf(node: Node, comments: Comments): [vscode.TreeItem, string] {
  const { proposal, note, action, file, hunk, error } = node;
  if (error) return [errorRow(proposal, error), "error"];
  if (action) return [{ label: action.title, iconPath: icon("beaker") }, "action"];
  if (note && note.tone !== "detail") return [{ label: note.text, iconPath: toneIcons[note.tone] }, "check"];
  const states = [...new Set(hunksUnder(node).map(({ state }) => state))].join(" ");
  if (!file) return [proposalRow(proposal), `proposal ${states}`];
  if (!hunk) return [fileRow(proposal, file), `${isWhole(file) ? "hunk" : "file"} ${states}`];
  return [hunkRow(proposal, file, hunk, comments.on(proposal).get(hunk.number)), `hunk ${states}`];
}

export function registerTree(server: Server, comments: Comments): vscode.Disposable[] {
  const changed = new vscode.EventEmitter<void>();
  const provider: vscode.TreeDataProvider<Node> = {
    onDidChangeTreeData: changed.event,
    getChildren: (node) =>
      node ? childrenOf(node) : server.state.proposals.map((proposal) => ({ proposal })).reverse(),

    getTreeItem(node) {
      const { proposal, file, hunk } = node;
      const [row, contextValue] = rowOf(node, comments);
      // An id keeps a row folded or open.
      const id = [proposal.id, proposal.revision, proposal.state, row.collapsibleState, file?.path, hunk?.number].join(
        "/",
      );
      return {
        ...row,
        id: row.collapsibleState === undefined ? undefined : id,
        contextValue,
        command: { title: "Open", command: "pillion.editor.openItem", arguments: [node] },
      };
    },
  };

  const view = vscode.window.createTreeView("pillion.proposals", { treeDataProvider: provider });
  return [
    view,
    comments.onChange(() => changed.fire()),
    server.onState(() => {
      changed.fire();
      const pending = server.state.proposals.flatMap(hunksOf).filter(isPending).length;
      view.badge = { value: pending, tooltip: `${count(pending, "hunk")} pending` };
      void vscode.commands.executeCommand("setContext", "pillion.pending", pending > 0);
    }),
  ];
}
