// The agents that the server offers.

import { html } from "./dom.js";

let offered = [];

export function setAgents(agents) {
  offered = agents;
}

/** A record's agents may not be on offer, so the table has short names of its own. */
export function agentLabel({ agents, labels }, seat) {
  const agent = offered.find(({ name }) => name === agents[seat]);
  return agent?.level ?? agent?.label ?? labels[seat];
}

export function fillWithAgents(select, chosen) {
  const option = ({ name, label, level }) =>
    html(
      "option",
      { value: name, title: name },
      level ? `${name} (${level.toLowerCase()})` : label,
    );
  select.replaceChildren(...offered.map(option));
  select.value = offered.some((agent) => agent.name === chosen) ? chosen : "champion";
  return select;
}
