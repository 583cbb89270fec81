// Choosing a match, a record or a table that is already open.

import { addressOf, goTo } from "./address.js";
import { fillWithAgents } from "./agents.js";
import { card } from "./cards.js";
import { $, html } from "./dom.js";
import { checkFields } from "./fields.js";
import { enqueue, request } from "./server.js";

const KINDS = { play: "Match", watch: "Watched match", record: "Record" };
const CROWD = 6; // opponents, each of whose hands the look-ahead has to work out
const houseFields = () => [...$("house").querySelectorAll("[name]")];
const allSeats = () => [...$("seats").querySelectorAll("select")];
const seatFields = () => allSeats().slice(0, Number($("players").value));

/** Every seat keeps its field, so a choice outlasts any change to the size of the table. */
function showSeats() {
  const [, ...seated] = seatFields();
  for (const [seat, field] of allSeats().entries()) field.parentNode.hidden = seat > seated.length;
  $("player-count").textContent = $("players").value;
  const expert = seated.some((field) => field.value === "lookahead");
  $("slow").hidden = !expert || seated.length < CROWD;
  for (const radio of $("levels").querySelectorAll("input")) {
    radio.checked = seated.every((field) => field.value === radio.value);
  }
}

function seatField(seat, agent) {
  const select = fillWithAgents(html("select", { onchange: showSeats }), agent);
  return html("label", {}, seat ? `Seat ${seat}` : "Your seat, if you watch", select);
}

function level({ name, label, level }) {
  const onchange = () => {
    for (const field of allSeats().slice(1)) field.value = name;
    showSeats();
  };
  const radio = { type: "radio", name: "level", value: name, onchange };
  const words = [html("b", {}, level ?? label), html("small", {}, level ? name : "your agent")];
  return html("label", { title: name, class: level ? null : "own" }, html("input", radio), words);
}

/** Once, so that the choices are still there after a match. `opponents` repeat along the seats. */
export function fillLobby({ agents, opponents, rules }) {
  $("fan").append(...["AS", "KS", "10S"].map((name) => card(name, { large: true })));
  const offered = agents.filter((agent) => agent.level || opponents.includes(agent.name));
  $("levels").append(...offered.map(level));
  $("players").value = rules.players;
  $("players").oninput = showSeats;
  for (const field of houseFields()) field.value = JSON.stringify(rules[field.name]);
  for (let seat = 0; seat < $("players").max; seat++) {
    $("seats").append(seatField(seat, opponents[(seat - 1) % opponents.length]));
  }
  showSeats();
}

export class Lobby {
  constructor(lobby) {
    this.lobby = lobby;
    this.clicks = { open: () => $("file").click() };
    this.changes = { file: () => this.upload() };
    $("setup").onsubmit = (event) => {
      event.preventDefault();
      if (checkFields($("setup"))) enqueue(() => this.start(event.submitter === $("watch")));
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
    const entry = ({ id, kind, number, title, status, opened }) => {
      const name = `Table ${number}`;
      const time = new Date(1000 * opened).toLocaleTimeString([], { timeStyle: "short" });
      const onclick = () => enqueue(() => this.close(id));
      const close = { type: "button", class: "quiet", "aria-label": `Close ${name}`, onclick };
      const about = html("small", {}, `${KINDS[kind]}, ${status}. Opened at ${time}.`);
      const link = html("a", { href: addressOf({ table: id }) }, html("b", {}, name), title, about);
      return html("li", { class: "row spread" }, link, html("button", close, "Close"));
    };
    const none = html("li", { class: "faint" }, "Matches that you start or open are listed here.");
    const { tables } = this.lobby;
    $("tables").replaceChildren(...(tables.length ? tables.map(entry).reverse() : [none]));
  }

  async close(id) {
    if (!this.lobby.tables.some((table) => table.id === id)) return; // a second click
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
