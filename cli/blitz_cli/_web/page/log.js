// The round's turns in words.

import { cardWords, chip } from "./cards.js";
import { $, html } from "./dom.js";

const PAST = { draw: "drew", take: "took", knock: "knocked", discard: "discarded" };

export function drawLog(view) {
  const lines = [];
  for (const { seat, move, card, reshuffled } of view.log) {
    const words = [PAST[move], " ", card ? chip(card) : ""];
    if (move === "discard") lines.at(-1).append(" and ", ...words);
    else
      lines.push(html("li", { class: move }, html("b", {}, view.players[seat].name), " ", words));
    if (reshuffled) lines.push(html("li", {}, "The discards became a new stock."));
  }
  if (!lines.length) lines.push(html("li", {}, `${view.players[view.dealer].name} dealt.`));
  $("log").replaceChildren(...lines);
}

export function moveSentence(view) {
  const last = view.log.at(-1);
  if (!last) return `Round ${view.round} is dealt.`;
  const card = last.card ? ` the ${cardWords(last.card)}` : "";
  return `${view.players[last.seat].name} ${PAST[last.move]}${card}.`;
}
