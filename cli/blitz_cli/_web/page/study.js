// Stepping through a match that is over: a record, a watched one, or your own.

import { noteAddress } from "./address.js";
import { drawAdvice, drawNoAdvice } from "./advice.js";
import { $, html } from "./dom.js";
import { drawTable } from "./felt.js";
import { checkFields } from "./fields.js";
import { showMessage } from "./messages.js";
import { pace } from "./motion.js";
import { Review } from "./review.js";
import { enqueue, request } from "./server.js";

const SHOWDOWN_PACES = 4; // a showdown takes longer to read than a move
const BEYOND_ANY_MATCH = 1_000_000; // steps

export class Study {
  constructor(id, { match = 1, step = 0, seat = "all" }) {
    this.id = id;
    this.path = `tables/${id}`;
    this.place = { match, step, seat };
    this.running = false;
    this.keys = {
      arrowleft: () => this.stepTo(this.step - 1),
      arrowright: () => this.stepTo(this.step + 1),
      home: () => this.stepTo(0),
      end: () => this.stepTo(Infinity),
      "[": () => this.stepTo(this.state.round_starts.findLast((start) => start < this.step) ?? 0),
      "]": () => this.nextRound(this.step),
      p: () => this.toggle(),
      h: () => this.weigh(),
      j: () => this.disagreement(this.step, false),
      b: () => this.disagreement(this.step, true),
    };
    this.clicks = {
      back: this.keys.arrowleft,
      forward: this.keys.arrowright,
      "round-back": this.keys["["],
      "round-forward": this.keys["]"],
      run: this.keys.p,
      weigh: this.keys.h,
      differ: this.keys.j,
      "differ-back": this.keys.b,
      "review-toggle": () => this.review.toggle(),
    };
    this.review = new Review(this.path, (step) => this.visit(step));
    this.changes = {
      timeline: (step) => this.stepTo(Number(step)),
      eye: (seat) => this.go({ seat }),
      match: (match) => this.changeMatch(Number(match)),
      adviser: () => this.go({}),
    };
    for (const button of [$("stock"), $("discards")]) button.disabled = true;
    $("timeline").onpointerdown = () => this.run(false);
  }

  get step() {
    return this.state.view.step;
  }

  /** In a watched match, the latest step is the end only once nobody is left to move. */
  get atEnd() {
    return this.step === this.state.last_step && !this.state.waiting;
  }

  /** The seat at the bottom of the table, which is also the one to review. */
  get near() {
    return Number(this.place.seat) || 0;
  }

  get query() {
    return { ...this.place, agent: $("adviser").value };
  }

  leave() {
    this.left = true;
    this.review.leave();
    this.run(false);
  }

  async go(change) {
    const place = { ...this.place, ...change };
    this.state = await request("GET", this.path, place);
    this.place = { ...place, step: this.step };
    if (this.left) return;
    this.show();
    this.run(this.running && !this.atEnd);
    const { near } = this;
    await this.review.open({ match: place.match, seat: near }, this.state.view.players[near].name);
    await this.ask();
  }

  /** One seat's view is kept, if the other match has that seat. */
  async changeMatch(match) {
    if (!checkFields($("viewpoint"))) return;
    const { rules } = await request("GET", this.path, { match });
    await this.go({ match, step: 0, seat: this.near < rules.players ? this.place.seat : 0 });
  }

  async visit(step) {
    this.run(false);
    await this.go({ step });
    // In a narrow window, the table is far above the review.
    if ($("felt").getBoundingClientRect().top < 0) {
      $("timeline").focus({ preventScroll: true });
      scrollTo(0, 0);
    }
  }

  show() {
    const { view, last_step, waiting } = this.state;
    const prompt = this.atEnd ? "The record stops here." : view.headline;
    drawTable(this.state, { near: this.near, prompt });
    this.review.mark(view.step);
    this.showFields();
    const slider = $("timeline");
    if (!slider.matches(":active")) Object.assign(slider, { max: last_step, value: view.step });
    $("step-count").textContent = `${view.step} / ${last_step}${waiting ? "+" : ""}`;
    for (const id of ["back", "round-back"]) $(id).disabled = view.step === 0;
    for (const id of ["forward", "round-forward"]) $(id).disabled = this.atEnd;
    $("weigh").disabled = !view.moves.length;
    Object.assign($("room").dataset, { controls: "transport", step: view.step });
    // Browsers limit how often the address may change.
    clearTimeout(this.noting);
    this.noting = setTimeout(() => this.left || noteAddress({ table: this.id, ...this.query }), 50);
  }

  /** Only when the match changes, since somebody may be using these fields while it plays. */
  showFields() {
    const { view, matches } = this.state;
    const { seat, match } = this.place;
    if (match === this.shownMatch) return;
    this.shownMatch = match;
    const eyes = view.players.map(({ name }, n) => html("option", { value: n }, `By ${name}`));
    $("eye").replaceChildren(html("option", { value: "all" }, "All cards"), ...eyes);
    $("eye").value = seat;
    $("match-field").hidden = matches === 1;
    $("match-count").textContent = matches;
    Object.assign($("match"), { max: matches, value: match });
  }

  /** Apart from the table, so that an agent which cannot play here does not stop the study. */
  async ask() {
    const { view } = this.state;
    if (!view.moves.length) {
      drawNoAdvice(view.turn === null ? "The round is over." : "This seat's cards are hidden.");
      return;
    }
    try {
      drawAdvice(await request("GET", `${this.path}/opinion`, this.query), view);
    } catch (error) {
      drawNoAdvice(error.message);
    }
  }

  stepTo(step) {
    return this.seek(() => step);
  }

  nextRound(from) {
    return this.seek(() => this.state.round_starts.find((start) => start > from) ?? Infinity);
  }

  /** `goal` gives a step, from the match so far. A watched match is played on to there. */
  async seek(goal) {
    this.run(false);
    if (this.state.waiting && goal() > this.state.last_step) {
      const step = Math.min(goal(), BEYOND_ANY_MATCH);
      const { view: _, ...progress } = await request("GET", this.path, { step });
      Object.assign(this.state, progress);
    }
    await this.go({ step: Math.max(0, Math.min(goal(), this.state.last_step)) });
    if (this.step < goal() && !this.atEnd) this.carryOn(() => this.seek(goal));
  }

  /** The next part of a long job, unless the person does something else first. */
  carryOn(task) {
    this.timer = setTimeout(enqueue, 0, () => this.left || task());
  }

  run(running) {
    clearTimeout(this.timer);
    this.running = running;
    $("run").textContent = running ? "Pause" : "Play";
    if (!running) return;
    const delay = pace() * (this.state.view.turn === null ? SHOWDOWN_PACES : 1);
    const next = () => this.running && this.go({ step: this.step + 1 });
    this.timer = setTimeout(enqueue, delay, next);
  }

  async toggle() {
    const start = !this.running;
    if (start && this.atEnd) await this.stepTo(0);
    this.run(start);
  }

  async weigh() {
    const { view } = this.state;
    if (!view.moves.length) return;
    this.run(false);
    drawAdvice(await request("GET", `${this.path}/advice`, this.query), view);
  }

  async disagreement(from, back) {
    this.run(false);
    const query = { ...this.query, step: from, back: back || undefined };
    const { step, done } = await request("GET", `${this.path}/disagreement`, query);
    if (!done) {
      drawNoAdvice(`Looking for a disagreement, at step ${step}…`);
      this.carryOn(() => this.disagreement(step, back));
      return;
    }
    await this.stepTo(step ?? this.step);
    if (step === null) showMessage(this.agreement(back ? "earlier" : "later"));
  }

  /** It says whose moves were looked at. */
  agreement(when) {
    const agrees = `${$("adviser").selectedOptions[0].text} agrees with every ${when} move`;
    const level = "or prefers one that is level with it.";
    if (this.place.seat === "all") return `${agrees}, ${level}`;
    const { name } = this.state.view.players[this.near];
    return `${agrees} by ${name}, ${level} It looked at this seat alone. “All cards” looks at all.`;
  }
}
