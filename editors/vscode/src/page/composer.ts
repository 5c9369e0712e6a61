// Where the user writes. It stays usable while a turn runs, and its text outlives the window.

import type { Chip, Panel } from "../chat/messages";
import { Completion } from "./completion";
import { button, div, element, fill, icon, iconButton, kindIcon, refill, span, withAttributes } from "./dom";
import { call, runs, vscode } from "./host";

function chip({ id, kind, name, thumbnail }: Chip): HTMLElement {
  const sign = thumbnail ? withAttributes(element("img"), { src: thumbnail, alt: "" }) : kindIcon(kind);
  return span(
    "chip",
    sign,
    span("name", name),
    iconButton("close", `Remove ${name}`, () => call("detach", id)),
  );
}

function paragraphs(...texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

/** Attaches the pictures among pasted or dropped files. */
function attachPictures(event: Event, data: DataTransfer | null): void {
  // An office program copies text with a picture of it, and means the text.
  if (data?.types.includes("text/html") && data.getData("text/plain").trim()) return;
  for (const file of data?.files ?? []) {
    if (!file.type.startsWith("image/")) continue;
    event.preventDefault();
    const reader = new FileReader();
    reader.addEventListener("load", () => call("attachPicture", String(reader.result)));
    reader.readAsDataURL(file);
  }
}

export class Composer {
  private readonly input = withAttributes(element("textarea"), { rows: "2", "aria-label": "Message" });
  private readonly completion = new Completion(this.input);
  private readonly chips = div("chips");
  private readonly role = withAttributes(button("quiet role", runs("pillion.editor.role")), { title: "Pick a role" });
  private readonly stop = iconButton("debug-stop", "Stop (Esc)", runs("pillion.editor.stop"));
  private readonly editing = div(
    "row editing",
    icon("edit"),
    span("words", "This replaces the last message, and takes back its edits."),
    iconButton("close", "Keep the last message (Esc)", () => this.endEditing()),
  );
  readonly element = div(
    "composer",
    this.completion.element,
    this.editing,
    this.chips,
    this.input,
    div(
      "row tools",
      iconButton("add", "Add to the message", runs("pillion.editor.attach")),
      this.role,
      span("words"),
      this.stop,
      iconButton("send", "Send (Enter)", () => this.send()),
    ),
  );
  /** While the last message is being edited, what the user had typed before. */
  private setAside?: string;

  constructor(private readonly transcript: { lastPrompt?: string; toEnd(): void }) {
    const { input } = this;
    this.editing.hidden = true;
    input.value = vscode.getState()?.draft ?? "";
    input.addEventListener("input", () => this.changed());
    input.addEventListener("keydown", (event) => !event.isComposing && this.press(event) && event.preventDefault());
    input.addEventListener("paste", (event) => attachPictures(event, event.clipboardData));
    input.addEventListener("drop", (event) => attachPictures(event, event.dataTransfer));
    addEventListener("resize", () => this.fit());
  }

  update({ chips, role, progress, slashes }: Panel): void {
    refill(this.chips, ...chips.map(chip));
    fill(this.role, icon("account"), span("name", role ?? "Role"));
    this.stop.hidden = !progress;
    this.input.placeholder = progress ? "Steer it, or press Esc to stop" : "Ask pillion";
    this.completion.slashes = slashes;
    this.fit();
  }

  focus(): void {
    this.input.focus();
  }

  /** Puts text before whatever has been typed since. It stays out of an edit, which Esc would throw away. */
  giveBack(text: string): void {
    if (this.setAside === undefined) this.input.value = paragraphs(text, this.input.value);
    else this.setAside = paragraphs(text, this.setAside);
    this.changed();
  }

  /** Lists the commands. */
  help(): void {
    this.focus();
    if (this.input.value) return;
    this.set("/");
    this.input.dispatchEvent(new Event("input"));
  }

  edit(prompt: string): void {
    this.setAside ??= this.input.value;
    this.editing.hidden = false;
    this.set(prompt);
    this.focus();
  }

  /** Keeps an edited message as a new one, since the turn that it was to replace may no longer be the last. */
  keepAsNew(): void {
    const edited = this.input.value;
    if (this.endEditing()) this.giveBack(edited);
  }

  /** Says whether the last message was being edited. */
  endEditing(): boolean {
    if (this.setAside === undefined) return false;
    const draft = this.setAside;
    this.setAside = undefined;
    this.set(draft);
    this.editing.hidden = true;
    return true;
  }

  /** Says whether it used the key. */
  private press(event: KeyboardEvent): boolean {
    if (this.completion.press(event)) return true;
    const { lastPrompt } = this.transcript;
    if (event.key === "Enter" && !event.shiftKey) this.send();
    else if (event.key === "ArrowUp" && !this.input.value && lastPrompt && this.stop.hidden) this.edit(lastPrompt);
    else return false;
    return true;
  }

  private send(): void {
    const text = this.input.value;
    if (!text.trim() && !this.chips.querySelector("img")) return;
    this.completion.close();
    const replacesLast = this.endEditing();
    if (!replacesLast) this.set("");
    void call("send", text, replacesLast);
    this.transcript.toEnd();
  }

  private set(text: string): void {
    this.input.value = text;
    this.changed();
  }

  private changed(): void {
    vscode.setState({ draft: paragraphs(this.input.value, this.setAside) });
    this.fit();
  }

  private fit(): void {
    this.input.style.height = "auto";
    this.input.style.height = `${this.input.scrollHeight}px`;
  }
}
