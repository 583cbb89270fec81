// What the chosen agent thinks of each move, and which move does best and why.

import { chip } from "./cards.js";
import { $, announce, counted, html, percent } from "./dom.js";
import { drawNotices } from "./messages.js";

export function drawNoAdvice(words) {
  $("advice").replaceChildren(html("p", { class: "faint" }, words));
  for (const badge of document.querySelectorAll(".badge")) badge.remove();
}

/** With the `top` discard, a take names its card. */
export function moveLabel(move, top = null) {
  const [verb, card = verb === "take" ? top : null] = move.split(" ");
  return [verb[0].toUpperCase() + verb.slice(1), ...(card ? [" ", chip(card)] : [])];
}

function row({ action, move, percent: share, win_chance, win_interval, level, reason }, view) {
  const bar = html("span", { class: "bar" }, `${share}%`);
  bar.style.setProperty("--share", `${share}%`);
  const interval = win_interval?.map((end) => percent(end, 1)).join(" to ");
  const marks = [action === view.made && "played", level && "level"].filter(Boolean);
  return html(
    "tr",
    {},
    html(
      "th",
      { scope: "row", title: reason ?? null },
      moveLabel(move, view.top),
      marks.flatMap((mark) => [" ", html("small", {}, mark)]),
    ),
    html("td", {}, bar),
    interval ? html("td", { title: `95% interval: ${interval}` }, percent(win_chance, 1)) : null,
  );
}

function disagreement(moves, view) {
  const made = moves.find((move) => move.action === view.made);
  const own = moves.reduce((best, move) => (move.probability > best.probability ? move : best));
  if (!made || made.probability === own.probability) return null;
  // Only a hint knows which moves are level.
  if (!("level" in made)) return html("p", { class: "faint" }, "It would play another move.");
  return made.level && own.level
    ? html("p", { class: "faint" }, "It prefers another move, but the two are level.")
    : html("p", { class: "differs" }, "It disagrees with the move that was played.");
}

/** On the felt and the buttons, since a phone has the panel out of sight. */
function drawHint(moves, view) {
  const [best, ...others] = moves.filter((move, place) => place === 0 || move.level);
  const verdict = best.level
    ? `, level with ${counted(others.length, "other move")}. `
    : " is best. ";
  const words = [html("b", {}, moveLabel(best.move, view.top), verdict), best.reason];
  $("prompt").replaceChildren(html("span", {}, words));
  announce(`${best.move}${verdict}${best.reason}`);
  for (const move of [best, ...others]) {
    const look = move === best ? "badge best" : "badge";
    const badge = html("span", { class: look }, move.level ? "Level" : "Best");
    document.querySelector(`[data-action="${move.action}"]`)?.append(badge);
  }
}

/** Each of `moves` has its `probability`. Those of a hint also have chances, and are best first. */
export function drawAdvice({ moves, notices }, view) {
  drawNotices(notices);
  const weighed = "win_chance" in moves[0];
  const heads = ["Move", "Would play", ...(weighed ? ["Wins"] : [])];
  const meaning =
    "“Wins” is the chance of the match, if champions play on." +
    (moves[0].level ? " Level moves are too close to tell apart." : "");
  const table = html(
    "table",
    {},
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        heads.map((head) => html("th", { scope: "col" }, head)),
      ),
    ),
    html(
      "tbody",
      {},
      moves.map((move) => row(move, view)),
    ),
  );
  const notes = [disagreement(moves, view), weighed && html("p", { class: "faint" }, meaning)];
  drawNoAdvice("");
  $("advice").replaceChildren(table, ...notes.filter(Boolean));
  if (weighed) drawHint(moves, view);
}
