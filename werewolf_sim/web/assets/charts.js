// The two charts beside the talk. Each has an `element`, and `at` moves it to a step.

// A row for each seat and a column for each public speech. Only the moderator sees those still to come.
function suspicionStrip(steps, states, game, jump) {
  const speeches = steps.map((_, index) => index).filter((index) => steps[index].suspicion);
  const columns = speeches.map((index, position) => {
    const firstOfDay = position > 0 && steps.slice(speeches[position - 1], index).some((each) => each.kind === "day");
    const cells = steps[index].suspicion.map((chance, seat) =>
      h(`i.${steps[index].seat === seat + 1 ? "speaker" : ""}`, { style: `--chance:${100 * chance}%`, title: `${player(seat + 1, game.names)}: ${percent(chance)}` }),
    );
    return h(`.column.${firstOfDay ? "dawn" : ""}`, { onclick: () => jump(index) }, cells);
  });
  const strip = h(".strip");
  const element = h(".suspicion", {}, h("b", {}, say("suspicion")), strip, h("small.muted", {}, say("suspicion_help")));
  function at(index) {
    const position = speeches.findLastIndex((each) => each <= index);
    const labels = seatNumbers(game).map((seat) => h(`i.${groupOf(roleOf(states[index], seat))}`, {}, seat));
    columns.forEach((column, other) => column.classList.toggle("current", other === position));
    strip.replaceChildren(h(".labels", {}, labels), ...(game.view === "moderator" ? columns : columns.slice(0, position + 1)));
    return steps[speeches[position]]?.suspicion;
  }
  return { element, at };
}

// The index of the step that shows this decision, or else the first later decision.
const stepOf = (steps, decision) => steps.findIndex((step) => step.thoughts.some((each) => each.decision >= decision));
const change = (move) => `${percent(move.before)} → ${percent(move.after)}`;

function chanceChart(steps, game, jump) {
  if (!game.chances?.length) return { at() {} };
  const [width, height, count] = [380, 70, game.chances.length];
  const ending = steps.at(-1).winner ? Number(steps.at(-1).winner === "wolves") : game.chances.at(-1);
  const chances = [...game.chances, ending];
  // `made` is the number of decisions made so far.
  const [x, y] = [(made) => 4 + (made * (width - 8)) / count, (chance) => height * (1 - chance)];
  const outline = chances.map((chance, made) => `L${x(made)},${y(chance)}`).join("");
  const cursor = h("line.cursor", { y1: 0, y2: height });
  const pick = (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    jump(stepOf(steps, Math.min(count, Math.round(((event.clientX - box.left) / box.width) * count))));
  };
  const now = h("span");
  const element = h(
    ".chances",
    {},
    h("b", {}, say("chances"), now),
    h(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": say("chances"), onclick: pick },
      h("path", { d: `M${x(0)},${height}${outline}L${x(count)},${height}` }),
      h("line", { x1: 0, x2: width, y1: height / 2, y2: height / 2 }),
      cursor,
      game.marked.map((move) => h("circle", { cx: x(move.last), cy: Math.min(height - 4, Math.max(4, y(move.after))), r: 4 })),
    ),
    game.marked.map((move) =>
      h("button", { onclick: () => jump(stepOf(steps, move.last)), title: move.words[language] }, h("b", {}, change(move)), ` ${move.words[language]}`),
    ),
    h("small.muted", {}, say("chances_help")),
  );
  function at(index) {
    const made = steps.slice(0, index + 1).findLast((step) => step.thoughts.length)?.thoughts.at(-1).decision ?? 0;
    for (const key of ["x1", "x2"]) cursor.setAttribute(key, x(made));
    now.replaceChildren(` ${percent(chances[made])}`);
  }
  return { element, at };
}

function turningElement(move) {
  return h(".turning", {}, h("b", {}, `${say("chances")} ${change(move)}`), h("div.muted", {}, say("fork_help")), h("code", {}, move.fork));
}
