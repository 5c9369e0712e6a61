// What a click in the chat may open: a web page in the browser, a file of the workspace, or a proposal's picture.

import { existsSync, realpathSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";
import * as vscode from "vscode";
import type { Server } from "../server";

/** Reads "client.go:14", "client.go:14:2" or "client.go#L14". */
function parse(name: string): { path: string; line?: number } {
  const [, path = name, line] = /^(.+?)(?::|#L)(\d+)(?:[-:]L?\d+)?$/.exec(name) ?? [];
  return { path, line: line ? Number(line) : undefined };
}

function isInside(folder: string, path: string): boolean {
  const inner = relative(folder, path);
  return !isAbsolute(inner) && inner.split(sep)[0] !== "..";
}

/** Returns the workspace's file of that name. No other path is even looked at: on Windows that could contact a host. */
function fileNamed(name: string): vscode.Uri | undefined {
  for (const { uri } of vscode.workspace.workspaceFolders ?? []) {
    const path = resolve(uri.fsPath, parse(name).path);
    if (!isInside(uri.fsPath, path) || !existsSync(path) || !statSync(path).isFile()) continue;
    // A symbolic link may lead out of the workspace.
    if (isInside(realpathSync(uri.fsPath), realpathSync(path))) return vscode.Uri.file(path);
  }
  return undefined;
}

/** Returns the pending hunk that would create a file of that name. */
function proposedFile(server: Server, name: string) {
  const { path } = parse(name);
  for (const { id, files } of server.state.proposals) {
    const hunk = files.find((file) => file.kind === "create" && file.path === path)?.hunks[0];
    if (hunk?.state === "pending") return { proposal: id, hunks: [hunk.number] };
  }
  return undefined;
}

export function isFile(server: Server, name: string): boolean {
  return fileNamed(name) !== undefined || proposedFile(server, name) !== undefined;
}

/** Opens a file, at a line from 1. */
export async function openAt(uri: vscode.Uri, line?: number): Promise<void> {
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", uri, { selection });
}

export async function openLink(server: Server, target: string): Promise<void> {
  if (/^https?:\/\//i.test(target)) {
    await vscode.env.openExternal(vscode.Uri.parse(target));
    return;
  }
  const file = fileNamed(target);
  const proposed = proposedFile(server, target);
  if (file) await openAt(file, parse(target).line);
  else if (proposed) await vscode.commands.executeCommand("pillion.editor.openHunk", proposed);
  else throw new Error(`“${target}” is no file of this workspace.`);
}

function isPicture(server: Server, path: string): boolean {
  const pictures = server.state.proposals.flatMap((proposal) => proposal.pictures ?? []);
  return pictures.some(({ before, after }) => path === before || path === after);
}

export async function readPicture(server: Server, path: string): Promise<string | undefined> {
  return isPicture(server, path) ? `data:image/png;base64,${await readFile(path, "base64")}` : undefined;
}

export async function openPicture(server: Server, path: string): Promise<void> {
  if (isPicture(server, path)) await openAt(vscode.Uri.file(path));
}
