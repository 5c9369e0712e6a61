// Links. None has an href, so the browser neither follows nor prefetches one: the extension decides what a click opens.

import { element, withAttributes } from "./dom";
import { call } from "./host";

export function asLink<Made extends HTMLElement>(made: Made, target: string): Made {
  return withAttributes(made, { "data-link": target, role: "link", tabindex: "0", title: target });
}

export function link(text: string, target: string): HTMLElement {
  return asLink(element("a", "", text), target);
}

/** The elements that may name a file, and are yet to be looked up. */
let candidates: { made: HTMLElement; name: string }[] = [];

/** Makes an element a link if `name` is a file of the workspace. */
export function linkIfFile<Made extends HTMLElement>(made: Made, name = made.textContent ?? ""): Made {
  if (name.length > 300 || !/\w[./]\w/.test(name)) return made;
  if (candidates.push({ made, name }) === 1) queueMicrotask(lookUp);
  return made;
}

async function lookUp(): Promise<void> {
  const batch = candidates;
  candidates = [];
  const files = new Set(await call("files", [...new Set(batch.map(({ name }) => name))]));
  for (const { made, name } of batch) if (files.has(name)) asLink(made, name);
}

export function followLinks(): void {
  function follow(event: Event): void {
    const target = (event.target as Element).closest<HTMLElement>("[data-link]")?.dataset.link;
    if (!target) return;
    event.preventDefault();
    void call("openLink", target);
  }
  document.addEventListener("click", follow);
  document.addEventListener("keydown", (event) => event.key === "Enter" && follow(event));
}
