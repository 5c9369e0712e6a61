// What pillion says unasked: approval questions, and how jobs ended. Nothing here takes the focus.

import * as vscode from "vscode";
import type { Job, Question } from "./protocol";
import type { Server } from "./server";
import { line, unlinked } from "./text";

/** Asks in a dialog, which has room for the exact text. */
export async function askInFull(server: Server, question: Question): Promise<void> {
  const detail = question.always ? `${question.detail}\n\nAlways approves ${question.always}` : question.detail;
  const choices = question.always ? ["Approve", "Always", "Deny"] : ["Approve", "Deny"];
  // The first button has the focus, so a Space or Enter that was already on its way presses it.
  const later = "Decide Later";
  const options = { modal: true, detail };
  const choice = await vscode.window.showWarningMessage(`${question.title}?`, options, later, ...choices);
  if (!choice || choice === later) return;
  if (choice === "Deny") await server.execute("pillion.deny", { question: question.id });
  else await server.execute("pillion.approve", { question: question.id, always: choice === "Always" });
}

function link(title: string, command: string, argument: unknown): string {
  const query = encodeURIComponent(JSON.stringify([argument]));
  return `[${title}](command:${command}?${query})`;
}

/** Shows a question until `answered` settles. Only a progress notification can be taken back, so it is one. */
function ask(server: Server, question: Question, answered: Promise<void>): void {
  // A notification joins lines and cuts long text. Nobody should approve what they could not read.
  const brief = line(question.detail, 200);
  const argument = { question: question.id };
  const links = [
    ...(brief === question.detail ? [link("Approve", "pillion.approve", argument)] : []),
    link("Deny", "pillion.deny", argument),
    link("Details…", "pillion.editor.answer", question.id),
  ];
  const title = `${unlinked(`${question.title}: ${brief}`)} — ${links.join(" · ")}`;
  void vscode.window.withProgress(
    { location: vscode.ProgressLocation.Notification, title, cancellable: true },
    (_, cancelled) => {
      cancelled.onCancellationRequested(() => server.execute("pillion.cancel", { job: question.job }));
      return answered;
    },
  );
}

async function report(server: Server, job: Job): Promise<void> {
  const said = job.message ?? job.state;
  const message = said.charAt(0).toUpperCase() + said.slice(1);
  const proposal = server.proposal(job.proposal);
  const isReady = proposal?.state === "pending" && !["accept", "reject", "undo"].includes(job.kind);
  if (job.state !== "failed" && !job.plan && !isReady) {
    vscode.window.setStatusBarMessage(line(message, 100), 8000);
    return;
  }
  const actions = job.actions.filter(({ command }) => !["pillion.dismiss", "pillion.open"].includes(command));
  if (isReady) actions.unshift({ title: "Review", command: "pillion.review", arguments: [{ proposal: job.proposal }] });
  let show = vscode.window.showInformationMessage;
  if (job.state === "failed") show = vscode.window.showErrorMessage;
  else if (proposal?.check?.passed === false) show = vscode.window.showWarningMessage;
  const action = await show(unlinked(job.error ?? message), ...actions);
  if (action) await server.execute(action.command, action.arguments?.[0]);
}

export function registerNotices(server: Server): vscode.Disposable[] {
  const shown = new Map<string, () => void>();
  return [
    server.onDone((job) => report(server, job)),
    server.onState(() => {
      const { questions } = server.state;
      for (const [id, withdraw] of shown) {
        if (questions.some((question) => question.id === id)) continue;
        withdraw();
        shown.delete(id);
      }
      for (const question of questions.filter(({ id }) => !shown.has(id))) {
        ask(server, question, new Promise((withdraw) => shown.set(question.id, withdraw)));
      }
    }),
  ];
}
