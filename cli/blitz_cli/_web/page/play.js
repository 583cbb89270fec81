// Playing a match: your moves, and the opponents' one at a time.

import { goTo, noteAddress } from "./address.js";
import { drawAdvice, drawNoAdvice } from "./advice.js";
import { cardWords } from "./cards.js";
import { $ } from "./dom.js";
import { drawTable } from "./felt.js";
import { showMessage } from "./messages.js";
import { pace } from "./motion.js";
import { Review } from "./review.js";
import { enqueue, request } from "./server.js";

const MOVES = ["draw", "take", "knock"]; // by their action numbers
const CONTROLS = { you: "moves", agent: "moves", deal: "between", null: "after" };

function promptFor({ view, waiting }) {
  if (waiting !== "you") return null;
  if (view.phase === "discard") return "Choose a card to discard.";
  const take = `take the ${cardWords(view.top)}`;
  if (view.knocker !== null) {
    return `${view.players[view.knocker].name} knocked. Your last turn: draw, or ${take}.`;
  }
  return `Your turn: ${view.moves.length > 2 ? `draw, ${take} or knock` : `draw, or ${take}`}.`;
}

export class Play {
  constructor(id) {
    this.id = id;
    this.path = `tables/${id}`;
    this.keys = {
      h: () => this.hint(),
      n: () => this.deal(),
      s: () => this.skip(),
      ...Object.fromEntries(MOVES.map((move, action) => [move[0], () => this.move(action)])),
      ...Object.fromEntries([0, 1, 2, 3].map((place) => [place + 1, () => this.discard(place)])),
    };
    this.clicks = {
      draw: this.keys.d,
      stock: this.keys.d,
      take: this.keys.t,
      discards: this.keys.t,
      knock: this.keys.k,
      hint: this.keys.h,
      deal: this.keys.n,
      again: () => this.again(),
      skip: this.keys.s,
      study: () => goTo({ table: id, step: 0 }),
      "see-review": () => $("review").focus(),
      "review-toggle": () => this.review.toggle(),
    };
    const visit = (step) => goTo({ table: id, step, seat: 0, agent: $("adviser").value });
    this.review = new Review(this.path, visit);
    this.changes = { adviser: () => this.changeAdviser(), pace: () => this.schedule() };
    this.otherTabs = new BroadcastChannel(id);
    this.otherTabs.onmessage = () => enqueue(() => this.refresh());
    this.noteAdviser();
  }

  leave() {
    this.left = true;
    clearTimeout(this.timer);
    this.otherTabs.close();
    this.review.leave();
  }

  async show(state) {
    if (this.left) return;
    const justEnded = this.state?.waiting && !state.waiting;
    this.state = state;
    this.hinted = false;
    const { view, waiting } = state;
    drawTable(state, {
      prompt: promptFor(state),
      discard: (action) => enqueue(() => this.move(action)),
    });
    drawNoAdvice("On your turn, Hint shows the best move, and what this agent would do.");
    for (const [action, move] of MOVES.entries()) {
      $(move).dataset.action = action;
      $(move).disabled = !this.may(action);
    }
    $("stock").disabled = $("draw").disabled;
    $("discards").disabled = $("take").disabled;
    $("hint").hidden = waiting !== "you";
    $("skip").hidden = waiting === "you";
    this.skipping &&= waiting === "agent";
    $("room").dataset.controls = CONTROLS[waiting];
    $("room").dataset.step = view.step;
    this.schedule();
    if (waiting) return;
    await this.review.open({ match: 1, seat: 0 }, view.players[0].name);
    if (justEnded) await this.review.send("POST");
  }

  /** The opponents make their moves without a pause, until it is your turn or a showdown. */
  skip() {
    this.skipping = this.state.waiting === "agent";
    this.schedule();
  }

  schedule() {
    clearTimeout(this.timer);
    const { waiting, view } = this.state;
    if (waiting !== "agent" || document.hidden) return;
    const next = () => this.state.view.step === view.step && this.send(null);
    this.timer = setTimeout(enqueue, this.skipping ? 0 : pace(), next);
  }

  async refresh() {
    const state = await request("GET", this.path);
    if (state.view.step === this.state.view.step) this.schedule();
    else await this.show(state);
  }

  async send(action) {
    if (this.left) return;
    const body = { step: this.state.view.step, action };
    try {
      await this.show(await request("POST", `${this.path}/moves`, {}, body));
      this.otherTabs.postMessage("moved");
    } catch (error) {
      if (error.status !== 409) throw error;
      await this.refresh();
      if (action !== null) showMessage("Another window moved first, so this move was not played.");
    }
  }

  may(action) {
    return this.state.view.moves.some((move) => move.action === action);
  }

  async move(action) {
    if (this.may(action)) await this.send(action);
  }

  async discard(place) {
    const { phase, moves } = this.state.view;
    if (phase === "discard") await this.move(moves[place]?.action);
  }

  async deal() {
    if (this.state.waiting === "deal") await this.send(null);
  }

  async hint() {
    const { waiting, view } = this.state;
    if (waiting !== "you") return;
    const query = { agent: $("adviser").value, step: view.step };
    drawAdvice(await request("GET", `${this.path}/advice`, query), view);
    this.hinted = true;
  }

  noteAdviser() {
    noteAddress({ table: this.id, agent: $("adviser").value });
  }

  async changeAdviser() {
    this.noteAdviser();
    if (!this.hinted) return;
    drawNoAdvice(""); // if this agent fails, the last one's figures must not stand as its own
    await this.hint();
  }

  async again() {
    if (this.left) return;
    const { rules, agents } = this.state;
    if (this.review.working) await this.review.toggle(); // or reviews would pile up unseen
    const { id } = await request("POST", "tables", {}, { rules, seats: agents });
    this.leave();
    goTo({ table: id });
  }
}
