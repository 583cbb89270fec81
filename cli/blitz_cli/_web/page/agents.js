// The agents that the server offers.

import { html } from "./dom.js";

let offered = [];

export function setAgents(agents) {
  offered = agents;
}

export function agentLabel(name) {
  return offered.find((agent) => agent.name === name)?.level ?? name;
}

export function fillWithAgents(select, chosen) {
  const option = ({ name, level }) =>
    html("option", { value: name }, level ? `${name} (${level.toLowerCase()})` : name);
  select.replaceChildren(...offered.map(option));
  select.value = offered.some((agent) => agent.name === chosen) ? chosen : "champion";
  return select;
}
