// Answers, streamed into a Markdown preview beside the editor.

import type MarkdownIt from "markdown-it";
import * as vscode from "vscode";
import type { Job } from "./protocol";
import type { Server } from "./server";
import { fenced, line } from "./text";

const scheme = "pillion-answer";

export class Answers implements vscode.TextDocumentContentProvider {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** There is one preview, so that answers do not pile up as tabs. */
  private readonly uri = vscode.Uri.from({ scheme, path: "/pillion.md" });
  private text = "";
  /** The job whose text the preview follows. */
  private job?: string;
  private readonly streams = new Map<string, string>();

  constructor(private readonly server: Server) {}

  register(): vscode.Disposable[] {
    return [
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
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
    const visible = vscode.window.tabGroups.all.map(({ activeTab }) => activeTab?.input);
    if (visible.some((input) => input instanceof vscode.TabInputCustom && input.uri.scheme === scheme)) return;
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
    if (job.state !== "done" || !job.document || (job.proposal && this.job !== job.id)) return;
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
