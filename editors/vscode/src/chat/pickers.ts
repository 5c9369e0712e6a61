// The pickers for who answers, the role, a past conversation and a turn.

import * as vscode from "vscode";
import type { EventOf } from "../events";
import type { Answerer, Choices } from "../protocol";
import { iconless, line } from "../text";

async function pick<Value>(
  title: string,
  items: (vscode.QuickPickItem & { value: Value })[],
): Promise<Value | undefined> {
  return (await vscode.window.showQuickPick(items, { title, matchOnDescription: true }))?.value;
}

export function pickAnswerer({ answerers }: Choices): Promise<Answerer | "setUp" | undefined> {
  return pick<Answerer | "setUp">("Who answers", [
    ...answerers.map((value) => ({ label: iconless(value.label), description: value.detail, value })),
    { label: "$(gear) Set up a model…", value: "setUp" },
  ]);
}

/** Returns "" for no role. */
export function pickRole({ roles }: Choices): Promise<string | undefined> {
  return pick("Role", [{ label: "No role", value: "" }, ...roles.map((value) => ({ label: iconless(value), value }))]);
}

export async function pickSession({ sessions }: Choices, current?: string): Promise<string | undefined> {
  if (sessions.length === 0) throw new Error("This project has no conversation yet.");
  const dates = new Intl.DateTimeFormat(vscode.env.language, { dateStyle: "medium", timeStyle: "short" });
  const items = sessions.map(({ id, title, updated }) => ({
    label: iconless(line(title, 100)),
    description: id === current ? "current" : dates.format(new Date(updated)),
    value: id,
  }));
  return pick("Conversations", items);
}

export async function pickTurn(turns: EventOf<"turnStarted">[]): Promise<number | undefined> {
  if (turns.length === 0) throw new Error("This conversation has no turn yet.");
  const items = turns.map(({ turn, prompt }) => ({
    label: iconless(line(prompt, 100)),
    description: `turn ${turn}`,
    value: turn,
  }));
  return pick("Rewind to before", items.reverse());
}
