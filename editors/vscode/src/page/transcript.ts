// The scrolling part of the page. It follows the end unless the user has scrolled up, and fetches earlier turns at the top.

import type { Turns as Page } from "../chat/messages";
import type { Event } from "../events";
import { button, div, element, icon, iconButton, withAttributes } from "./dom";
import { call } from "./host";
import { type Surroundings, Turns } from "./turns";

/** Pixels from the end that still count as the end. */
const slack = 8;

function welcome(): HTMLElement {
  const hint = (key: string, text: string) => div("row", element("kbd", "", key), text);
  return div(
    "welcome",
    icon("comment-discussion"),
    element("p", "", "Ask for a change, or about the code. Each edit is checked, and waits for you to accept it."),
    div("", hint("@", "add a file or a folder"), hint("/", "run a command")),
  );
}

export class Transcript {
  private readonly list = withAttributes(div("turns"), { role: "log", "aria-label": "Conversation" });
  private readonly earlier = button("quiet earlier", () => this.addEarlier(), "Earlier turns");
  private readonly content = div("content", this.earlier, this.list, welcome());
  private readonly scroller = withAttributes(div("scroller", this.content), { tabindex: "0" });
  private readonly down = iconButton("arrow-down", "Go to the end", () => this.toEnd());
  readonly element = div("transcript", this.scroller, this.down);
  private turns: Turns;
  private isFollowing = true;
  private isFetching = false;
  private lastTop = 0;

  constructor(private readonly around: Surroundings) {
    this.turns = new Turns(this.list, around, false);
    this.earlier.hidden = true;
    this.down.hidden = true;
    const resized = new ResizeObserver(() => this.isFollowing && this.toEnd());
    resized.observe(this.content);
    resized.observe(this.scroller);
    this.scroller.addEventListener("scroll", () => this.scrolled(), { passive: true });
    setInterval(() => this.list.ariaBusy === "true" && this.turns.tick(), 500);
  }

  get lastPrompt(): string | undefined {
    return this.turns.lastPrompt;
  }

  open({ events, hasEarlier }: Page): void {
    this.around.cards.clear();
    this.list.replaceChildren();
    this.turns = new Turns(this.list, this.around, false);
    for (const event of events) this.turns.add(event);
    this.earlier.hidden = !hasEarlier;
    this.toEnd();
  }

  add(event: Event): void {
    this.turns.add(event);
    if (event.type === "turnStarted" || event.type === "found") this.isFollowing = true;
  }

  /** A busy list shows its running calls, and a screen reader holds back what streams into it. */
  setRunning(isRunning: boolean): void {
    this.list.ariaBusy = String(isRunning);
  }

  toEnd(): void {
    this.isFollowing = true;
    this.scroller.scrollTop = this.scroller.scrollHeight;
    this.down.hidden = true;
  }

  private scrolled(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.scroller;
    // Growth also moves the end away, so only a move upwards stops the following.
    if (scrollHeight - scrollTop - clientHeight <= slack) this.isFollowing = true;
    else if (scrollTop < this.lastTop) this.isFollowing = false;
    this.lastTop = scrollTop;
    this.down.hidden = this.isFollowing;
    if (scrollTop < clientHeight && !this.isFollowing && !this.earlier.hidden) void this.addEarlier();
  }

  private async addEarlier(): Promise<void> {
    if (this.isFetching) return;
    const shown = this.turns;
    this.isFetching = true;
    const page = await call("earlier");
    this.isFetching = false;
    if (!page || shown !== this.turns) return;
    const group = div("group");
    const turns = new Turns(group, this.around, true);
    for (const event of page.events) turns.add(event);
    turns.endStream();
    const fromEnd = this.scroller.scrollHeight - this.scroller.scrollTop;
    this.list.prepend(group);
    // Out of sight it keeps its height and is not drawn, so a frame costs no more in a long transcript.
    group.style.containIntrinsicBlockSize = `auto ${group.offsetHeight}px`;
    group.style.contentVisibility = "auto";
    this.earlier.hidden = !page.hasEarlier;
    this.scroller.scrollTop = this.scroller.scrollHeight - fromEnd;
  }
}
