// Shows the screen that the address names, and hands it the keys and clicks.
//
// A screen has `keys`, `clicks` and `changes`: its tasks, by key or by the control's id.

import { goTo, readAddress } from "./address.js";
import { fillWithAgents, setAgents } from "./agents.js";
import { $, html } from "./dom.js";
import { clearFelt } from "./felt.js";
import { checkFields } from "./fields.js";
import { dropStrayClick, taskForKey } from "./input.js";
import { fillLobby, Lobby } from "./lobby.js";
import { forgetNotices, showMessage } from "./messages.js";
import { Play } from "./play.js";
import { showRules } from "./rules.js";
import { enqueue, request } from "./server.js";
import { Study } from "./study.js";

let screen = null;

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
    const play = new Play(id);
    await play.show(state);
    return play;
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
  showMessage("");
  const place = readAddress();
  try {
    if (place.table) screen = await openTable(place);
  } finally {
    if (!screen) {
      screen = new Lobby(await request("GET", "lobby"));
      forgetNotices();
      reveal("lobby");
    }
  }
}

async function download() {
  const { record, notice } = await request("GET", `${screen.path}/record`, screen.place);
  const href = URL.createObjectURL(new Blob([record], { type: "application/jsonl" }));
  html("a", { href, download: `blitz-${screen.id.slice(0, 6)}.jsonl` }).click();
  URL.revokeObjectURL(href);
  if (notice) showMessage(notice);
}

function help() {
  if (screen instanceof Lobby && !checkFields($("setup"))) return;
  if (screen) showRules(screen.rules ?? screen.state.rules);
}

function perform(task, ...values) {
  if (!task) return;
  // Once a problem has been read, the table tries again.
  if (!$("message").hidden) enqueue(() => screen?.refresh?.());
  showMessage("");
  enqueue(() => task(...values));
}

document.addEventListener("click", dropStrayClick, true);
document.addEventListener("click", ({ target }) => {
  const id = target.closest("button")?.id;
  perform(screen?.clicks[id] ?? { download, help, dismiss: () => {} }[id]);
});

document.addEventListener("change", ({ target }) => {
  if (target === $("pace")) storage()?.setItem("pace", target.value);
  perform(screen?.changes[target.id], target.value);
});

document.addEventListener("keydown", (event) => {
  const keys = { "?": help, ...(screen?.keys && { q: () => goTo({}), ...screen.keys }) };
  perform(taskForKey(event, keys));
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
