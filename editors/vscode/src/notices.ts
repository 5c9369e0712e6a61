// What pillion says unasked: approval questions, and how jobs ended. Nothing here takes the focus.

import * as vscode from "vscode";
import type { Job, Question } from "./protocol";
import type { Server } from "./server";
import { line, unlinked } from "./text";

async function reply(server: Server, question: Question, choice: string | undefined): Promise<void> {
  // A notification cannot be taken back, so it may outlive its question.
  if (!choice || !server.state.questions.some(({ id }) => id === question.id)) return;
  if (choice === "Deny") await server.execute("pillion.deny", { question: question.id });
  else await server.execute("pillion.approve", { question: question.id, always: choice === "Always" });
}

/** Asks in a dialog, which has room for the exact text. */
export async function askInFull(server: Server, question: Question): Promise<void> {
  const detail = question.always ? `${question.detail}\n\nAlways approves ${question.always}` : question.detail;
  const choices = question.always ? ["Approve", "Always", "Deny"] : ["Approve", "Deny"];
  const choice = await vscode.window.showWarningMessage(`${question.title}?`, { modal: true, detail }, ...choices);
  await reply(server, question, choice);
}

async function ask(server: Server, question: Question): Promise<void> {
  // A notification joins lines and cuts long text. Nobody should approve what they could not read.
  const brief = line(question.detail, 200);
  const choices = brief === question.detail ? ["Approve", "Deny", "More…"] : ["Read It…", "Deny"];
  const choice = await vscode.window.showWarningMessage(unlinked(`${question.title}? ${brief}`), ...choices);
  if (choice?.endsWith("…")) await askInFull(server, question);
  else await reply(server, question, choice);
}

async function report(server: Server, job: Job): Promise<void> {
  const message = unlinked((job.message ?? job.state).replace(/^pillion: /, ""));
  const isNews = job.plan || (job.proposal && ["ask", "refine", "stage", "check"].includes(job.kind));
  if (job.state !== "failed" && !isNews) {
    vscode.window.setStatusBarMessage(line(message, 100), 8000);
    return;
  }
  const actions = job.actions
    .filter(({ command }) => command !== "pillion.dismiss")
    .map((action) => ({ ...action, title: action.title.replace(/^pillion: /, "") }));
  const action = await (job.state === "failed"
    ? vscode.window.showErrorMessage(unlinked(job.error ?? message), ...actions)
    : vscode.window.showInformationMessage(message, ...actions));
  if (action) await server.execute(action.command, action.arguments?.[0]);
}

export function registerNotices(server: Server): vscode.Disposable[] {
  let asked = new Set<string>();
  return [
    server.onDone((job) => report(server, job)),
    server.onState(() => {
      for (const question of server.state.questions) {
        if (!asked.has(question.id)) void ask(server, question);
      }
      asked = new Set(server.state.questions.map(({ id }) => id));
    }),
  ];
}
