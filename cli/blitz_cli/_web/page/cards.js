// Playing cards, drawn as shapes so that no font has to have the suits.

import { html, svg } from "./dom.js";

const SUITS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const RANKS = { J: "jack", Q: "queen", K: "king", A: "ace" };
const pairs = (...heights) => heights.flatMap((y) => [36, 64].map((x) => [x, y]));
const singles = (...heights) => heights.map((y) => [50, y]);
const PIPS = {
  2: singles(34, 106),
  3: singles(34, 70, 106),
  4: pairs(34, 106),
  5: [...pairs(34, 106), ...singles(70)],
  6: pairs(34, 70, 106),
  7: [...pairs(34, 70, 106), ...singles(52)],
  8: [...pairs(34, 70, 106), ...singles(52, 88)],
  9: [...pairs(34, 58, 82, 106), ...singles(70)],
  10: [...pairs(34, 58, 82, 106), ...singles(46, 94)],
};

const split = (name) => [name.slice(0, -1), name.at(-1)];

export function cardWords(name) {
  if (!name) return "face-down card";
  const [rank, suit] = split(name);
  return `${RANKS[rank] ?? rank} of ${SUITS[suit]}`;
}

function shape(id, x, y, size, attributes = {}) {
  const box = { x: x - size / 2, y: y - size / 2, width: size, height: size };
  return svg("use", { href: `#${id}`, ...box, ...attributes });
}

function middle(rank, suit) {
  if (rank === "A") return [shape(suit, 50, 70, 48)];
  if (PIPS[rank]) return PIPS[rank].map(([x, y]) => shape(suit, x, y, 17));
  return [
    svg("rect", { class: "court", x: 26, y: 26, width: 48, height: 88, rx: 5 }),
    shape(rank, 50, 52, 36, { class: "crown" }),
    shape(suit, 50, 91, 28),
  ];
}

function largeFace(rank, suit) {
  const corner = (transform) =>
    svg(
      "g",
      { transform },
      svg("text", { x: 14, y: 23, "font-size": 21 }, rank),
      shape(suit, 14, 35, 15),
    );
  return [corner(null), corner("rotate(180 50 70)"), ...middle(rank, suit)];
}

function smallFace(rank, suit) {
  return [svg("text", { x: 48, y: 60, "font-size": 62 }, rank), shape(suit, 48, 100, 54)];
}

/** A card by its name, like "10H", or face down for null. */
export function card(name, { large = false } = {}) {
  const [rank, suit] = name ? split(name) : [];
  const face = name ? (large ? largeFace : smallFace)(rank, suit) : [shape("bolt", 50, 70, 46)];
  return html(
    "span",
    {
      class: `card ${name ? `suit-${suit}` : "back"}`,
      role: "img",
      "aria-label": cardWords(name),
      "data-card": name ?? "",
    },
    svg("svg", { viewBox: "0 0 100 140", "aria-hidden": true }, face),
  );
}

/** A card within a line of text. */
export function chip(name) {
  const [rank, suit] = split(name);
  return html(
    "span",
    { class: `chip suit-${suit}`, role: "img", "aria-label": cardWords(name) },
    rank,
    svg("svg", { viewBox: "0 0 10 10", "aria-hidden": true }, shape(suit, 5, 5, 10)),
  );
}
