// Choosing a match, a record or a table that is already open.

import { addressOf, goTo } from "./address.js";
import { fillWithAgents } from "./agents.js";
import { card } from "./cards.js";
import { $, html } from "./dom.js";
import { enqueue, request } from "./server.js";

const KINDS = { play: "Match", watch: "Watched", record: "Record" };
const houseFields = () => [...$("house").querySelectorAll("[name]")];
const seatFields = () => [...$("seats").querySelectorAll("select")];

function markLevel() {
  const opponents = new Set(
    seatFields()
      .slice(1)
      .map((field) => field.value),
  );
  for (const radio of $("levels").querySelectorAll("input")) {
    radio.checked = opponents.size === 1 && opponents.has(radio.value);
  }
}

/** A field for each seat. `opponents` repeat until the table is full. */
function drawSeats(opponents) {
  const players = Number($("players").value);
  const own = seatFields()[0]?.value;
  const fields = Array.from({ length: players }, (_, seat) => {
    const agent = seat ? opponents[(seat - 1) % opponents.length] : own;
    const select = fillWithAgents(html("select", { onchange: markLevel }), agent);
    return html("label", {}, seat ? `Seat ${seat}` : "Your seat, if you watch", select);
  });
  $("seats").replaceChildren(...fields);
  $("player-count").textContent = players;
  markLevel();
}

function level({ name, level }) {
  const radio = { type: "radio", name: "level", value: name, onchange: () => drawSeats([name]) };
  const words = [html("b", {}, level ?? name), html("small", {}, level ? name : "your agent")];
  return html("label", { title: name }, html("input", radio), words);
}

/** Once, so that the choices are still there after a match. */
export function fillLobby({ agents, opponents, rules }) {
  $("fan").append(...["AS", "KS", "10S"].map((name) => card(name, { large: true })));
  const offered = agents.filter((agent) => agent.level || opponents.includes(agent.name));
  $("levels").append(...offered.map(level));
  $("players").value = rules.players;
  $("players").oninput = () =>
    drawSeats(
      seatFields()
        .slice(1)
        .map((field) => field.value),
    );
  for (const field of houseFields()) field.value = JSON.stringify(rules[field.name]);
  drawSeats(opponents);
}

export class Lobby {
  constructor(lobby) {
    this.lobby = lobby;
    this.clicks = { open: () => $("file").click() };
    this.changes = { file: () => this.upload() };
    $("setup").onsubmit = (event) => {
      event.preventDefault();
      enqueue(() => this.start(event.submitter === $("watch")));
    };
    this.drawTables();
  }

  /** Rules that have no field keep what the command line gave them. */
  get rules() {
    const read = ({ name, type, value }) => [name, type === "number" ? +value : JSON.parse(value)];
    const house = Object.fromEntries(houseFields().map(read));
    return { ...this.lobby.rules, ...house, players: Number($("players").value) };
  }

  leave() {
    this.left = true;
  }

  async refresh() {
    this.lobby = await request("GET", "lobby");
    this.drawTables();
  }

  drawTables() {
    const entry = ({ id, kind, title }) => {
      const onclick = () => enqueue(() => this.close(id));
      const close = { type: "button", class: "quiet", "aria-label": `Close ${title}`, onclick };
      const link = html("a", { href: addressOf({ table: id }) }, html("b", {}, KINDS[kind]), title);
      return html("li", { class: "row spread" }, link, html("button", close, "Close"));
    };
    const none = html("li", { class: "faint" }, "Matches that you start or open are listed here.");
    const { tables } = this.lobby;
    $("tables").replaceChildren(...(tables.length ? tables.map(entry).reverse() : [none]));
  }

  async close(id) {
    await request("DELETE", `tables/${id}`).finally(() => this.refresh());
    $("open").focus();
  }

  async start(watching) {
    if (this.left) return; // a second click, while the first was waiting
    const seats = seatFields().map((field, seat) => (seat || watching ? field.value : null));
    const { id } = await request("POST", "tables", {}, { rules: this.rules, seats });
    this.leave();
    goTo({ table: id });
  }

  async upload() {
    const [file] = $("file").files;
    $("file").value = "";
    if (!file) return;
    const limit = this.lobby.max_upload;
    if (file.size > limit) {
      throw new Error(`${file.name} is over ${limit / 1e6} MB. Open it with blitz web --replay.`);
    }
    goTo({ table: (await request("POST", "records", { name: file.name }, file)).id });
  }
}
