// The status bar item. It shows the most pressing thing, and a click deals with it.

import * as vscode from "vscode";
import { hunksOf, isPending, isRunning, type State } from "./protocol";
import type { Server } from "./server";
import { count, iconless, line } from "./text";

function describe(state: State): { text: string; tooltip: string; command: string } {
  const [question] = state.questions;
  if (question) return { text: "$(question) pillion: approve?", tooltip: question.detail, command: "answer" };
  const jobs = state.jobs.filter(isRunning);
  const [job] = jobs;
  if (job) {
    const doing = jobs.length > 1 ? count(jobs.length, "job") : line(job.progress || job.title, 40);
    // A spinning icon would redraw the window 20 times a second for as long as a job runs.
    const text = `$(pulse) pillion: ${iconless(doing)} $(debug-stop)`;
    return { text, tooltip: "Cancel", command: "cancel" };
  }
  const pending = state.proposals.flatMap(hunksOf).filter(isPending).length;
  if (pending > 0) {
    return { text: `$(diff) pillion: ${count(pending, "hunk")}`, tooltip: "Review", command: "review" };
  }
  return { text: "pillion", tooltip: "Open the chat", command: "chat" };
}

export function registerStatus(server: Server): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right, 200);
  item.name = "pillion";
  function draw(): void {
    const { text, tooltip, command } = describe(server.state);
    item.text = text;
    item.tooltip = tooltip;
    item.command = `pillion.editor.${command}`;
    item.backgroundColor = command === "answer" ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  }
  draw();
  item.show();
  return [item, server.onState(draw)];
}
