// The rules, worded for the house rules in force.

import { card, chip } from "./cards.js";
import { $, counted, html } from "./dom.js";

const EXAMPLES = [
  ["AH KH 2S", "21 in hearts"],
  ["AC 6S 4S", "11 in clubs"],
  ["AD QD 10D", "31, the best"],
];

export function showRules(rules) {
  const examples = [...EXAMPLES];
  if (rules.three_of_a_kind)
    examples.push(["7C 7D 7H", `${rules.three_of_a_kind}, three of a kind`]);
  const figure = ([hand, worth]) =>
    html(
      "figure",
      {},
      hand.split(" ").map((name) => card(name)),
      html("figcaption", {}, worth),
    );
  $("examples").replaceChildren(...examples.map(figure));
  $("rule-three").textContent = rules.three_of_a_kind
    ? `Three cards of one rank, such as three sevens, are “three of a kind”. At this table they are worth ${rules.three_of_a_kind}.`
    : "Three cards of one rank, or “three of a kind”, are worth nothing special at this table.";
  $("rule-first").textContent = rules.first_lap_knock ? "" : "Nobody may knock on a first turn.";
  $("rule-knocker").textContent =
    `A knocker who is lowest alone loses ${rules.knocker_penalty === 2 ? "two tokens" : "one token"}. ` +
    `A knocker who ties for lowest ${rules.knocker_safe_in_tie ? "is safe" : "loses one too"}.`;
  $("rule-endless").textContent =
    "A lap is one turn for each player. If nobody knocks, hands are shown after " +
    `${counted(rules.max_laps, "lap")}. If the stock runs out, ` +
    (rules.empty_stock === "reshuffle" ? "the discards become a new one." : "hands are shown.");
  $("rule-tokens").textContent = `You start with ${counted(rules.tokens, "token")}.`;
  const pack = rules.pack?.split(" ").flatMap((name) => [" ", chip(name)]);
  $("rule-pack").replaceChildren(...(pack ? ["Only these cards are in play:", ...pack] : []));
  $("rules").showModal();
}
