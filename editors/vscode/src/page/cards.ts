// The cards of a conversation's proposals. Only a proposal's latest card is live; an earlier one is a line.

import type { Card, CardFile } from "../chat/messages";
import type { EventOf } from "../events";
import type { Note, Picture } from "../protocol";
import { count } from "../text";
import { button, commandButton, div, element, fill, fold, icon, refill, span, withAttributes } from "./dom";
import { call, runs } from "./host";
import { drawHunk } from "./hunk";
import { linkIfFile } from "./links";
import { notesOf, verdict } from "./verdict";

/** Where a proposal's latest card is. */
interface Slot {
  element: HTMLElement;
  event: EventOf<"proposed">;
  /** The JSON of what it shows. */
  drawn?: string;
  /** The files that the user has opened or folded. */
  folds: Map<string, boolean>;
  /** Its pictures, so that drawing it again does not read them again. */
  pictures: Map<string, HTMLElement>;
}

function title(summary: string, state?: string): HTMLElement {
  return div("row title", icon("git-pull-request"), span("words", summary), state && span("badge", state));
}

function figure(slot: Slot, caption: string, path: string): HTMLElement {
  let made = slot.pictures.get(path);
  if (!made) {
    const image = withAttributes(element("img"), { alt: caption });
    void call("picture", path).then((data) => data && image.setAttribute("src", data));
    made = button("picture", () => call("openPicture", path), image, caption);
    slot.pictures.set(path, made);
  }
  return made;
}

function drawPictures(slot: Slot, { page, before, after }: Picture): HTMLElement {
  return div("pictures", div("label", page), before && figure(slot, "Before", before), figure(slot, "After", after));
}

function drawFile(slot: Slot, card: Card, file: CardFile): HTMLElement {
  const head = [
    icon("chevron-right twisty"),
    span("path", file.path),
    span("words", file.change),
    file.added > 0 && span("added", `+${file.added}`),
    file.removed > 0 && span("removed", `−${file.removed}`),
  ];
  const made = fold("file", head, ...file.hunks.map((hunk) => drawHunk(card, file, hunk)));
  made.open = slot.folds.get(file.path) ?? card.state === "pending";
  made.firstElementChild?.addEventListener("click", () => slot.folds.set(file.path, !made.open));
  return made;
}

function drawLive(slot: Slot, card: Card): void {
  const isPending = card.state === "pending";
  const leads = card.actions[0]?.command === "pillion.editor.sendComments" || (isPending && card.tone !== "bad");
  slot.element.className = `card ${card.state}`;
  refill(
    slot.element,
    title(card.summary, isPending ? undefined : card.state),
    isPending && verdict(card.notes, true),
    ...card.pictures.map((picture) => drawPictures(slot, picture)),
    ...card.files.map((file) => drawFile(slot, card, file)),
    card.hidden > 0 &&
      button(
        "quiet more",
        runs("pillion.review", { proposal: card.id }),
        `${count(card.hidden, "more hunk")} in the diff`,
      ),
    div("actions", ...card.actions.map((action, index) => commandButton(action, leads && index === 0))),
  );
}

/** Draws a proposal that the server no longer holds, as it was when it was made. */
function drawPast({ element, event }: Slot): void {
  const incomplete: Note[] = event.incomplete ? [{ text: `Incomplete: ${event.incomplete}`, tone: "bad" }] : [];
  const paths = event.paths.slice(0, 20).map((path) => linkIfFile(span("path", path)));
  element.className = "card past";
  fill(element, title(event.summary), verdict([...incomplete, ...notesOf(event)], false), div("paths", ...paths));
}

function drawRevised(element: HTMLElement, { summary }: EventOf<"proposed">): void {
  element.className = "card revised";
  fill(element, title(summary, "revised"));
}

export class Cards {
  private readonly slots = new Map<string, Slot>();
  private live: Card[] = [];

  clear(): void {
    this.slots.clear();
  }

  /** Returns the element for an event. With `isEarlier` it comes before all that were added so far. */
  add(event: EventOf<"proposed">, isEarlier: boolean): HTMLElement {
    const element = withAttributes(div("card"), { role: "group", "aria-label": `Proposal: ${event.summary}` });
    const other = this.slots.get(event.proposal);
    if (other && isEarlier && other.event.seq > event.seq) {
      drawRevised(element, event);
      return element;
    }
    if (other) drawRevised(other.element, other.event);
    const slot = { element, event, folds: new Map(), pictures: new Map() };
    this.slots.set(event.proposal, slot);
    this.draw(slot);
    return element;
  }

  update(cards: Card[]): void {
    const touched = [...this.live, ...cards];
    this.live = cards;
    for (const { id } of touched) {
      const slot = this.slots.get(id);
      if (slot) this.draw(slot);
    }
  }

  private draw(slot: Slot): void {
    const card = this.live.find(({ id, revision }) => id === slot.event.proposal && revision >= slot.event.revision);
    const json = JSON.stringify(card ?? null);
    if (json === slot.drawn) return;
    slot.drawn = json;
    if (card) drawLive(slot, card);
    else drawPast(slot);
  }
}
