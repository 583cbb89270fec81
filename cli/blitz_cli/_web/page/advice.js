// What the chosen agent thinks of each move, and each move's chance of winning the match.

import { chip } from "./cards.js";
import { $, html, percent } from "./dom.js";

export function drawNoAdvice(words) {
  $("advice").replaceChildren(html("p", { class: "faint" }, words));
  for (const badge of document.querySelectorAll(".odds")) badge.remove();
}

function label(move, view) {
  const [verb, card = verb === "take" ? view.top : null] = move.split(" ");
  return [verb[0].toUpperCase() + verb.slice(1), " ", card && chip(card)];
}

function row({ action, move, probability, win_chance, win_interval, level }, view) {
  const bar = html("span", { class: "bar" }, percent(probability));
  bar.style.setProperty("--share", percent(probability));
  const interval = win_interval?.map((end) => percent(end, 1)).join(" to ");
  const made = action === view.made && html("small", {}, "played");
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, label(move, view), made, level && html("small", {}, "level")),
    html("td", {}, bar),
    interval ? html("td", { title: `95% interval: ${interval}` }, percent(win_chance, 1)) : null,
  );
}

export function drawNotices(notices) {
  $("notices").textContent = notices.join(" ");
}

/** Each of `moves` has its `probability`, and may have its chance of winning. */
export function drawAdvice({ moves, notices }, view) {
  drawNotices(notices);
  const weighed = "win_chance" in moves[0];
  const heads = ["Move", "Would play", ...(weighed ? ["Wins"] : [])];
  const most = Math.max(...moves.map((move) => move.probability));
  const differs = moves.some((move) => move.action === view.made && move.probability < most);
  const notes = [
    differs && html("p", { class: "differs" }, "It disagrees with the move that was played."),
    weighed &&
      html(
        "p",
        { class: "faint" },
        "“Wins” estimates the chance of the match, if champions play on.",
      ),
  ];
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
  drawNoAdvice("");
  $("advice").replaceChildren(table, ...notes.filter(Boolean));
  // On the buttons too, since a phone has the panel out of sight.
  for (const { action, probability } of moves) {
    const badge = html("span", { class: probability === most ? "odds best" : "odds" });
    badge.append(percent(probability));
    document.querySelector(`[data-action="${action}"]`)?.append(badge);
  }
}
