import * as vscode from "vscode";
import { Answers, extendMarkdownIt } from "./answers";
import { Diffs } from "./diffs";
import { registerHunks } from "./hunks";
import { jobCommands } from "./jobs";
import { registerNotices } from "./notices";
import { reviewCommands } from "./review";
import { Server } from "./server";
import { registerStatus } from "./status";
import { registerTree } from "./tree";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): { extendMarkdownIt: typeof extendMarkdownIt } {
  const server = new Server(context.extension.packageJSON.pillionBinary);
  const answers = new Answers(server);
  const diffs = new Diffs(server);
  const commands = { ...jobCommands(server, answers), ...reviewCommands(server, diffs, answers) };

  context.subscriptions.push(
    ...answers.register(),
    ...diffs.register(),
    ...registerHunks(server),
    ...registerNotices(server),
    ...registerStatus(server),
    ...registerTree(server),
    // The language client registers the server's commands as pillion.*, so ours need other names.
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`pillion.editor.${name}`, run)),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.start()),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration("pillion.path") && commands.restart(),
    ),
  );
  running = server;
  if (vscode.workspace.isTrusted) void server.start();
  return { extendMarkdownIt };
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
