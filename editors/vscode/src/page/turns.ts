// Draws a run of events as turns. An event touches only its own item, so its cost does not grow with the transcript.

import type { Event, EventOf } from "../events";
import type { Cards } from "./cards";
import { element, fold, icon, iconButton, span } from "./dom";
import { runs } from "./host";
import { answered, decided, ending, found, message, note, todos } from "./items";
import { Stream } from "./markdown";
import { Tool } from "./tool";
import { notesOf, verdict } from "./verdict";

export interface Surroundings {
  cards: Cards;
  /** Puts the last message in the composer, to be sent in its place. */
  edit: (prompt: string) => void;
}

export class Turns {
  lastPrompt?: string;
  // All of these belong to the last turn.
  private turn?: HTMLElement;
  private stream?: { type: "text" | "reasoning"; body: Stream };
  private answers: Stream[] = [];
  private readonly tools = new Map<string, Tool>();
  private todos?: HTMLElement;
  /** A check that nothing has followed. A proposal's card, which has the same verdict, takes its place. */
  private checked?: HTMLElement;

  /** `isEarlier` says that these turns come before those that are already drawn. */
  constructor(
    private readonly parent: ParentNode,
    private readonly around: Surroundings,
    private readonly isEarlier: boolean,
  ) {}

  add(event: Event): void {
    switch (event.type) {
      case "turnStarted":
        this.begin(event);
        break;
      case "text":
      case "reasoning":
        this.streamOf(event.type).add(event.text);
        break;
      case "retracted":
        this.retract(event.text);
        break;
      case "toolStarted":
        this.toolOf(event);
        break;
      case "toolOutput":
        this.tools.get(event.id)?.print(event.text);
        break;
      case "toolEnded":
        this.toolOf(event).end(event);
        this.tools.delete(event.id);
        break;
      case "answered":
        this.answer(event);
        break;
      case "todos":
        this.todos?.remove();
        this.todos = this.append(todos(event));
        break;
      case "checked":
        this.checked = this.append(verdict(notesOf(event), false));
        break;
      case "proposed":
        this.checked?.remove();
        this.append(this.around.cards.add(event, this.isEarlier));
        break;
      case "turnEnded":
        this.append(ending(event, this.answers.map(({ text }) => text.trim()).join("\n\n")));
        this.tools.clear();
        break;
      default:
        this.addItem(event);
    }
  }

  /** Updates the times of the running calls. */
  tick(): void {
    for (const tool of this.tools.values()) tool.tick();
  }

  endStream(): void {
    this.stream?.body.end();
    this.stream = undefined;
  }

  private addItem(event: Event): void {
    if (event.type === "steered") this.append(message(event));
    else if (event.type === "decided") this.append(decided(event));
    else if (event.type === "found") this.append(found(event));
    else if (event.type === "warning") this.append(note("warning doubtful", event.text));
  }

  private answer(event: EventOf<"answered">): void {
    const tool = this.tools.get(event.call ?? "");
    if (tool) tool.wasDenied = !event.allowed;
    this.append(answered(event));
  }

  private begin(event: EventOf<"turnStarted">): void {
    this.endStream();
    this.turn = undefined;
    this.todos = undefined;
    this.answers = [];
    this.tools.clear();
    this.lastPrompt = event.prompt;
    const edit = iconButton("edit", "Edit this message", () => this.around.edit(event.prompt));
    edit.classList.add("last");
    const rewind = iconButton(
      "discard",
      "Rewind to before this message",
      runs("pillion.editor.rewind", { turn: event.turn }),
    );
    this.append(message(event, edit, rewind));
  }

  private append(item: HTMLElement): HTMLElement {
    this.endStream();
    this.checked = undefined;
    if (!this.turn) {
      this.turn = element("section", "turn");
      this.parent.append(this.turn);
    }
    this.turn.append(item);
    return item;
  }

  private streamOf(type: "text" | "reasoning"): Stream {
    if (this.stream?.type === type) return this.stream.body;
    const body = new Stream();
    if (type === "text") {
      this.append(body.element).classList.add("answer");
      this.answers.push(body);
    } else {
      this.append(fold("reasoning", [icon("lightbulb"), span("words", "Reasoning")], body.element));
    }
    this.stream = { type, body };
    return body;
  }

  /** Takes text off the end of the answer, which reasoning may have cut into several items. */
  private retract(text: string): void {
    this.endStream();
    let left = text.length;
    for (const answer of this.answers.toReversed()) {
      const cut = Math.min(left, answer.text.length);
      if (cut > 0) answer.end(answer.text.slice(0, -cut));
      left -= cut;
    }
  }

  private toolOf(event: EventOf<"toolStarted" | "toolEnded">): Tool {
    const tool = this.tools.get(event.id) ?? new Tool(event);
    if (!this.tools.has(event.id)) this.append(tool.element);
    this.tools.set(event.id, tool);
    return tool;
  }
}
