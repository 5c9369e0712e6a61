// The webview that holds the chat's page.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { FromPage, Host, ToPage } from "./messages";

const id = "pillion.chat";

/** A Host whose methods may take their time. */
export type Handlers = {
  [Name in keyof Host]: (...args: Parameters<Host[Name]>) => ReturnType<Host[Name]> | Thenable<ReturnType<Host[Name]>>;
};

/** The page runs our one script, and can load nothing but our own style and font, and pictures given as data. */
function html(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomUUID();
  const own = webview.cspSource;
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; script-src 'nonce-${nonce}'; style-src ${own}; font-src ${own}; img-src data:`;
  const url = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name));
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="${url("page.css")}">
</head>
<body><script nonce="${nonce}" src="${url("page.js")}"></script></body>
</html>`;
}

export class View {
  private readonly shown = new vscode.EventEmitter<void>();
  readonly onVisibility = this.shown.event;
  private view?: vscode.WebviewView;
  /** Whether the page is listening. */
  isStarted = false;
  /** What must not be lost while it is not. */
  private waiting: ToPage[] = [];
  /** What has been posted since the last batch left. */
  private outbox: ToPage[] = [];
  private isSending = false;

  get isVisible(): boolean {
    return this.view?.visible ?? false;
  }

  register(extension: vscode.Uri, handlers: Handlers, fail: (error: unknown) => void): vscode.Disposable {
    const dist = vscode.Uri.joinPath(extension, "dist");
    const resolveWebviewView = (view: vscode.WebviewView) => {
      this.view = view;
      view.webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
      view.webview.html = html(view.webview, dist);
      view.webview.onDidReceiveMessage((message: FromPage) => this.answer(message, handlers).catch(fail));
      view.onDidChangeVisibility(() => this.shown.fire());
      view.onDidDispose(() => {
        this.view = undefined;
        this.isStarted = false;
        this.shown.fire();
      });
      this.shown.fire();
    };
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    return vscode.window.registerWebviewViewProvider(id, { resolveWebviewView }, options);
  }

  /** Sends what a page that starts later would ask for anyway. */
  post(message: ToPage): void {
    if (!this.isStarted) return;
    this.outbox.push(message);
    if (!this.isSending) void this.send();
  }

  /** Sends a message now, or once the page has started. */
  deliver(message: ToPage): void {
    if (this.isStarted) this.post(message);
    else this.waiting.push(message);
  }

  describe(text: string): void {
    if (this.view && this.view.description !== text) this.view.description = text;
  }

  /** Brings the view into sight, and leaves the focus where it is. */
  async reveal(): Promise<void> {
    if (!this.isVisible) await vscode.commands.executeCommand(`${id}.focus`, { preserveFocus: true });
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand(`${id}.focus`);
    this.deliver({ type: "focus" });
  }

  /** Keeps one batch under way at a time, so that a busy window gets larger batches and never falls behind. */
  private async send(): Promise<void> {
    this.isSending = true;
    try {
      while (this.outbox.length > 0) {
        const batch = this.outbox.splice(0);
        await this.view?.webview.postMessage(batch);
      }
    } finally {
      this.isSending = false;
    }
  }

  private async answer({ id, method, args }: FromPage, handlers: Handlers): Promise<void> {
    this.isStarted = true;
    let result: unknown;
    try {
      result = await (handlers[method] as (...args: unknown[]) => unknown)(...args);
    } finally {
      this.post({ type: "reply", id, result });
      if (method === "ready") for (const message of this.waiting.splice(0)) this.post(message);
    }
  }
}
