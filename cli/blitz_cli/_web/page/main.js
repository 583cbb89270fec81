// Shows the screen that the address names, and hands it the keys and clicks.
//
// A screen has `keys`, `clicks` and `changes`: its tasks, by key or by the control's id.

import { goTo, readAddress } from "./address.js";
import { fillWithAgents, setAgents } from "./agents.js";
import { $, html } from "./dom.js";
import { clearFelt } from "./felt.js";
import { fillLobby, Lobby } from "./lobby.js";
import { Play } from "./play.js";
import { showRules } from "./rules.js";
import { enqueue, request, showProblem } from "./server.js";
import { Study } from "./study.js";

let screen = null;
let clicked = null; // the id of the last button

function storage() {
  try {
    return localStorage;
  } catch {
    return null; // the browser is set to keep nothing
  }
}

function reveal(id) {
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== id;
  document.body.dataset.screen = id;
  scrollTo(0, 0);
}

async function openTable({ table, agent, ...place }) {
  const id = encodeURIComponent(table);
  const state = await request("GET", `tables/${id}`);
  fillWithAgents($("adviser"), agent ?? $("adviser").value);
  clearFelt();
  if (state.kind === "play" && (state.waiting || !("step" in place))) {
    reveal("room");
    return new Play(id, state);
  }
  const study = new Study(id, place);
  await study.go({});
  reveal("room");
  study.run(state.kind === "watch" && !("step" in place));
  return study;
}

async function route() {
  screen?.leave();
  screen = null;
  const place = readAddress();
  try {
    if (place.table) screen = await openTable(place);
  } finally {
    if (!screen) {
      screen = new Lobby(await request("GET", "lobby"));
      reveal("lobby");
    }
  }
}

async function download() {
  const { record } = await request("GET", `${screen.path}/record`, screen.place);
  const href = URL.createObjectURL(new Blob([record], { type: "application/jsonl" }));
  html("a", { href, download: `blitz-${screen.id.slice(0, 6)}.jsonl` }).click();
  URL.revokeObjectURL(href);
}

function help() {
  if (screen) showRules(screen.rules ?? screen.state.rules);
}

function perform(task, ...values) {
  if (!task) return;
  // Once a problem has been read, the table tries again.
  if (!$("problem").hidden) enqueue(() => screen?.refresh?.());
  showProblem("");
  enqueue(() => task(...values));
}

document.addEventListener("click", ({ target, detail }) => {
  const id = target.closest("button")?.id;
  // The second half of a double click must not press a button that has just taken its place.
  if (detail > 1 && id !== clicked) return;
  clicked = id;
  perform(screen?.clicks[id] ?? { download, help, dismiss: () => {} }[id]);
});

document.addEventListener("change", ({ target }) => {
  if (target === $("pace")) storage()?.setItem("pace", target.value);
  perform(screen?.changes[target.id], target.value);
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const forField = target.matches(key.length > 1 ? "input, select" : "[type=number], select");
  // Both at once is AltGr, which some keyboards need for [ and ].
  const shortcut = event.metaKey || event.ctrlKey !== event.altKey;
  if (shortcut || forField || $("rules").open) return;
  const keys = { "?": help, ...(screen?.keys && { q: () => goTo({}), ...screen.keys }) };
  const task = keys[key.toLowerCase()];
  if (task) event.preventDefault();
  // A key that is held down must not pile up steps.
  if (!event.repeat || document.body.dataset.busy !== "true") perform(task);
});

// Another window may have played meanwhile.
for (const type of ["visibilitychange", "focus"]) {
  addEventListener(type, () => document.hidden || enqueue(() => screen?.refresh?.()));
}
addEventListener("hashchange", () => enqueue(route));

$("pace").value = storage()?.getItem("pace") ?? $("pace").value;
enqueue(async () => {
  const lobby = await request("GET", "lobby");
  setAgents(lobby.agents);
  fillLobby(lobby);
  await route();
});
