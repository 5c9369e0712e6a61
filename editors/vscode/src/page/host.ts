// The page's line to the extension.

import type { FromPage, Host } from "../chat/messages";
import type { Argument } from "../protocol";

declare function acquireVsCodeApi(): {
  postMessage(message: FromPage): void;
  getState(): { draft?: string } | undefined;
  setState(state: { draft: string }): void;
};

export const vscode = acquireVsCodeApi();

const waiting = new Map<number, (result: unknown) => void>();
let lastId = 0;

/** The result is undefined if the call failed, which the extension then reports. */
export function call<Name extends keyof Host>(
  method: Name,
  ...args: Parameters<Host[Name]>
): Promise<ReturnType<Host[Name]> | undefined> {
  const id = ++lastId;
  vscode.postMessage({ id, method, args });
  return new Promise((resolve) => waiting.set(id, resolve as (result: unknown) => void));
}

export function settle(id: number, result: unknown): void {
  waiting.get(id)?.(result);
  waiting.delete(id);
}

/** Returns a button's handler that runs a command. */
export function runs(command: string, argument?: Argument): () => void {
  return () => void call("run", command, argument);
}
