// Problems and notices, which lie over the page until the next thing that the person does.

import { $ } from "./dom.js";

const told = new Set();

export function showMessage(message) {
  $("message-text").textContent = message;
  $("message").hidden = !message;
}

/** A table's notices stay in the panel, which may be out of sight, so a new one is also shown. */
export function drawNotices(notices) {
  $("notices").textContent = notices.join(" ");
  if (notices.some((notice) => !told.has(notice))) showMessage(notices.join(" "));
  for (const notice of notices) told.add(notice);
}

export function forgetNotices() {
  told.clear();
}
