// The address holds the table and the place in it, so a reload loses nothing.

export function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function addressOf(place) {
  return `#${new URLSearchParams(place)}`;
}

export function goTo(place) {
  location.hash = addressOf(place);
}

/** Without a new entry in the browser's history, and only while the address is this table's. */
export function noteAddress(place) {
  if (readAddress().table === place.table) history.replaceState(null, "", addressOf(place));
}
