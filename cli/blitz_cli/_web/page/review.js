// The review of one seat's play: its progress, and then the graph and the mistakes.

import { moveLabel } from "./advice.js";
import { $, counted, html, percent } from "./dom.js";
import { focusInWindow, keepFocus } from "./focus.js";
import { graph, graphTitle } from "./graph.js";
import { enqueue, request } from "./server.js";

const POLL_MS = 400;

function cost(amount, { episode }, digits) {
  return episode === "match"
    ? `${(100 * amount).toFixed(digits)} points`
    : `${amount.toFixed(digits + 1)} tokens`;
}

function mistake(move, review, visit) {
  const button = { type: "button", "data-step": move.step, onclick: () => visit(move) };
  const price = html("b", {}, `−${cost(move.cost, review, 1)}`);
  const parts = [
    html("span", {}, `Round ${move.round}: `, moveLabel(move.move)),
    price,
    html("span", { class: "faint" }, "Better: ", moveLabel(move.better)),
  ];
  return html("li", {}, html("button", button, parts));
}

function findings(review, visit) {
  const { moves, episode } = review;
  if (!moves.length) return [html("p", { class: "faint" }, "This seat had no move to make.")];
  const mistakes = moves.filter((move) => move.cost > 0).sort((a, b) => b.cost - a.cost);
  const found = mistakes.length ? counted(mistakes.length, "mistake") : "No clear mistake";
  const unit = episode === "match" ? " A point is 1% of a win." : "";
  return [
    html("p", { class: "faint" }, graphTitle(review)),
    graph(review, visit),
    html(
      "p",
      { id: "error-rate" },
      html("b", {}, `${found} in ${counted(moves.length, "move")}. `),
      `Error rate: ${cost(review.error_rate, review, 2)} lost a move.${unit}`,
    ),
    html(
      "ol",
      { id: "mistakes", "aria-label": "Mistakes, the costliest first" },
      mistakes.map((move) => mistake(move, review, visit)),
    ),
  ];
}

export class Review {
  /** `visit` goes to a step of the match. */
  constructor(path, visit) {
    this.path = `${path}/review`;
    this.visit = (move) => enqueue(() => visit(move.step));
    this.asked = 0;
  }

  leave() {
    this.asked++;
    clearTimeout(this.timer);
  }

  /** Shows what there is for this match and seat. */
  async open(query, name) {
    if (query.match === this.query?.match && query.seat === this.query?.seat) return;
    this.query = query;
    $("review-title").textContent = name === "You" ? "Your review" : `Review of ${name}`;
    await this.send("GET");
  }

  /** One button starts and stops it, so that the focus has nowhere to fall. */
  toggle() {
    return this.send(this.working ? "DELETE" : "POST");
  }

  async send(method) {
    this.leave();
    const asked = this.asked;
    const review = await request(method, this.path, this.query).catch((error) => ({
      status: "failed",
      problem: error.message,
    }));
    if (asked !== this.asked) return;
    this.draw(review);
    // Outside the queue of tasks, so that it never holds up a key.
    const next = review.status === "playing" ? "POST" : "GET";
    if (this.working) this.timer = setTimeout(() => this.send(next), next === "GET" ? POLL_MS : 0);
  }

  draw(review) {
    const { status, progress = 0 } = review;
    const [focused, follow] = [document.activeElement === $("review-toggle"), focusInWindow()];
    this.working = status === "running" || status === "playing";
    $("review-toggle").textContent = this.working ? "Stop" : "Start";
    $("review-toggle").hidden = status === "done";
    $("review-progress").hidden = !this.working;
    $("review-progress").value = progress;
    const words = {
      none: "It finds this seat's mistakes, judged by what the seat could see.",
      playing: "Playing the match to its end…",
      running: `Judging each move… ${percent(progress)}`,
      failed: review.problem,
    };
    const parts =
      status === "done"
        ? findings(review, this.visit)
        : [html("p", { class: "faint" }, words[status])];
    $("findings").replaceChildren(...parts);
    this.mark(this.step);
    if (focused && status === "done") $("review").focus({ preventScroll: true });
    if (status === "done") keepFocus(follow); // the findings push down what is below them
  }

  /** Marks the move that is on the table. */
  mark(step) {
    this.step = step;
    for (const each of $("findings").querySelectorAll("[data-step]")) {
      each.setAttribute("aria-current", Number(each.dataset.step) === step);
    }
  }
}
