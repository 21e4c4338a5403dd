// One game: the table at the chosen moment, the talk, and the charts.

const READING_LINE = 0.6; // The chosen moment is the last step that begins above this share of the window.

async function viewOf(game, view) {
  const views = boot.file?.views;
  const data = views ? views[view] : await load("game", { game, view });
  // In a saved file, a step that a seat shares with the public view is stored as its index there.
  const steps = data.steps.map((each) => (Number.isInteger(each) ? views.public.steps[each] : each));
  // Only the moderator's steps have ids, since gaps in them would show that secret events happened.
  // The steps of other views are named by position: n0, n1 and so on.
  return { ...data, steps: steps.map((each, index) => ({ ...each, id: String(each.id ?? `n${index}`) })) };
}

const isSeenIn = (view) => (step) => !step.seen_by || step.seen_by.includes(Number(view));

// The index in this view of a moment, or of the last step before it that the view has.
async function indexOf(moment, data) {
  const own = data.steps.findIndex((each) => each.id === moment);
  if (own >= 0 || !moment || data.view === "moderator" || (boot.file && !boot.file.views.moderator)) return own;
  const all = (await viewOf(data.game, "moderator")).steps;
  return all.slice(0, all.findIndex((each) => each.id === moment) + 1).filter(isSeenIn(data.view)).length - 1;
}

// The moderator's id for the step in the address. Every view can look up such an id.
async function sharedMoment(data) {
  const moment = place().step;
  if (!moment?.startsWith("n")) return moment;
  return (await viewOf(data.game, "moderator")).steps.filter(isSeenIn(data.view))[moment.slice(1)]?.id;
}

async function gamePage({ game, view, step, mark, quiz, position }) {
  const file = boot.file;
  const defaultView = file && !file.views.moderator ? Object.keys(file.views)[0] : "moderator";
  view ??= defaultView;
  const data = await viewOf(game, view);
  const { steps } = data;
  const [states, allSeeing, first] = [tableStates(steps), view === "moderator", await indexOf(step, data)];
  const asked = quiz && (await load("quiz", { name: quiz, position }));
  const askedAt = asked && (await indexOf(String(asked.event), data));
  if (mark && steps[first]) steps[first].span = mark.split("-").map(Number);
  const shown = steps.map((_, index) => index).filter((index) => !(allSeeing && ["dealt", "pack"].includes(steps[index].kind)));
  const address = (index) => link({ game, view: !allSeeing && view, step: steps[index].id, quiz, position });

  const [table, talk, hint] = [tableElement(data), h(".talk", {}, data.origin && h("p.origin", {}, data.origin), data.crash && h("p.crash", {}, say("crash", data.crash))), !allSeeing && h("p.hint", {}, say("go_on"))];
  const turning = new Map((data.review?.[language].moves ?? []).map((move) => [stepOf(steps, move.last_decision), move]));
  const elements = new Map();
  let section = talk;
  for (const index of shown) {
    if (beginsPhase(steps[index])) talk.append((section = h(`section.${steps[index].kind}`)));
    const element = stepElement(steps[index], states[index], data, address(index), turning.get(index));
    element.addEventListener("click", (event) => event.target.closest("a, button, summary") || pick(index));
    if (asked && index === askedAt) element.append(quizAnswers(asked, data));
    elements.set(index, element);
    section.append(element);
  }
  const otherCalls = data.other_calls?.length > 0 && h("p.who", {}, say("other_calls"), callButtons(0, data.other_calls));
  talk.append(h("", {}, data.unfinished && h("p.so-far.muted", {}, say("so_far")), otherCalls, hint));
  const [strip, chart] = [suspicionStrip(steps, states, data, go), chanceChart(steps, data, go)];

  let current = shown.findLast((index) => index <= first) ?? shown[0];
  let restingAt = 0; // Where the page stood when a moment was last chosen by a key, a link or a click.
  function draw() {
    for (const [index, element] of elements) {
      element.classList.toggle("current", index === current);
      element.classList.toggle("later", !allSeeing && index > current);
    }
    const chances = strip.at(current);
    const seat = (number) => seatElement(data, states[current], number, { speaking: steps[current].seat === number, chance: chances?.[number - 1] });
    table.replaceChildren(...seatNumbers(data).map(seat));
    chart.at(current);
  }
  function choose(index) {
    current = index;
    if (hint) hint.hidden = true;
    draw();
    if (!place().call) history.replaceState(null, "", address(index));
  }
  // Scroll events arrive a frame late. Noting the position keeps one from undoing this click.
  function pick(index) {
    choose(index);
    restingAt = scrollY;
  }
  // The step ends at the reading line, unless it is so long that its start would be covered.
  function scrollToCurrent() {
    const box = elements.get(current).getBoundingClientRect();
    const covered = document.querySelector(".bar").offsetHeight + (getComputedStyle(table).position === "sticky" ? table.offsetHeight : 0);
    scrollBy(0, box.top - Math.max(covered + 8, innerHeight * READING_LINE + 8 - box.height));
    restingAt = scrollY;
  }
  function go(index) {
    if (!elements.has(index)) return;
    choose(index);
    scrollToCurrent();
  }
  function scrolled() {
    if (Math.abs(scrollY - restingAt) < 2) return;
    restingAt = -Infinity;
    const read = shown.findLast((index) => elements.get(index).getBoundingClientRect().top < innerHeight * READING_LINE);
    const index = scrollY < 2 ? shown[0] : (read ?? shown[0]);
    if (index !== current) choose(index);
  }
  const next = (test = () => true) => shown.find((index) => index > current && test(steps[index]));
  const previous = (test = () => true) => shown.findLast((index) => index < current && test(steps[index]));
  const isSpeech = (each) => each.kind === "speech";

  const seats = seatNumbers(data).map((seat) => [String(seat), say("seat_view", seat)]);
  const views = [["moderator", say("moderator")], ["public", say("public")], ...seats].filter(([name]) => !file || file.views[name]);
  async function switchTo(name) {
    if (name !== view) location.hash = link({ game, view: name !== "moderator" && name, step: await sharedMoment(data), quiz, position });
  }
  const keys = {
    ArrowRight: () => go(next()),
    ArrowLeft: () => go(previous()),
    ArrowDown: () => go(next(isSpeech)),
    ArrowUp: () => go(previous(isSpeech)),
    Home: () => go(shown[0]),
    End: () => go(shown.at(-1)),
    v: () => switchTo(views[(views.findIndex(([name]) => name === view) + 1) % views.length][0]).catch(showError),
  };
  const stepper = h(
    ".stepper",
    {},
    h("button", { onclick: keys.ArrowLeft, "aria-label": say("previous") }, "←"),
    h("button", { onclick: keys.ArrowRight, "aria-label": say("next") }, "→"),
    h("small.muted", {}, say("keys")),
  );
  // On a phone the charts would fill the first screen, so they start folded.
  const charts = (chart.element || strip.element) && h("details.charts", { open: innerWidth > 800 }, h("summary", {}, say("charts")), chart.element, strip.element);
  return {
    bar: [
      h("b", {}, say("game", data.game)),
      h("span.muted.wide", {}, [data.board === "custom" ? say("custom") : data.board, data.label].filter(Boolean).join(" · ")),
      dropdown(say("view"), views, view, (name) => switchTo(name).catch(showError)),
    ],
    main: h("main.study", {}, h("aside", {}, table, stepper, charts), talk),
    home: quiz && link({ quiz }),
    keys,
    scrolled,
    ready(following) {
      draw();
      if (hint) hint.hidden = current !== shown[0];
      if (following) go(shown.at(-1));
      else if (step) scrollToCurrent();
      else scrollTo(0, 0);
    },
    takes(here) {
      const index = steps.findIndex((each) => each.id === here.step);
      const fits = here.game == game && (here.view ?? defaultView) === view && here.position === position;
      if (fits && index >= 0 && index !== current) go(index);
      return fits && (index >= 0 || here.step === step);
    },
    // A reader who is at the end of a game under way stays at its end.
    runChanged: () => data.unfinished && render({ anew: true, following: current === shown.at(-1) }),
  };
}

function stepElement(step, state, game, href, move) {
  const decisions = step.thoughts.map((each) => each.decision).filter(Boolean);
  const numbers = decisions.length > 1 ? `#${decisions[0]}–${decisions.at(-1)}` : decisions.length ? `#${decisions[0]}` : "";
  const anchor = h("a.anchor", { href, title: say("link") }, numbers || (step.kind === "speech" ? "#" : ""));
  const notes = [...(move ? [turningElement(move)] : []), ...thoughtElements(step, state, game), ...answerElements(step, state)];
  return h(`.step.is-${step.kind}.${step.secret ? "secret" : ""}`, {}, eventElement(step, state, game, anchor), notes.length > 0 && h(".thoughts", {}, notes));
}
