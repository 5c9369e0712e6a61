// Comments on hunks, which wait here until they are sent as one refinement.

import * as vscode from "vscode";
import type { Located } from "./hunks";
import { isPending, type Proposal, refOf } from "./protocol";
import type { Server } from "./server";
import { messageOf, unlinked } from "./text";

/** A hunk's number can change with a revision, so a comment also knows the lines that it replaces. */
interface Comment {
  proposal: string;
  path: string;
  old: string;
  number: number;
  text: string;
}

/** The key in the workspace's state. */
const remembered = "comments";
/** Nothing removes the comments on a proposal that was decided without them, so only the latest are stored. */
const mostStored = 200;

export class Comments {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onChange = this.changed.event;
  private all: Comment[];

  constructor(
    private readonly server: Server,
    private readonly memory: vscode.Memento,
  ) {
    this.all = memory.get(remembered, []);
  }

  /** Returns the comments on a proposal's pending hunks, by their numbers. */
  on(proposal: Proposal): Map<number, string> {
    const found = new Map<number, string>();
    for (const comment of this.all) {
      const number = numberOf(comment, proposal);
      if (number) found.set(number, comment.text);
    }
    return found;
  }

  /** Asks for a hunk's comment. An empty one removes it. */
  async write({ proposal, file, hunk }: Located): Promise<void> {
    const typed = await vscode.window.showInputBox({
      title: `Comment on hunk ${hunk.number} · ${file.path}`,
      placeHolder: "What should be different? Comments wait until you send them together.",
      value: this.on(proposal).get(hunk.number),
      ignoreFocusOut: true,
    });
    if (typed === undefined) return;
    const others = this.all.filter((comment) => numberOf(comment, proposal) !== hunk.number);
    const text = typed.trim();
    const comment = { proposal: proposal.id, path: file.path, old: hunk.old.join("\n"), number: hunk.number, text };
    this.set(text ? [...others, comment] : others);
  }

  /** Has the agent revise a proposal by its comments. They are kept if that fails. */
  async send(proposal: Proposal): Promise<void> {
    const comments = [...this.on(proposal)].map(([hunk, text]) => ({ hunk, text })).sort((a, b) => a.hunk - b.hunk);
    const sent = this.all.filter((comment) => comment.proposal === proposal.id);
    this.set(this.all.filter((comment) => !sent.includes(comment)));
    try {
      const job = await this.server.finish("pillion.refine", { ...refOf(proposal), comments });
      if (job.state === "done") return;
    } catch (error) {
      void vscode.window.showWarningMessage(unlinked(messageOf(error)));
    }
    this.set([...sent, ...this.all]);
  }

  private set(all: Comment[]): void {
    this.all = all;
    void this.memory.update(remembered, all.slice(-mostStored));
    this.changed.fire();
  }
}

/** Returns the number that a comment's hunk now has in a proposal, if it is pending there. */
function numberOf(comment: Comment, proposal: Proposal): number | undefined {
  if (comment.proposal !== proposal.id) return undefined;
  const hunks = proposal.files.find(({ path }) => path === comment.path)?.hunks ?? [];
  const alike = hunks.filter(({ old }) => old.join("\n") === comment.old);
  const hunk = alike.length === 1 ? alike[0] : alike.find(({ number }) => number === comment.number);
  return hunk && isPending(hunk) ? hunk.number : undefined;
}
