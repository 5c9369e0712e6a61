// Asking the user for text or a choice.

import * as vscode from "vscode";
import { iconless } from "./text";

/** Returns undefined if the user typed nothing or left. */
export async function prompt(title: string, placeHolder: string): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ title, placeHolder, ignoreFocusOut: true }))?.trim() || undefined;
}

/** Returns the only item, or the one that the user picks. With no item it says `none`. */
export async function choose<T>(items: T[], none: string, label: (item: T) => string): Promise<T | undefined> {
  if (items.length === 0) void vscode.window.showInformationMessage(none);
  if (items.length <= 1) return items[0];
  return (await vscode.window.showQuickPick(items.map((item) => ({ label: iconless(label(item)), item }))))?.item;
}
