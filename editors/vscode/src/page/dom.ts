// Making elements. A string child is always text, never markup.

import type { Command } from "../protocol";
import { runs } from "./host";

export type Child = Node | string | false | undefined;

function present(children: Child[]): (Node | string)[] {
  return children.filter((child): child is Node | string => !!child);
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  classes = "",
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...present(children));
  return made;
}

export function div(classes: string, ...children: Child[]): HTMLDivElement {
  return element("div", classes, ...children);
}

export function span(classes: string, ...children: Child[]): HTMLSpanElement {
  return element("span", classes, ...children);
}

export function withAttributes<Made extends HTMLElement>(made: Made, attributes: Record<string, string>): Made {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** `name` is a codicon's, and may be followed by other classes. */
export function icon(name: string): HTMLElement {
  return withAttributes(span(`codicon codicon-${name}`), { "aria-hidden": "true" });
}

/** Ignores the second click of a double click, since another button may have taken this one's place by then. */
export function button(classes: string, press: () => void, ...children: Child[]): HTMLButtonElement {
  const made = element("button", classes, ...children);
  made.addEventListener("click", (event) => {
    event.preventDefault(); // inside a summary, the click would also fold
    if (event.detail <= 1) press();
  });
  return made;
}

export function iconButton(name: string, label: string, press: () => void): HTMLButtonElement {
  return withAttributes(button("icon", press, icon(name)), { title: label, "aria-label": label });
}

export function commandButton({ title, command, arguments: args }: Command, isPrimary: boolean): HTMLButtonElement {
  return button(isPrimary ? "primary" : "secondary", runs(command, args?.[0]), title);
}

export function fold(classes: string, summary: Child[], ...children: Child[]): HTMLDetailsElement {
  return element("details", classes, element("summary", "", ...summary), ...children);
}

export function fill(parent: HTMLElement, ...children: Child[]): void {
  parent.replaceChildren(...present(children));
}

/** Fills an element anew. The focus, if it was inside, stays on the button of the same name or else on the element. */
export function refill(parent: HTMLElement, ...children: Child[]): void {
  const nameOf = (one: Element | null) => one?.ariaLabel ?? one?.textContent;
  const focused =
    document.hasFocus() && parent.contains(document.activeElement) ? nameOf(document.activeElement) : undefined;
  fill(parent, ...children);
  if (focused === undefined) return;
  parent.tabIndex = -1;
  const same = [...parent.querySelectorAll("button")].find((one) => nameOf(one) === focused);
  (same ?? parent).focus({ preventScroll: true });
}

const kindIcons: Record<string, string> = {
  folder: "folder",
  selection: "selection",
  diagnostics: "warning",
  diff: "diff",
  page: "link",
  image: "file-media",
  input: "quote",
  web: "globe",
  plan: "checklist",
};

/** Returns the icon for a kind of attachment. */
export function kindIcon(kind: string): HTMLElement {
  return icon(kindIcons[kind] ?? "file");
}

/** `decimals` is for times under ten seconds. */
export function duration(seconds: number, decimals = 1): string {
  if (seconds < 10) return `${seconds.toFixed(decimals)} s`;
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}
