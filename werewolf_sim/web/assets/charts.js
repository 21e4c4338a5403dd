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
const withInterval = (chance, [low, high]) => percent(chance) + (low < high ? ` (${Math.round(100 * low)}–${Math.round(100 * high)})` : "");
const change = (move) => `${withInterval(move.before, move.before_interval)} → ${withInterval(move.after, move.after_interval)}`;

function chanceChart(steps, game, jump) {
  const review = game.review?.[language];
  if (!review) return { element: game.review_command && h(".unmeasured.muted", {}, say("review_help"), h("code", {}, game.review_command)), at() {} };
  const [width, height, count] = [380, 70, review.chances.length];
  // `made` is the number of decisions made so far.
  const [x, y] = [(made) => 4 + (made * (width - 8)) / count, (chance) => height * (1 - chance)];
  const outline = review.measured.map((point) => `L${x(point.decisions_made)},${y(point.chance)}`).join("");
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
      review.measured.map(({ decisions_made: made, low, high }) => h("line.interval", { x1: x(made), x2: x(made), y1: y(low), y2: y(high) })),
      review.moves.map((move) => h("circle", { cx: x(move.last_decision), cy: Math.min(height - 4, Math.max(4, y(move.after))), r: 4 })),
    ),
    review.moves.map((move) =>
      h("button", { onclick: () => jump(stepOf(steps, move.last_decision)), title: move.words }, h("b", {}, `${percent(move.before)} → ${percent(move.after)}`), ` ${move.words}`),
    ),
    h("small.muted", {}, review.note),
  );
  function at(index) {
    const made = steps.slice(0, index + 1).findLast((step) => step.thoughts.length)?.thoughts.at(-1).decision ?? 0;
    for (const key of ["x1", "x2"]) cursor.setAttribute(key, x(made));
    const point = review.measured.findLast((each) => each.decisions_made <= made);
    now.replaceChildren(` ${withInterval(point.chance, [point.low, point.high])}`);
  }
  return { element, at };
}

function turningElement(move) {
  const other = move.alternative;
  return h(
    ".turning",
    {},
    h("b", {}, `${say("chances")} ${change(move)}`),
    move.stretch && h("div", {}, move.words),
    h("div.muted", {}, other ? say("alternative", other.force, withInterval(other.after, other.after_interval)) : say("fork_help")),
    h("code", {}, (other ?? move).fork),
  );
}
