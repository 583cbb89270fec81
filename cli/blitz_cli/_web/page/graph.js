// A seat's chance of winning after each of its moves, with the mistakes marked.

import { percent, svg } from "./dom.js";

const [WIDTH, HEIGHT] = [280, 92];
const PLOT = { left: 34, right: WIDTH - 7, top: 7, bottom: HEIGHT - 7 };
// A record of single rounds has no match to win, so its figures are tokens gained.
const SCALES = {
  match: { marks: [0, 0.5, 1], label: percent, title: "Chance of winning after each move" },
  round: { marks: [-2, 0, 2], label: String, title: "Tokens expected after each move" },
};

export function graphTitle({ episode }) {
  return SCALES[episode].title;
}

/** A click on it calls `visit` with the nearest move. */
export function graph({ episode, moves, outcome }, visit) {
  const { marks, label, title } = SCALES[episode];
  const values = [...moves.map((move) => move.win_chance), ...(outcome === null ? [] : [outcome])];
  const gap = (PLOT.right - PLOT.left) / Math.max(values.length - 1, 1);
  const x = (index) => PLOT.left + index * gap;
  const y = (value) =>
    PLOT.bottom - ((value - marks[0]) / (marks[2] - marks[0])) * (PLOT.bottom - PLOT.top);
  const line = (name, x1, y1, x2, y2) => svg("line", { class: name, x1, y1, x2, y2 });
  const upright = (name, at) => line(name, at, PLOT.top, at, PLOT.bottom);

  const grid = marks.flatMap((mark) => [
    line("grid", PLOT.left, y(mark), PLOT.right, y(mark)),
    svg("text", { x: PLOT.left - 6, y: y(mark) + 3 }, label(mark)),
  ]);
  const deals = moves.map(
    ({ round }, n) => n > 0 && round !== moves[n - 1].round && upright("grid", x(n - 0.5)),
  );
  const points = values.map((value, n) => [x(n), y(value)]).join(" ");
  const target = (move, ...shapes) =>
    svg("g", { "data-step": move.step, onclick: () => visit(move) }, shapes);
  const columns = moves.map((move, n) => {
    const from = Math.max(x(n - 0.5), 0);
    const column = { x: from, width: Math.min(x(n + 0.5), WIDTH) - from, height: HEIGHT };
    return target(move, svg("rect", column), upright("cursor", x(n)));
  });
  const mistakes = moves.map(
    (move, n) =>
      move.cost > 0 && target(move, svg("circle", { cx: x(n), cy: y(move.win_chance), r: 4 })),
  );
  const frame = { id: "graph", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" };
  const parts = [grid, deals, svg("polyline", { points }), columns, mistakes];
  return svg("svg", { ...frame, "aria-label": title }, ...parts);
}
