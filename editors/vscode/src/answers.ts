// Answers, streamed into a Markdown preview beside the editor.

import { randomUUID } from "node:crypto";
import type MarkdownIt from "markdown-it";
import * as vscode from "vscode";
import { tabs } from "./diffs";
import type { Job } from "./protocol";
import type { Server } from "./server";
import { fenced, line } from "./text";

const scheme = "pillion-answer";
/** Milliseconds. A preview ignores a refresh for 300 of them after a change. */
const refreshDelay = 500;

function isPreview(tab: vscode.Tab): boolean {
  return tab.input instanceof vscode.TabInputCustom && tab.input.uri.scheme === scheme;
}

/** Returns a name that no preview has had. VS Code keeps the text of a closed one, and would show that again. */
function newUri(): vscode.Uri {
  return vscode.Uri.from({ scheme, path: "/pillion.md", query: randomUUID() });
}

export class Answers implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** The document of the one preview, so that answers do not pile up. */
  private uri = newUri();
  /** Set while the preview is being opened. */
  private opening?: Promise<void>;
  private text = "";
  /** The job whose text the preview follows. */
  private job?: string;
  private readonly streams = new Map<string, string>();
  private refresh?: NodeJS.Timeout;

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable[] {
    // A preview restored from the last window shows only an error.
    void vscode.window.tabGroups.close(tabs().filter(isPreview), true);
    return [
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      // VS Code drops the changes to a document that it is still opening.
      vscode.workspace.onDidOpenTextDocument(({ uri }) => uri.scheme === scheme && this.changed.fire(uri)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === scheme && this.settle()),
      this.server.onText(({ job, text }) => this.append(job, text)),
      this.server.onDone((job) => this.finish(job)),
    ];
  }

  provideTextDocumentContent(): string {
    return this.text;
  }

  /** Shows a finished job's document, or its error. */
  async open(job: Job): Promise<void> {
    if (job.error || !job.document) return this.show(`# ${line(job.title, 80)}\n\n${fenced(job.error ?? "")}`);
    const bytes = await vscode.workspace.fs.readFile(vscode.Uri.parse(job.document));
    return this.show(new TextDecoder().decode(bytes));
  }

  /** Shows Markdown without taking the focus, since the user may be typing. */
  async show(text: string, job?: string): Promise<void> {
    this.job = job;
    this.set(text);
    if (tabs().some((tab) => tab.isActive && isPreview(tab))) return;
    this.opening ??= this.openPreview().finally(() => {
      this.opening = undefined;
    });
    await this.opening;
  }

  private async openPreview(): Promise<void> {
    await vscode.window.tabGroups.close(tabs().filter(isPreview), true);
    this.uri = newUri();
    // A preview stays blank if its text changes while it loads the renderer, so that is loaded first.
    await vscode.commands.executeCommand("markdown.api.render", "");
    await vscode.commands.executeCommand("vscode.openWith", this.uri, "vscode.markdown.preview.editor", {
      // Any other column would become the active one, whatever preserveFocus says.
      viewColumn: vscode.ViewColumn.Beside,
      preserveFocus: true,
    });
  }

  private set(text: string): void {
    this.text = text;
    this.changed.fire(this.uri);
  }

  /** A preview loses the updates that come while its page loads, so finished text is drawn again from scratch. */
  private settle(): void {
    clearTimeout(this.refresh);
    if (this.job) return;
    this.refresh = setTimeout(() => vscode.commands.executeCommand("markdown.preview.refresh"), refreshDelay);
  }

  private append(job: string, piece: string): void {
    const before = this.streams.get(job);
    const text = (before ?? "") + piece;
    this.streams.set(job, text);
    if (before === undefined) void this.show(text, job);
    else if (this.job === job) this.set(text);
  }

  /** A job that made a proposal opens no preview of its own: the hunks are its answer. */
  private async finish(job: Job): Promise<void> {
    this.streams.delete(job.id);
    const followed = this.job === job.id;
    if (followed) {
      this.job = undefined;
      this.settle();
    }
    if (job.state !== "done" || !job.document || (job.proposal && !followed)) return;
    await this.open(job);
    // The server's marker only offers to open it.
    await this.server.execute("pillion.dismiss", { job: job.id });
  }
}

/**
 * Shows an answer's images as links and its HTML as text. A preview loads images by itself, so an answer steered by a
 * web page could otherwise send what the model has read to any host.
 */
export function extendMarkdownIt(md: MarkdownIt): MarkdownIt {
  const { rules } = md.renderer;
  const { escapeHtml } = md.utils;
  for (const name of ["image", "html_inline", "html_block"]) {
    const original = rules[name];
    rules[name] = (tokens, index, options, env, renderer) => {
      const token = tokens[index];
      if (!token || env?.currentDocument?.scheme !== scheme) {
        return original?.(tokens, index, options, env, renderer) ?? "";
      }
      if (name !== "image") return escapeHtml(token.content);
      const source = escapeHtml(token.attrGet("src") ?? "");
      return `<a href="${source}">${escapeHtml(token.content) || "image"}</a>`;
    };
  }
  return md;
}
