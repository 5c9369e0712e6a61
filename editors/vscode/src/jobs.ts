// The commands that start, answer and end jobs.

import { basename } from "node:path";
import * as vscode from "vscode";
import { imageTypes } from "./chat/attachments";
import type { Chat } from "./chat/chat";
import { choose, prompt } from "./input";
import { askInFull } from "./notices";
import { fileEditor, nameOf, place, placeWithDiagnostics } from "./place";
import { type Argument, editSettings, isRunning, setUpModel } from "./protocol";
import type { Server } from "./server";

/** The image in the active tab, or else one that the user picks. */
async function pickImage(): Promise<vscode.Uri | undefined> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputCustom && input.viewType.startsWith("imagePreview.")) return input.uri;
  return (await vscode.window.showOpenDialog({ title: "Analyze Image", filters: { Images: imageTypes } }))?.[0];
}

export function jobCommands(server: Server, chat: Chat) {
  /** Asks from a box above the editor, which keeps the focus. The answer comes in the chat. */
  async function ask(title: string, fields: Argument): Promise<void> {
    const editor = fileEditor();
    const argument = { ...placeWithDiagnostics(), ...fields };
    if (!(await server.available())) return;
    const text = await prompt(editor ? `${title} · ${nameOf(editor)}` : title, "A change to make, or a question");
    if (!text) return;
    void chat.reveal();
    await chat.sender.send(text, argument);
  }

  async function start(command: string, field: string, title: string, hint: string): Promise<void> {
    const argument = place();
    if (!(await server.available())) return;
    const text = await prompt(title, hint);
    if (text) await server.execute(command, { ...argument, [field]: text });
  }

  async function inTerminal(...shellArgs: string[]): Promise<void> {
    if (!(await server.start())) return;
    vscode.window
      .createTerminal({ name: `pillion ${shellArgs.join(" ")}`, shellPath: server.binary, shellArgs })
      .show();
  }
  const setup = () => inTerminal("setup");
  server.overrides.set(editSettings.command, () => inTerminal("config", "edit"));
  server.overrides.set(setUpModel.command, setup);

  return {
    ask: () => ask("Ask pillion", {}),
    askWithWeb: () => ask("Ask pillion, with web search", { web: true }),
    plan: () => ask("Plan", { plan: true }),
    followUp: () => ask("Follow up", {}),
    search: () => start("pillion.search", "query", "Search the web", "A query"),
    fetch: () => start("pillion.fetch", "url", "Read a page", "Its URL"),
    stage: () => start("pillion.stage", "command", "Stage a command", "It runs in the shadow; you review its changes"),
    seeClipboard: () => server.execute("pillion.see", { image: "clipboard:" }),
    setup,

    async see(clicked?: vscode.Uri) {
      const image = clicked ?? (await pickImage());
      if (image) await server.execute("pillion.see", { uri: image.toString(), image: basename(image.fsPath) });
    },
    async answer(only?: string) {
      const waiting = server.state.questions.filter(({ id }) => !only || id === only);
      const question = await choose(waiting, "No question is waiting.", ({ detail }) => detail);
      if (question) await askInFull(server, question);
    },
    async cancel() {
      const job = await choose(server.state.jobs.filter(isRunning), "No job is running.", ({ title }) => title);
      if (job) await server.execute("pillion.cancel", { job: job.id });
    },
    async restart() {
      await server.stop();
      await server.start();
    },
  };
}
