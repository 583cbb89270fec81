// Draws one state of the table: the seats, the piles and the showdown.

import { card, cardWords } from "./cards.js";
import { $, announce, counted, html } from "./dom.js";
import { drawLog, moveSentence } from "./log.js";
import { drawNotices } from "./messages.js";
import { animate, cardPlaces } from "./motion.js";
import { drawSeat } from "./seat.js";

let drawn = null; // the view now on the felt

export function clearFelt() {
  drawn = null;
}

function drawSeats(state, near, discard) {
  const count = state.view.players.length;
  const others = Array.from({ length: count - 1 }, (_, place) =>
    drawSeat(state, (near + 1 + place) % count),
  );
  const each = Math.min(Math.floor(others.length / 3), count > 13 ? 4 : 3);
  $("felt").dataset.crowd = count <= 4 ? "few" : count <= 8 ? "some" : "many";
  $("left").replaceChildren(...others.slice(0, each));
  $("far").replaceChildren(...others.slice(each, others.length - each));
  $("right").replaceChildren(...others.slice(others.length - each));
  $("near").replaceChildren(drawSeat(state, near, { large: true, discard }));
}

function drawPiles({ stock, top }) {
  $("stock").replaceChildren(stock ? card(null) : "");
  $("stock").setAttribute("aria-label", `Stock, ${counted(stock, "card")}`);
  $("stock-size").textContent = `Stock · ${stock}`;
  $("discards").replaceChildren(top ? card(top, { large: true }) : "");
  $("discards").setAttribute("aria-label", `Top discard: ${top ? cardWords(top) : "just taken"}`);
}

function drawResult({ headline, result, verdict }) {
  const lines = [...(verdict.length ? verdict : [headline]), ...result];
  $("result").classList.toggle("final", verdict.length > 0);
  $("result").replaceChildren(...lines.map((line, n) => html(n ? "p" : "h2", {}, line)));
  return lines.join(" ");
}

/** `near` is the seat at the bottom. Without a `prompt`, the latest move is told. */
export function drawTable(state, { near = 0, prompt, discard = null }) {
  const { view } = state;
  const showdown = view.phase === "showdown";
  const places = cardPlaces();
  drawSeats(state, near, discard);
  drawPiles(view);
  drawLog(view);
  $("piles").hidden = $("prompt").hidden = showdown;
  $("result").hidden = !showdown;
  $("prompt").textContent = prompt ?? moveSentence(view);
  $("where").textContent = `Round ${view.round}`;
  drawNotices(state.notices);
  const outcome = showdown ? drawResult(view) : (prompt ?? "");
  if (view.step !== drawn?.step) announce(`${moveSentence(view)} ${outcome}`);
  if (view.step === (drawn?.step ?? -1) + 1) animate(view, places);
  drawn = view;
}
