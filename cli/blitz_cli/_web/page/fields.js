// Number fields, which say beside themselves what is wrong with them.

import { html } from "./dom.js";

function complain(field) {
  const label = field.closest("label");
  const wrong = !field.validity.valid;
  const words = `Enter a whole number from ${field.min} to ${field.max}.`;
  label.querySelector(".wrong")?.remove();
  field.setAttribute("aria-invalid", wrong);
  if (wrong) label.append(html("small", { class: "wrong", role: "alert" }, words));
  return wrong;
}

/** Whether all the fields `within` an element are right. If not, it shows the first wrong one. */
export function checkFields(within) {
  const [first] = [...within.querySelectorAll("[type=number]")].filter(complain);
  first?.closest("details")?.setAttribute("open", "");
  first?.focus();
  return !first;
}

// A complaint goes as soon as its field is mended.
addEventListener("input", ({ target }) => {
  if (target.matches("[aria-invalid=true]")) complain(target);
});
