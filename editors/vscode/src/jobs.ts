// The commands that start, answer and end jobs.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Answers } from "./answers";
import { choose, prompt } from "./input";
import { askInFull } from "./notices";
import { isRunning } from "./protocol";
import type { Argument, Server } from "./server";

const imageTypes = ["png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff"];

function fileEditor(): vscode.TextEditor | undefined {
  const editor = vscode.window.activeTextEditor;
  return editor?.document.uri.scheme === "file" ? editor : undefined;
}

function plain({ start, end }: vscode.Range) {
  return {
    start: { line: start.line, character: start.character },
    end: { line: end.line, character: end.character },
  };
}

/** The active file and selection, as a command's fields. */
function place(): Argument {
  const editor = fileEditor();
  return editor ? { uri: editor.document.uri.toString(), range: plain(editor.selection) } : {};
}

/** Other extensions' diagnostics on the selected lines. */
function diagnostics({ document, selection }: vscode.TextEditor): unknown[] {
  return vscode.languages
    .getDiagnostics(document.uri)
    .filter(({ source }) => source !== "pillion")
    .filter(({ range }) => range.start.line <= selection.end.line && range.end.line >= selection.start.line)
    .map(({ range, severity, source, message }) => ({ range: plain(range), severity: severity + 1, source, message }));
}

function about({ document, selection }: vscode.TextEditor): string {
  const { start, end, isEmpty } = selection;
  const last = end.character === 0 ? end.line : end.line + 1;
  return ` · ${basename(document.fileName)}${isEmpty ? "" : `:${start.line + 1}-${last}`}`;
}

/** The image in the active tab, or else one that the user picks. */
async function pickImage(): Promise<vscode.Uri | undefined> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputCustom && input.viewType.startsWith("imagePreview.")) return input.uri;
  return (await vscode.window.showOpenDialog({ title: "Analyze Image", filters: { Images: imageTypes } }))?.[0];
}

export function jobCommands(server: Server, answers: Answers) {
  async function ask(title: string, fields: Argument): Promise<void> {
    const editor = fileEditor();
    const argument = { ...place(), diagnostics: editor ? diagnostics(editor) : [], ...fields };
    if (!(await server.available())) return;
    const text = await prompt(title + (editor ? about(editor) : ""), "A change to make, or a question");
    if (text) await server.execute("pillion.ask", { ...argument, prompt: text });
  }

  async function start(command: string, field: string, title: string, hint: string): Promise<void> {
    const argument = place();
    if (!(await server.available())) return;
    const text = await prompt(title, hint);
    if (text) await server.execute(command, { ...argument, [field]: text });
  }

  async function open(id?: unknown): Promise<void> {
    const job = server.state.jobs.findLast((each) => (id ? each.id === id : each.document || each.error));
    if (job) await answers.open(job);
    else void vscode.window.showInformationMessage("There is no answer yet.");
  }
  server.overrides.set("pillion.open", ({ job }) => open(job));

  return {
    ask: () => ask("Ask pillion", {}),
    askWithWeb: () => ask("Ask pillion, with web search", { web: true }),
    plan: () => ask("Plan", { plan: true }),
    followUp: () => ask("Follow up", { session: server.state.jobs.findLast((job) => job.session)?.session }),
    search: () => start("pillion.search", "query", "Search the web", "A query"),
    fetch: () => start("pillion.fetch", "url", "Read a page", "Its URL"),
    stage: () => start("pillion.stage", "command", "Stage a command", "It runs in the shadow; you review its changes"),
    seeClipboard: () => server.execute("pillion.see", { image: "clipboard:" }),
    open: () => open(),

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
    async setup() {
      if (!(await server.start())) return;
      vscode.window.createTerminal({ name: "pillion setup", shellPath: server.binary, shellArgs: ["setup"] }).show();
    },
    async restart() {
      await server.stop();
      await server.start();
    },
  };
}
