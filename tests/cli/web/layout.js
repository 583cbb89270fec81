// Measures the page, and returns what overlaps, is cut off or sticks out.
() => {
  const faults = [];
  const shown = (selector) =>
    [...document.querySelectorAll(selector)].filter((each) => each.getClientRects().length);
  const box = (element) => element.getBoundingClientRect();
  const name = (element) =>
    `${element.closest("[id]").id} ${element.getAttribute("class") ?? element.tagName}`;
  const apart = [
    ".hand, .plate, .tag, .pile, #prompt, #result, .controls > *, #bar > *, #panel",
    ".name, .agent, .tokens, .dealer, .value, .tag",
    ".badge, .plate, #prompt, .pile",
    "#panel > *, #welcome, #choices > *",
    "#levels label, .fields > label, #tables a, #tables button",
  ];
  for (const parts of apart.map(shown)) {
    for (const [n, one] of parts.entries()) {
      for (const other of parts.slice(n + 1)) {
        const [a, b] = [box(one), box(other)];
        const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
        const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
        if (Math.min(across, down) > 1 && !one.contains(other)) {
          faults.push(`${name(one)} overlaps ${name(other)}`);
        }
      }
    }
  }
  for (const part of shown(".plate .line > *, .agent, #advice table, #findings > *")) {
    const [inner, outer] = [box(part), box(part.closest(".plate, .box"))];
    if (inner.left < outer.left - 1 || inner.right > outer.right + 1) {
      faults.push(`${name(part)} sticks out`);
    }
  }
  for (const part of shown(".name, .agent, #where, #prompt, #result, #levels label, #tables a")) {
    const over = Math.max(part.scrollWidth - part.clientWidth, part.scrollHeight - part.clientHeight);
    if (over > 2) faults.push(`${name(part)} is cut off`);
  }
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push("the page scrolls sideways");
  return faults;
};
