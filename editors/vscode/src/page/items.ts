// The items of a transcript that are drawn once, each from one event.

import type { Attached, Decision, EventOf } from "../events";
import { button, type Child, div, duration, element, fold, icon, iconButton, kindIcon, span } from "./dom";
import { call, runs } from "./host";
import { link, linkIfFile } from "./links";
import { markdown } from "./markdown";

function chip({ kind, name }: Attached): HTMLElement {
  const made = span("chip", kindIcon(kind), span("name", name));
  const [, line, path] = /^lines? (\d+)\S* of (.+)$/.exec(name) ?? [];
  return kind === "file" || kind === "selection" ? linkIfFile(made, path ? `${path}:${line}` : name) : made;
}

export function message(
  { prompt, attached }: { prompt: string; attached?: Attached[] },
  ...controls: Child[]
): HTMLElement {
  return div(
    "message",
    div("prompt", prompt),
    attached && div("chips", ...attached.map(chip)),
    div("controls", ...controls),
  );
}

export function note(name: string, text: string): HTMLElement {
  return div("row note", icon(name), span("words", text));
}

export function answered({ allowed, detail, reason }: EventOf<"answered">): HTMLElement {
  const text = `${allowed ? "Approved" : "Denied"}: ${detail}${reason ? ` — “${reason}”` : ""}`;
  return note(allowed ? "shield" : "circle-slash", text);
}

const decisions: Record<Decision, [icon: string, verb: string]> = {
  accepted: ["check good", "Accepted"],
  rejected: ["close", "Rejected"],
  undone: ["discard", "Undid"],
  restored: ["redo", "Restored"],
  edited: ["edit", "Edited"],
};

export function decided({ action, hunks, paths }: EventOf<"decided">): HTMLElement {
  const [name, verb] = decisions[action];
  const which =
    hunks.length > 5 ? `${hunks.length} hunks` : `${hunks.length === 1 ? "hunk" : "hunks"} ${hunks.join(", ")}`;
  return note(name, `${verb} ${which} in ${paths.length > 3 ? `${paths.length} files` : paths.join(", ")}`);
}

const todoIcons = { pending: "circle-large-outline", active: "circle-large-filled", done: "pass-filled good" };

export function todos({ items }: EventOf<"todos">): HTMLElement {
  const done = items.filter(({ state }) => state === "done").length;
  const rows = items.map(({ text, state }) => div(`row ${state}`, icon(todoIcons[state]), span("words", text)));
  const made = fold("todos", [icon("chevron-right twisty"), span("words", `${done} of ${items.length} done`)], ...rows);
  made.open = done < items.length;
  return made;
}

function hostOf(url: string): string | undefined {
  return /^https?:/i.test(url) && URL.canParse(url) ? new URL(url).host : undefined;
}

function result({ title, url }: { title: string; url: string }): Child {
  const host = hostOf(url);
  if (!host) return undefined;
  const read = button("quiet", runs("pillion.fetch", { url }), "Read this page");
  return element("li", "", link(title || url, url), div("row", span("words host", host), read));
}

export function found({ kind, title, markdown: text, links }: EventOf<"found">): HTMLElement {
  const names: Record<string, string> = { search: "search", see: "file-media" };
  const whole = fold("", [icon("chevron-right twisty"), span("words", links ? "Excerpts" : "Text")]);
  const draw = () => whole.childElementCount === 1 && whole.append(markdown(text));
  // A page can be long, so it is drawn when it is first opened.
  whole.addEventListener("toggle", draw);
  whole.open = kind !== "fetch" && !links;
  if (whole.open) draw();
  const head = div("row title", icon(names[kind] ?? "globe"), span("words", title));
  return div("found", head, links && element("ol", "", ...links.map(result)), whole);
}

const ends = {
  done: "",
  cancelled: "Stopped. The work so far is kept.",
  limit: "It reached the limit of rounds.",
  failed: "",
};

/** Says how a turn ended. What can be done next shows only while it is the last turn. */
export function ending({ end, error, plan, seconds }: EventOf<"turnEnded">, answer: string): HTMLElement {
  const asks = (fields: Record<string, unknown>) => () => void call("ask", fields);
  const next = div(
    "actions last",
    plan && button("primary", asks({ action: "runPlan" }), "Run the plan"),
    end === "failed" && button("primary", asks({ retry: true }), "Try again"),
    end !== "done" && button(end === "failed" ? "secondary" : "primary", asks({ action: "continue" }), "Go on"),
    end === "failed" && button("secondary", runs("pillion.editor.model"), "Pick another model"),
  );
  const retry = iconButton("refresh", "Take this turn back and try again", asks({ retry: true }));
  retry.classList.add("last");
  const copy = answer && iconButton("copy", "Copy the answer", () => call("copy", answer));
  return div(
    `ending ${end}`,
    error && div("row failure", icon("error bad"), span("words", error)),
    div("row", span("words", ends[end]), copy, retry, span("time", duration(seconds))),
    next,
  );
}
