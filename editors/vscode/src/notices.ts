// What pillion says unasked, unless the chat shows it: questions, how jobs ended, and proposals from other fronts.
// Nothing here takes the focus.

import * as vscode from "vscode";
import type { Chat } from "./chat/chat";
import {
  type Command,
  isDecision,
  isRunning,
  type Job,
  nextSteps,
  type Proposal,
  type Question,
  setUpModel,
  toneOf,
} from "./protocol";
import type { Server } from "./server";
import { capitalized, line, unlinked } from "./text";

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
  // A bracket that nothing closes would make the words after it the label of our first link.
  const brief = line(question.detail, 200).replace(/\[[^\]]*$/, "…");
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

function review(proposal: Proposal): Command {
  return { title: "Review", command: "pillion.review", arguments: [{ proposal: proposal.id }] };
}

async function report(server: Server, job: Job, isInChat: boolean): Promise<void> {
  const message = capitalized(job.message ?? job.state);
  const proposal = server.proposal(job.proposal);
  const isReady = proposal?.state === "pending" && !isDecision(job);
  if (isInChat || (job.state !== "failed" && !job.plan && !isReady)) {
    vscode.window.setStatusBarMessage(line(message, 100), 8000);
    return;
  }
  const actions = nextSteps(job);
  if (isReady) actions.unshift(review(proposal));
  if (job.needsSetup) actions.unshift(setUpModel);
  let show = vscode.window.showInformationMessage;
  if (job.state === "failed") show = vscode.window.showErrorMessage;
  else if (proposal && toneOf(proposal) === "bad") show = vscode.window.showWarningMessage;
  const action = await show(unlinked(job.error ?? message), ...actions);
  if (action) await server.execute(action.command, action.arguments?.[0]);
}

/** Keeps a notification for each question that the chat does not show. */
function watchQuestions(server: Server, chat: Chat): () => void {
  const shown = new Map<string, () => void>();
  return () => {
    const { questions, jobs } = server.state;
    const unseen = questions.filter((question) => !jobs.some((job) => job.id === question.job && chat.shows(job)));
    for (const [id, withdraw] of shown) {
      if (unseen.some((question) => question.id === id)) continue;
      withdraw();
      shown.delete(id);
    }
    for (const question of unseen.filter(({ id }) => !shown.has(id))) {
      ask(server, question, new Promise((withdraw) => shown.set(question.id, withdraw)));
    }
  };
}

/** Announces each pending proposal that no job of this window has made. */
function watchArrivals(server: Server): () => void {
  const known = new Set<string>();
  const mayHaveMade = (job: Job, proposal: Proposal) =>
    job.proposal === proposal.id || (isRunning(job) && (job.kind !== "ask" || job.session === proposal.session));

  async function announce(proposal: Proposal): Promise<void> {
    const message = `Proposal ready: ${line(proposal.summary, 100)} (${proposal.verdict || "not checked"})`;
    const action = await vscode.window.showInformationMessage(unlinked(message), review(proposal));
    if (action) await server.execute(action.command, action.arguments?.[0]);
  }

  return () => {
    const { proposals, jobs } = server.state;
    const fresh = proposals.filter(({ id }) => !known.has(id));
    for (const { id } of fresh) known.add(id);
    // A window that opens on several old ones needs no pile of messages.
    const newest = fresh.findLast((one) => one.state === "pending" && !jobs.some((job) => mayHaveMade(job, one)));
    if (newest) void announce(newest);
  };
}

export function registerNotices(server: Server, chat: Chat): vscode.Disposable[] {
  const showQuestions = watchQuestions(server, chat);
  return [
    server.onDone((job) => report(server, job, chat.shows(job))),
    server.onState(showQuestions),
    chat.onShown(showQuestions),
    server.onState(watchArrivals(server)),
  ];
}
