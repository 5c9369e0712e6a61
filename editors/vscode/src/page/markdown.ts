// Markdown from models and pages. HTML stays text, and an image becomes a link.

import MarkdownIt from "markdown-it";
import { colour } from "./code";
import { div, iconButton } from "./dom";
import { call } from "./host";
import { linkIfFile } from "./links";

const md = new MarkdownIt({ html: false, linkify: true });
md.linkify.set({ fuzzyLink: false, fuzzyEmail: false }); // or "setup.py" would be a host
const { escapeHtml } = md.utils;

/** Only a web page or a path can be followed. Any other scheme, such as command:, leaves plain words. */
function anchor(url: string | null): string {
  const isWeb = /^https?:\/\//i.test(url ?? "");
  const path = md.normalizeLinkText(url ?? "");
  if (!url || (!isWeb && /^(#|[a-z][\w+.-]*:(?!\d))/i.test(path))) return "<a>";
  const target = escapeHtml(isWeb ? url : path);
  return `<a data-link="${target}" title="${target}" role="link" tabindex="0">`;
}

md.renderer.rules.link_open = (tokens, index) => anchor(tokens[index]?.attrGet("href") ?? null);
md.renderer.rules.image = (tokens, index) => {
  const image = tokens[index];
  return `${anchor(image?.attrGet("src") ?? null)}${escapeHtml(image?.content || "image")}</a>`;
};

/** Adds what is too costly for text that may still change: colours, copy buttons and links to files. */
function finished(part: HTMLElement): HTMLElement {
  for (const code of part.querySelectorAll("code")) {
    const block = code.parentElement;
    if (block?.tagName !== "PRE") {
      if (!code.closest("a")) linkIfFile(code);
      continue;
    }
    colour(code, code.className.replace("language-", ""));
    block.append(iconButton("copy", "Copy the code", () => call("copy", code.textContent ?? "")));
  }
  return part;
}

function rendered(classes: string, text: string): HTMLElement {
  const part = div(classes);
  part.innerHTML = md.render(text);
  return part;
}

export function markdown(text: string): HTMLElement {
  return finished(rendered("markdown", text));
}

/** Markdown that arrives in pieces. Only its last blocks are drawn again, at most once a frame. */
export class Stream {
  readonly element = div("markdown");
  text = "";
  /** The text of the blocks that may still change, and their element. */
  private open = "";
  private tail = div("part");
  private frame?: number;

  constructor() {
    this.element.append(this.tail);
  }

  add(piece: string): void {
    this.text += piece;
    this.open += piece;
    this.frame ??= requestAnimationFrame(() => this.draw());
  }

  /** Draws the whole text at once, since a link's definition may have come after its use. */
  end(text = this.text): void {
    if (this.frame !== undefined) cancelAnimationFrame(this.frame);
    this.text = text;
    this.element.replaceChildren(finished(rendered("part", text)));
  }

  private draw(): void {
    this.frame = undefined;
    // The last block may yet join the one before it, as "2" does a list.
    const starts = md.parse(this.open, {}).flatMap(({ level, map }) => (level === 0 && map ? map[0] : []));
    const settled = starts.at(-2) ?? 0;
    if (settled > 0) {
      const lines = this.open.split(/\r\n?|\n/);
      this.tail.before(finished(rendered("part", lines.slice(0, settled).join("\n"))));
      this.open = lines.slice(settled).join("\n");
    }
    this.tail.innerHTML = md.render(this.open);
  }
}
