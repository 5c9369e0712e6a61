// The list that completes a file after @, and a command after /.

import type { Slash } from "../protocol";
import { div, fill, icon, span, withAttributes } from "./dom";
import { call } from "./host";

const mostItems = 50;

interface Item {
  /** What takes the place of the word, with its @ or /. */
  word: string;
  icon: string;
  label: string;
  detail: string;
}

function fileItem(name: string): Item {
  const [, folder = "", base = name] = /^(.*\/)(.+)$/.exec(name) ?? [];
  if (name === "diff") return { word: "@diff", icon: "diff", label: name, detail: "the git diff" };
  return { word: `@${name}`, icon: name.endsWith("/") ? "folder" : "file", label: base, detail: folder };
}

function slashItem({ name, argument, help }: Slash): Item {
  return { word: `/${name}`, icon: "", label: `/${name} ${argument?.toLowerCase() ?? ""}`, detail: help };
}

export class Completion {
  readonly element = withAttributes(div("completion"), { id: "completion", role: "listbox" });
  slashes: Slash[] = [];
  private items: Item[] = [];
  private selected = 0;
  /** Counts the changes of the word, so that a late reply is dropped. */
  private version = 0;

  constructor(private readonly input: HTMLTextAreaElement) {
    withAttributes(input, { "aria-controls": "completion", "aria-autocomplete": "list" });
    input.addEventListener("input", () => this.update());
    input.addEventListener("blur", () => this.close());
    input.addEventListener("click", () => this.close());
    this.element.addEventListener("mousedown", (event) => event.preventDefault()); // the input keeps the focus
  }

  /** Says whether it used the key. */
  press({ key, shiftKey }: KeyboardEvent): boolean {
    const item = this.items[this.selected];
    if (!item) return false;
    // Enter on a word that is already whole sends the message.
    const takes = !shiftKey && (key === "Tab" || (key === "Enter" && item.word !== this.word()));
    if (takes) this.take(item);
    else if (key === "ArrowDown") this.select(this.selected + 1);
    else if (key === "ArrowUp") this.select(this.selected - 1);
    else if (key === "Escape") this.close();
    else return false;
    return true;
  }

  close(): void {
    this.version++;
    this.show([]);
  }

  /** Returns the @name or /command that ends at the cursor, or "". */
  private word(): string {
    const before = this.input.value.slice(Math.max(0, this.input.selectionStart - 300), this.input.selectionStart);
    return /(?<=^|\s)@\S*$|^\/[\w:-]*$/.exec(before)?.[0] ?? "";
  }

  private async update(): Promise<void> {
    const word = this.word();
    const version = ++this.version;
    if (!word.startsWith("@")) {
      this.show(word ? this.slashes.map(slashItem).filter((item) => item.word.startsWith(word)) : []);
      return;
    }
    const names = (await call("complete", word.slice(1))) ?? [];
    if (version === this.version) this.show(names.slice(0, mostItems).map(fileItem));
  }

  private take({ word }: Item): void {
    const typed = this.word();
    this.close();
    if (!typed) return;
    const end = this.input.selectionStart;
    // A prompt cannot name a file with a space or a quote in it, so that becomes an attachment.
    const isAttached = /[\s"'`,;:!?()]/.test(word.slice(1)) && word.startsWith("@");
    if (isAttached) void call("attachName", word.slice(1));
    const text = word.endsWith("/") ? word : `${word} `;
    this.input.setRangeText(isAttached ? "" : text, end - typed.length, end, "end");
    this.input.dispatchEvent(new Event("input"));
  }

  private show(items: Item[]): void {
    this.items = items;
    const rows = items.map((item, index) => {
      const row = div("row", item.icon && icon(item.icon), span("name", item.label), span("words", item.detail));
      row.addEventListener("click", () => this.take(item));
      return withAttributes(row, { id: `option-${index}`, role: "option" });
    });
    fill(this.element, ...rows);
    if (items.length > 0) this.select(0);
    else this.input.removeAttribute("aria-activedescendant");
  }

  private select(index: number): void {
    this.selected = (index + this.items.length) % this.items.length;
    for (const [at, row] of [...this.element.children].entries()) row.ariaSelected = String(at === this.selected);
    this.element.children[this.selected]?.scrollIntoView({ block: "nearest" });
    this.input.setAttribute("aria-activedescendant", `option-${this.selected}`);
  }
}
