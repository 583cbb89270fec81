// Cards fly from where they were to where they have just been drawn.

import { $ } from "./dom.js";

const LONGEST_MS = 380;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export function pace() {
  return Number($("pace").value);
}

/** Where each face-up card is. */
export function cardPlaces() {
  const cards = [...$("felt").querySelectorAll(".card:not(.back)")];
  return new Map(cards.map((card) => [card.dataset.card, card.getBoundingClientRect()]));
}

function fly(card, from, delay = 0) {
  const to = card?.getBoundingClientRect();
  if (!to?.width || !from?.width) return;
  const shift = `translate(${from.x - to.x}px, ${from.y - to.y}px)`;
  const start = { transform: `${shift} scale(${from.width / to.width})`, zIndex: 5 };
  const timing = { duration: Math.min(LONGEST_MS, pace() * 0.7), delay, fill: "backwards" };
  card.animate([start, { transform: "none", zIndex: 5 }], { ...timing, easing: "ease-out" });
}

/** Show the move that led to this view, or the deal. */
export function animate(view, places) {
  if (calm.matches || !pace()) return;
  const stock = $("stock").getBoundingClientRect();
  const last = view.log.at(-1);
  if (!last) {
    const dealt = $("felt").querySelectorAll(".hand .card");
    for (const [n, card] of dealt.entries()) fly(card, stock, (n * LONGEST_MS) / dealt.length);
    return;
  }
  const seat = $(`seat-${last.seat}`);
  const hand = [...seat.querySelectorAll(".card")];
  const moved = hand.findLast((card) => card.dataset.card === (last.card ?? ""));
  for (const card of hand) if (card !== moved) fly(card, places.get(card.dataset.card));
  if (last.move === "draw") fly(moved, stock);
  if (last.move === "take") fly(moved, places.get(last.card));
  if (last.move === "discard") {
    const from = places.get(last.card) ?? hand.at(-1).getBoundingClientRect();
    fly($("discards").firstElementChild, from);
  }
  if (last.move === "knock")
    seat.animate({ translate: ["0 0", "0 7px", "0 0"] }, { duration: 160, iterations: 2 });
}
