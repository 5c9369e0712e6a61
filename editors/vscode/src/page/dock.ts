// What stands around the transcript: the header above it and, below it, all that is waiting. Nothing here takes the focus.

import type { Header, Notice, Panel } from "../chat/messages";
import type { Question } from "../protocol";
import { capitalized } from "../text";
import {
  button,
  type Child,
  commandButton,
  div,
  duration,
  element,
  fill,
  icon,
  refill,
  span,
  withAttributes,
} from "./dom";
import { runs } from "./host";

/** An element that is drawn again only when its data has changed. */
class Part<Data> {
  private drawn = "";

  constructor(
    readonly element: HTMLElement,
    private readonly draw: (data: Data) => Child[],
  ) {}

  update(data: Data): void {
    const json = JSON.stringify([data]);
    if (json !== this.drawn) refill(this.element, ...this.draw(data));
    this.drawn = json;
  }
}

function drawHeader({ model, fullness, share, cost }: Header): Child[] {
  const picker = button(
    "quiet model",
    runs("pillion.editor.model"),
    span("name", model || "Pick a model"),
    icon("chevron-down"),
  );
  const ring = span(share !== undefined && share > 0.8 ? "ring full" : "ring");
  ring.style.setProperty("--share", `${Math.min(share ?? 0, 1)}turn`);
  return [
    withAttributes(picker, { title: "Pick who answers" }),
    span("words"),
    fullness &&
      withAttributes(span("row", share !== undefined && ring, fullness), { title: "How full the model's window is" }),
    cost && withAttributes(span("", cost), { title: "What this conversation has cost" }),
  ];
}

function drawQuestion({ id, title, detail, always }: Question): HTMLElement {
  const reason = withAttributes(element("input"), {
    placeholder: "Or say why not, and press Enter",
    "aria-label": "Reason to deny",
  });
  const deny = () => runs("pillion.deny", { question: id, reason: reason.value })();
  reason.addEventListener("keydown", (event) => event.key === "Enter" && !event.isComposing && deny());
  const made = div(
    "question",
    div("row title", icon("shield doubtful"), span("words", `${title}?`)),
    element("pre", "", detail),
    always && div("label", `Always approves ${always}`),
    div(
      "actions",
      button("primary", runs("pillion.approve", { question: id }), "Approve"),
      always && button("secondary", runs("pillion.approve", { question: id, always: true }), "Always"),
      button("secondary", deny, "Deny"),
    ),
    reason,
  );
  return withAttributes(made, { role: "alert" });
}

function drawNotice({ text, isError, actions }: Notice): HTMLElement {
  const buttons = actions.map((action, index) => commandButton(action, index === 0 && action.title !== "Dismiss"));
  const made = div(
    "notice",
    div("row", icon(isError ? "error bad" : "info"), span("words", text)),
    div("actions", ...buttons),
  );
  return withAttributes(made, { role: isError ? "alert" : "status" });
}

export class Dock {
  readonly header = new Part(element("header", "row"), drawHeader);
  private readonly queued = new Part<string[]>(div(""), (prompts) =>
    prompts.map((prompt) => div("row queued", icon("watch"), span("words", prompt), span("label", "queued"))),
  );
  private readonly progress = span("words");
  /** Counts the seconds of the work, which shows that it is alive. */
  private readonly elapsed = span("label");
  private clock?: number;
  private readonly working = div("row progress", icon("pulse"), this.progress, this.elapsed);
  /** One at a time, so that another's arrival neither moves its buttons nor wipes a reason that is being typed. */
  private readonly question = new Part<Question | undefined>(div(""), (one) => [one && drawQuestion(one)]);
  private asked?: string;
  private readonly notice = new Part<Notice | undefined>(div(""), (one) => [one && drawNotice(one)]);
  readonly element = div("dock", this.working, this.queued.element, this.notice.element, this.question.element);

  /** `leave` moves the focus away. */
  constructor(private readonly leave: () => void) {
    this.working.hidden = true;
  }

  update({ header, progress, queued, questions, notice }: Panel): void {
    this.header.update(header);
    this.queued.update(queued);
    // A key that answered one question must not answer the next.
    if (questions[0]?.id !== this.asked && this.question.element.matches(":focus-within")) this.leave();
    this.asked = questions[0]?.id;
    this.question.update(questions[0]);
    this.notice.update(notice);
    this.working.hidden = !progress || questions.length > 0;
    this.progress.textContent = capitalized(progress ?? "");
    if (progress) this.clock ??= this.startClock();
    else this.stopClock();
  }

  private startClock(): number {
    const began = Date.now();
    return setInterval(() => fill(this.elapsed, duration((Date.now() - began) / 1000, 0)), 1000);
  }

  private stopClock(): void {
    clearInterval(this.clock);
    this.clock = undefined;
    fill(this.elapsed);
  }
}
