// The rules, worded for the house rules in force.

import { card } from "./cards.js";
import { $, html } from "./dom.js";

const EXAMPLES = [
  ["AH KH 2S", "21 in hearts"],
  ["AC 6S 4S", "11 in clubs"],
  ["AD QD 10D", "31, the best"],
];

export function showRules(rules) {
  const examples = [...EXAMPLES];
  if (rules.three_of_a_kind) examples.push(["7C 7D 7H", `${rules.three_of_a_kind}: a house rule`]);
  const figure = ([hand, worth]) =>
    html(
      "figure",
      {},
      hand.split(" ").map((name) => card(name)),
      html("figcaption", {}, worth),
    );
  $("examples").replaceChildren(...examples.map(figure));
  $("rule-first").textContent = rules.first_lap_knock ? "" : "Nobody may knock on a first turn.";
  $("rule-knocker").textContent =
    `A knocker who is lowest alone loses ${rules.knocker_penalty === 2 ? "two" : "one"}. ` +
    `A knocker who ties for lowest ${rules.knocker_safe_in_tie ? "is safe" : "loses one too"}.`;
  $("rule-endless").textContent =
    `If nobody knocks, hands are shown after ${rules.max_laps} turns each. If the stock runs out, ` +
    (rules.empty_stock === "reshuffle" ? "the discards are reshuffled." : "hands are shown.");
  $("rule-tokens").textContent =
    `You start with ${rules.tokens} token${rules.tokens === 1 ? "" : "s"}.`;
  $("rule-pack").textContent = rules.pack ? `Only these cards are in play: ${rules.pack}.` : "";
  $("rules").showModal();
}
