// Which keys and clicks were meant, and for what.

import { $ } from "./dom.js";

const REPEATING = /^(Arrow|Page|Tab$|\[$|\]$)/; // keys that only move about
const STEPPING = "#back, #forward, #round-back, #round-forward, #differ, #differ-back"; // likewise
let pressed = null; // the control under the first click of a run

/** A listener for clicks, which must hear them before any other. */
export function dropStrayClick(event) {
  const control = event.target.closest("button, a");
  if (event.detail === 1) pressed = control;
  // A double click counts once, and never presses something that has just taken the first's place.
  const stepping = control === pressed && control?.matches(STEPPING);
  if (event.detail > 1 && control && !stepping) {
    event.preventDefault();
    event.stopPropagation();
  }
}

/** The task in `keys` for this event, if any. A list gives them up, and keeps ↑ and ↓. */
export function taskForKey(event, keys) {
  const { target, key, repeat } = event;
  // Both at once is AltGr, which some keyboards need for [ and ].
  const shortcut = event.metaKey || event.ctrlKey !== event.altKey;
  const forField = target.matches("[type=number]");
  const task = shortcut || forField || $("rules").open ? null : keys[key.toLowerCase()];
  // A key that is held down must not go on to press whatever comes next.
  const presses = key === "Enter" && !target.matches(STEPPING);
  const held = repeat && (presses || task) && !REPEATING.test(key);
  if (task || held) event.preventDefault();
  const piling = repeat && document.body.dataset.busy === "true";
  return held || piling ? null : task;
}
