// A conversation's header, folded from its events. It reads as event.Meter does in the other fronts.

import type { Event } from "../events";
import type { Header } from "./messages";

function tokens(n: number): string {
  if (n < 1000) return String(n);
  return n < 999_500 ? `${Math.round(n / 1e3)}k` : `${Number((n / 1e6).toFixed(1))}M`;
}

function dollars(cost: number): string {
  return cost > 0 && cost < 0.01 ? "<$0.01" : `$${cost.toFixed(2)}`;
}

export class Meter {
  private model = "";
  private used = 0;
  private window = 0;
  /** Not a number once a reply has had no price, since a partial sum would understate it. */
  private cost?: number;

  add(event: Event): void {
    if (event.type === "turnStarted" && event.model && event.model !== this.model) {
      this.model = event.model;
      this.window = 0;
    } else if (event.type === "usage") {
      this.cost = (this.cost ?? 0) + (event.usage.cost ?? Number.NaN);
      if (event.rewound) return;
      this.model = event.model || this.model;
      this.used = event.usage.input;
      this.window = event.window ?? 0;
    }
  }

  header(): Header {
    const { model, used, window } = this;
    const cost = this.cost === undefined || Number.isNaN(this.cost) ? "" : dollars(this.cost);
    if (used === 0) return { model, cost, fullness: "" };
    if (window === 0) return { model, cost, fullness: `${tokens(used)} tokens` };
    return { model, cost, fullness: `${Math.ceil((100 * used) / window)}% of ${tokens(window)}`, share: used / window };
  }
}
