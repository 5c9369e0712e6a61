// One tool call: its state, its time, and what it prints.

import type { EventOf } from "../events";
import { capitalized } from "../text";
import { duration, element, fill, fold, icon, span } from "./dom";
import { linkIfFile } from "./links";

/** How much of a running call's output is kept, in characters. */
const mostOutput = 16_000;
/** Laying out text is costly, so while a call runs only its last lines are drawn, with this many milliseconds between. */
const drawPause = 100;
const liveLines = 20;
const liveCharacters = 2000;

const verbs: Record<string, string> = {
  fs_read_file: "Read",
  fs_write_file: "Write",
  fs_replace: "Edit",
  fs_apply_patch: "Patch",
  shell_run: "Run",
  todo_write: "Plan",
};

function verbOf(name: string): string {
  return verbs[name] ?? capitalized(name.replace(/^fs_/, "").replaceAll("_", " "));
}

function withoutEscapes(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are a terminal's colour and cursor codes
  return text.replace(/\u001b\[[0-9;?]*[A-Za-z]/g, "");
}

export class Tool {
  readonly element: HTMLDetailsElement;
  private readonly state = span("state", icon("ellipsis live"), icon("circle-slash halted"));
  private readonly result = span("result");
  private readonly output = element("pre", "output");
  private printed = "";
  private nextDraw?: number;
  wasDenied = false;

  constructor(private readonly call: { name: string; subject?: string; time?: string }) {
    const subject = span("subject", call.subject);
    subject.title = call.subject ?? "";
    if (call.name !== "shell_run") linkIfFile(subject);
    this.element = fold("tool running bare", [this.state, span("verb", verbOf(call.name)), subject, this.result]);
  }

  /** Shows how long it has run so far. */
  tick(): void {
    const seconds = (Date.now() - Date.parse(this.call.time ?? "")) / 1000;
    if (seconds >= 1) fill(this.result, duration(seconds));
  }

  print(text: string): void {
    if (!this.printed) this.element.open = true;
    this.printed = (this.printed + text).slice(-mostOutput);
    this.nextDraw ??= setTimeout(() => this.showLastLines(), drawPause);
  }

  end({ failed, exitCode, note, output, seconds }: EventOf<"toolEnded">): void {
    clearTimeout(this.nextDraw);
    if (this.wasDenied) {
      this.element.classList.remove("running");
      fill(this.state, icon("circle-slash"));
      fill(this.result, "denied");
      return;
    }
    const wentWrong = !!failed || !!exitCode;
    this.element.classList.replace("running", wentWrong ? "failed" : "ended");
    fill(this.state, icon(wentWrong ? "close bad" : "check good"));
    const outcome = exitCode === undefined ? (wentWrong ? "failed" : note) : `exit ${exitCode}`;
    fill(this.result, [outcome, seconds >= 0.05 && duration(seconds)].filter(Boolean).join(" · "));
    // A command that was stopped has no exit code, and its output is only the reason.
    const whole = exitCode === undefined && wentWrong ? `${this.printed}${output || note || ""}` : output;
    const text = whole || this.printed;
    if (text || exitCode !== undefined) this.show(text);
    this.element.open = wentWrong && !!text;
  }

  private showLastLines(): void {
    this.nextDraw = undefined;
    this.show(this.printed.slice(-liveCharacters).trimEnd().split("\n").slice(-liveLines).join("\n"));
  }

  private show(text: string): void {
    if (!this.output.parentElement) {
      const { name, subject } = this.call;
      if (name === "shell_run") this.element.append(element("pre", "command", `$ ${subject}`));
      this.element.append(this.output);
      this.element.classList.remove("bare");
    }
    fill(this.output, span("", withoutEscapes(text).trimEnd()));
  }
}
