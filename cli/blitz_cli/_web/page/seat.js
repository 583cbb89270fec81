// One player: cards, name and tokens.

import { agentLabel } from "./agents.js";
import { card, cardWords } from "./cards.js";
import { classes, counted, html } from "./dom.js";

const MOST_TOKENS_IN_A_ROW = 4;

function tokens(count, yours) {
  if (count === null) return html("span", { class: "tokens words" }, "Out");
  if (count === 0) {
    const words = yours ? "On your face" : "On face";
    return html("span", { class: "tokens words on-face", title: "One more loss means out" }, words);
  }
  const few = count <= MOST_TOKENS_IN_A_ROW;
  return html(
    "span",
    { class: "tokens", role: "img", "aria-label": counted(count, "token") },
    Array.from({ length: few ? count : 1 }, () => html("i")),
    !few && `×${count}`,
  );
}

function tag(view, seat) {
  const { loss } = view.players[seat];
  if (view.winner === seat) return html("span", { class: "tag won" }, "Winner");
  if (loss) return html("span", { class: "tag lost" }, `Lost ${loss}`);
  return view.knocker === seat && html("span", { class: "tag" }, "Knocked");
}

function handCard(name, view, seat, large, discard) {
  const last = view.log.at(-1);
  const fresh = name !== null && view.phase === "discard" && last.card === name;
  const known = view.phase !== "showdown" && view.players[seat].known.includes(name);
  const attributes = {
    class: classes({ slot: true, fresh, known }),
    title: known && "Taken from the discards, so everybody knows it",
  };
  const place = view.moves.findIndex(({ move }) => move === `discard ${name}`);
  if (!discard || place < 0) return html("span", attributes, card(name, { large }));
  const { action } = view.moves[place];
  const button = {
    type: "button",
    "aria-label": `Discard the ${cardWords(name)}`,
    "aria-keyshortcuts": place + 1,
    "data-action": action,
    onclick: () => discard(action),
  };
  const key = html("kbd", {}, place + 1);
  return html("button", { ...attributes, ...button }, card(name, { large }), key);
}

/** With `discard`, the cards that may go are buttons which call it. */
export function drawSeat(state, seat, { large = false, discard = null } = {}) {
  const { view } = state;
  const player = view.players[seat];
  const agent = state.agents[seat];
  const dealer = { class: "dealer", role: "img", "aria-label": "Dealer", title: "Dealer" };
  const worth = html("span", { class: "unseen" }, "worth ");
  const flags = { seat: true, acting: view.turn === seat, gone: !player.cards.length };
  return html(
    "section",
    { id: `seat-${seat}`, class: classes(flags), "aria-label": player.name },
    html(
      "div",
      { class: "hand" },
      player.cards.map((name) => handCard(name, view, seat, large, discard)),
    ),
    html(
      "div",
      { class: classes({ plate: true, loser: player.loss }), title: agent || null },
      html(
        "div",
        { class: "line" },
        view.dealer === seat && html("span", dealer, "D"),
        html("b", { class: "name" }, player.name),
      ),
      agent ? html("span", { class: "agent" }, agentLabel(state, seat)) : null,
      html(
        "div",
        { class: "line" },
        tokens(player.tokens, agent === null),
        player.value !== null && html("span", { class: "value" }, worth, player.value),
      ),
      tag(view, seat),
    ),
  );
}
