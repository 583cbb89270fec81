// Keeps the keyboard's focus in sight, and on something that can be used.

// Where it goes when its control has gone or been disabled: the first of these that is usable.
const HOMES = ["#near button", "#draw", "#skip", "#deal", "#again", "#timeline", "#start"];

let typing = false; // the page must not scroll under a mouse or a finger
let begun = false; // a first look at the lobby starts at its top

for (const type of ["keydown", "pointerdown"]) {
  const note = () => {
    typing = type === "keydown";
  };
  addEventListener(type, note, true);
}
addEventListener("focusin", () => {
  begun = true;
});

function usable(element) {
  return element !== null && element !== document.body && !element.disabled && seen(element);
}

function seen(element) {
  return element.getClientRects().length > 0;
}

export function focusInWindow() {
  const { top, bottom } = document.activeElement.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** After a change to the page. With `follow`, a focus that was pushed aside is scrolled to. */
export function keepFocus(follow) {
  const lost = !usable(document.activeElement);
  if (lost && !begun && document.body.dataset.screen !== "room") return;
  const homes = HOMES.map((home) => document.querySelector(home));
  const home = lost ? homes.find(usable) : document.activeElement;
  home?.focus({ preventScroll: true });
  if (typing && (lost || follow)) home?.scrollIntoView({ block: "nearest" });
}
