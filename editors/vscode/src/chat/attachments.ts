// What the next message will carry.

import { mkdir, mkdtemp, readdir, readFile, rm, stat, writeFile } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import * as vscode from "vscode";
import { prompt } from "../input";
import { fileEditor, nameOf, placeWithDiagnostics, selectedLines } from "../place";
import type { Argument } from "../protocol";
import { count, fenced } from "../text";
import type { Chip } from "./messages";

export const imageTypes = ["png", "jpg", "jpeg", "gif", "webp", "bmp", "tif", "tiff"];

/** The id of the chip for the active file. */
const here = 0;
/** The key in the workspace's state. Like the typed text, what is attached outlives the window. */
const remembered = "attachments";
const mostProblems = 100;
/** Milliseconds for which a pasted picture is kept, so that its turn can be tried again. */
const pictureLife = 14 * 24 * 60 * 60 * 1000;

interface Attachment extends Chip {
  /** A file, a folder, a URL, a picture's path or "diff", for the server to read. */
  source?: string;
  /** Text as it was when the user added it. */
  text?: string;
  /** What else it sets in the request. */
  fields?: Argument;
}

export class Attachments {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  private added: Attachment[] = [];
  private lastId = here;
  /** The active file goes with a message unless the user took it off, or it went with the last and nothing has moved. */
  private sendsPlace = true;

  /** `pasted` is the folder for pasted pictures. */
  constructor(
    private readonly pasted: string,
    private readonly memory: vscode.Memento,
  ) {
    this.added = memory.get<Attachment[]>(remembered, []).map((one) => ({ ...one, id: ++this.lastId }));
  }

  register(): vscode.Disposable[] {
    void this.readThumbnails();
    return [
      vscode.window.onDidChangeActiveTextEditor(() => this.offerPlace()),
      vscode.window.onDidChangeTextEditorSelection(
        ({ textEditor }) => textEditor === fileEditor() && this.offerPlace(),
      ),
    ];
  }

  offerPlace(): void {
    this.sendsPlace = true;
    this.changed.fire();
  }

  chips(): Chip[] {
    const chips = this.added.map(({ id, kind, name, thumbnail }) => ({ id, kind, name, thumbnail }));
    const editor = this.sendsPlace ? fileEditor() : undefined;
    if (!editor) return chips;
    return [{ id: here, kind: editor.selection.isEmpty ? "file" : "selection", name: nameOf(editor) }, ...chips];
  }

  /** Empties the list into a request's fields. `putBack` is for a message that could not be sent. */
  take(): { fields: Argument; putBack: () => void } {
    const { added, sendsPlace } = this;
    const fields: Argument = Object.assign(sendsPlace ? placeWithDiagnostics() : {}, ...added.map((one) => one.fields));
    fields.attach = added.flatMap(({ source }) => source ?? []);
    const texts = added.filter(({ text }) => text);
    // The transcript names an input by its first line.
    if (texts.length > 0)
      fields.input = [texts.map(({ name }) => name).join(", "), ...texts.map(({ text }) => text)].join("\n\n");
    this.set([], false);
    return { fields, putBack: () => this.set([...added, ...this.added], sendsPlace) };
  }

  remove(id: number): void {
    this.set(
      this.added.filter((one) => one.id !== id),
      this.sendsPlace && id !== here,
    );
  }

  addName(name: string): void {
    this.add({ kind: name.endsWith("/") ? "folder" : "file", name, source: name });
  }

  addFile(uri: vscode.Uri): void {
    this.add({ kind: "file", name: basename(uri.fsPath), source: uri.fsPath });
  }

  addSelection(): void {
    const editor = vscode.window.activeTextEditor;
    if (!editor || editor.selection.isEmpty) throw new Error("Select some lines first.");
    const { document, selection } = editor;
    const where = vscode.workspace.asRelativePath(document.uri, false) + selectedLines(selection);
    const text = `The user selected this in ${where}:\n${fenced(document.getText(selection), document.languageId)}`;
    this.sendsPlace = false;
    this.add({ kind: "selection", name: nameOf(editor), text });
  }

  async addPasted(dataUrl: string): Promise<void> {
    const [, type = "", data = ""] = /^data:image\/(\w+);base64,(.*)$/.exec(dataUrl) ?? [];
    if (!imageTypes.includes(type)) throw new Error(`A pasted picture must be one of ${imageTypes.join(", ")}.`);
    await mkdir(this.pasted, { recursive: true, mode: 0o700 });
    const source = join(await mkdtemp(join(this.pasted, "picture-")), `pasted.${type}`);
    await writeFile(source, data, "base64");
    this.add({ kind: "image", name: basename(source), source, thumbnail: dataUrl });
    await this.dropOldPictures();
  }

  /** Offers all that can be added. */
  async pick(): Promise<void> {
    const items: (vscode.QuickPickItem & { add: () => unknown })[] = [
      { label: "$(selection) Selection", add: () => this.addSelection() },
      {
        label: "$(warning) Problems",
        description: "the workspace's errors and warnings",
        add: () => this.addProblems(),
      },
      { label: "$(diff) Git diff", add: () => this.add({ kind: "diff", name: "git diff", source: "diff" }) },
      { label: "$(link) URL…", add: () => this.addUrl() },
      { label: "$(file-media) File or picture…", add: () => this.browse() },
      {
        label: "$(globe) Web search",
        description: "let the agent search",
        add: () => this.addMode("web", "Web search"),
      },
      {
        label: "$(checklist) Plan first",
        description: "change nothing yet",
        add: () => this.addMode("plan", "Plan first"),
      },
    ];
    await (await vscode.window.showQuickPick(items, { title: "Add to the next message" }))?.add();
  }

  private addMode(field: string, name: string): void {
    this.add({ kind: field, name, fields: { [field]: true } });
  }

  private async addUrl(): Promise<void> {
    const typed = await prompt("Add a page", "Its URL");
    if (typed) this.add({ kind: "page", name: typed, source: typed.includes("://") ? typed : `https://${typed}` });
  }

  private async browse(): Promise<void> {
    for (const uri of (await vscode.window.showOpenDialog({ canSelectMany: true })) ?? []) this.addFile(uri);
  }

  private addProblems(): void {
    const lines = vscode.languages
      .getDiagnostics()
      .filter(([uri]) => uri.scheme === "file")
      .flatMap(([uri, all]) => all.map((problem) => ({ problem, path: vscode.workspace.asRelativePath(uri, false) })))
      .filter(({ problem }) => problem.source !== "pillion" && problem.severity <= vscode.DiagnosticSeverity.Warning)
      .sort((a, b) => a.problem.severity - b.problem.severity)
      .slice(0, mostProblems)
      .map(({ path, problem }) => `${path}:${problem.range.start.line + 1}: ${problem.message}`);
    if (lines.length === 0) throw new Error("The workspace has no errors or warnings.");
    const text = `The editor reports:\n${fenced(lines.join("\n"))}`;
    this.add({ kind: "diagnostics", name: count(lines.length, "problem"), text });
  }

  private add(one: Omit<Attachment, "id">): void {
    const others = this.added.filter(
      ({ name, source, text }) => name !== one.name || source !== one.source || text !== one.text,
    );
    this.set([...others, { ...one, id: ++this.lastId }], this.sendsPlace);
  }

  private set(added: Attachment[], sendsPlace: boolean): void {
    this.added = added;
    this.sendsPlace = sendsPlace;
    const withoutThumbnails = added.map((one) => ({ ...one, thumbnail: undefined }));
    void this.memory.update(remembered, withoutThumbnails);
    this.changed.fire();
  }

  /** Gives the pasted pictures of an earlier window their thumbnails. One that is gone is refused when it is sent. */
  private async readThumbnails(): Promise<void> {
    for (const picture of this.added) {
      if (picture.kind !== "image" || !picture.source) continue;
      const data = await readFile(picture.source, "base64").catch(() => undefined);
      picture.thumbnail = data && `data:image/${extname(picture.source).slice(1)};base64,${data}`;
      this.changed.fire();
    }
  }

  private async dropOldPictures(): Promise<void> {
    for (const name of await readdir(this.pasted)) {
      const path = join(this.pasted, name);
      if (Date.now() - (await stat(path)).mtimeMs > pictureLife) await rm(path, { recursive: true, force: true });
    }
  }
}
