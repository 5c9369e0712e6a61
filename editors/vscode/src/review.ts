// The commands that act on a proposal. Each works out which hunks are meant, and leaves the rest to the server.

import * as vscode from "vscode";
import type { Answers } from "./answers";
import { afterScheme, type Diffs, side } from "./diffs";
import { pendingIn } from "./hunks";
import { choose, prompt } from "./input";
import { type File, type Hunk, isPending, type Proposal } from "./protocol";
import type { Server } from "./server";
import { fenced, line } from "./text";
import { hunksUnder, type Node } from "./tree";

/** What VS Code passes to a command: a row of the Proposals view, or the resource under an editor's button. */
type Clicked = Node | vscode.Uri;

export function reviewCommands(server: Server, diffs: Diffs, answers: Answers) {
  function chooseAmong(proposals: Proposal[]): Promise<Proposal | undefined> {
    return choose(proposals, "No proposal is pending.", ({ id, summary }) => `${summary} (${id})`);
  }

  /** The proposal of a clicked row or diff, or of the active diff, or else the user's choice. */
  async function pick(clicked?: Clicked): Promise<Proposal | undefined> {
    // A button above a diff does not say which group it is in, and that need not be the active one.
    if (clicked instanceof vscode.Uri) return chooseAmong(diffs.visible());
    const pending = server.state.proposals.filter(({ state }) => state === "pending");
    return clicked?.proposal ?? diffs.active() ?? chooseAmong(pending);
  }

  function decide(command: string, { id, revision }: Proposal, hunks?: Hunk[]): Promise<void> {
    return server.execute(command, { proposal: id, revision, hunks: hunks?.map(({ number }) => number) });
  }

  async function decideAll(command: string, clicked?: Clicked): Promise<void> {
    const proposal = await pick(clicked);
    if (proposal) await decide(command, proposal);
  }

  async function decideAtCursor(command: string): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const here = !editor
      ? []
      : pendingIn(server, editor.document.uri).filter(
          ({ first, last }) => first <= editor.selection.end.line && last >= editor.selection.start.line,
        );
    const proposal = here[0]?.proposal;
    if (!proposal) {
      vscode.window.setStatusBarMessage("No pending hunk is at the cursor.", 5000);
      return;
    }
    const hunks = here.filter((placed) => placed.proposal === proposal).map(({ hunk }) => hunk);
    await decide(command, proposal, hunks);
  }

  async function review(known?: Proposal): Promise<void> {
    const proposal = known ?? (await pick());
    if (proposal?.state !== "pending") return;
    await vscode.commands.executeCommand("pillion.proposals.focus");
    await diffs.review(proposal);
  }
  server.overrides.set("pillion.review", async ({ proposal: id }) => {
    const named = server.proposal(id);
    if (id && !named) throw new Error(`Proposal ${id} is no longer pending.`);
    await review(named);
  });

  /** A hunk's line in the proposed text, or in the file if it has been decided. */
  function lineOf(proposal: Proposal, file: File, hunk?: Hunk): number {
    const proposed = pendingIn(server, side(afterScheme, proposal, file));
    return proposed.find((placed) => placed.hunk.number === hunk?.number)?.first ?? hunk?.range.start.line ?? 0;
  }

  const where = (node: Node, keep: (hunk: Hunk) => boolean) => hunksUnder(node).filter(keep);
  return {
    review: () => review(),
    acceptAll: (clicked?: Clicked) => decideAll("pillion.accept", clicked),
    rejectAll: (clicked?: Clicked) => decideAll("pillion.reject", clicked),
    acceptHunk: () => decideAtCursor("pillion.accept"),
    rejectHunk: () => decideAtCursor("pillion.reject"),
    undo: () => server.execute("pillion.undo"),

    accept: (node: Node) => decide("pillion.accept", node.proposal, where(node, isPending)),
    reject: (node: Node) => decide("pillion.reject", node.proposal, where(node, isPending)),
    undoItem: (node: Node) =>
      decide(
        "pillion.undo",
        node.proposal,
        where(node, ({ state }) => state === "accepted"),
      ),
    redo: (node: Node) =>
      decide(
        "pillion.refine",
        node.proposal,
        where(node, ({ state }) => state === "conflict"),
      ),

    async refine(clicked?: Clicked) {
      const proposal = await pick(clicked);
      const text = proposal && (await prompt(`Refine · ${line(proposal.summary, 60)}`, "What should be different?"));
      if (!text) return;
      await server.execute("pillion.refine", { proposal: proposal.id, revision: proposal.revision, prompt: text });
    },
    async check(clicked?: Node) {
      const proposal = await pick(clicked);
      if (proposal) await server.execute("pillion.check", { proposal: proposal.id });
    },
    async openItem({ proposal, check, file, hunk }: Node) {
      if (check) await answers.show(`# Check ${check.outcome}\n\n${fenced(`$ ${check.command}\n${check.output}`)}`);
      else if (file) await diffs.open(proposal, file, lineOf(proposal, file, hunk ?? file.hunks.find(isPending)));
      else await review(proposal);
    },
  };
}
