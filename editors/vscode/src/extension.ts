import * as vscode from "vscode";
import { Chat } from "./chat/chat";
import { Comments } from "./comments";
import { Diffs } from "./diffs";
import { HunkEditor } from "./edit";
import { registerHunks } from "./hunks";
import { jobCommands } from "./jobs";
import { registerLenses } from "./lenses";
import { registerNotices } from "./notices";
import { reviewCommands } from "./review";
import { Server } from "./server";
import { registerStatus } from "./status";
import { Texts } from "./texts";
import { registerTree } from "./tree";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server = new Server(context.extension.packageJSON.pillionBinary);
  const diffs = new Diffs(server);
  const texts = new Texts();
  const comments = new Comments(server, context.workspaceState);
  const hunkEditor = new HunkEditor(server);
  const chat = new Chat(context, server, comments);
  const commands = {
    ...chat.commands(),
    ...jobCommands(server, chat),
    ...reviewCommands({ server, diffs, texts, comments, hunkEditor }),
  };

  context.subscriptions.push(
    ...chat.register(),
    ...diffs.register(),
    ...texts.register(),
    ...hunkEditor.register(),
    ...registerHunks(server),
    ...registerLenses(server, comments),
    ...registerNotices(server, chat),
    ...registerStatus(server),
    ...registerTree(server, comments),
    // The language client registers the server's commands as pillion.*, so ours need other names.
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`pillion.editor.${name}`, run)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.start()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("pillion.path") && commands.restart(),
    ),
  );
  running = server;
  if (vscode.workspace.isTrusted) void server.start();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
