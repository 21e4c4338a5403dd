// The panel in which a person answers. `tap` is called for a seat, and `tappable` lists those that he may tap.

const GRAVE = ["save", "poison", "explode", "concede"]; // These cannot be undone, so they are confirmed.

const targetsOf = (option) => option.targets ?? (option.target ? [option.target] : []);

function optionLabel(option, game) {
  const whom = targetsOf(option).map((seat) => player(seat, game.names)).join(language === "zh" ? "、" : " and ");
  const argument = option.direction ? translated("verbs", option.direction) : (option.amount ?? whom);
  const label = words().verbs[option.action] ?? `${option.action.replaceAll("_", " ")} {}`;
  return label.replace("{}", () => (option.action === "explode" && whom ? ` → ${whom}` : argument)).trim();
}

// A move takes two taps, the seat and then its button, so that a slip of the finger makes none.
function questionPanel(game, draft, send, redraw) {
  const { question } = game;
  const answer = (option, text = "") => send({ type: "move", move: question.move, option, text });
  // The last option is always the pass. A question with a `limit` wants a speech, which is its first option.
  const passing = question.options.length - 1;
  const options = question.options.map((option, index) => ({ ...option, index })).slice(question.limit ? 1 : 0, -1);
  const seatsNeeded = Math.max(0, ...options.map((option) => targetsOf(option).length));
  const onlyTarget = !question.limit && options.length === 1;
  const fits = (option) => !targetsOf(option).length || onlyTarget || `${targetsOf(option)}` === `${[...draft.seats].sort((a, b) => a - b)}`;
  // The antidote has only one possible target, so its button needs no tap on a seat.
  const offered = options.filter((option) => fits(option) || option.action === "save");
  const buttons = offered.map((option) => {
    const [label, isArmed] = [optionLabel(option, game), draft.armed === option.index];
    const arm = () => (([draft.armed, changedAt] = [option.index, performance.now()]), redraw());
    const onclick = GRAVE.includes(option.action) && !isArmed ? arm : () => answer(option.index);
    return h("button.primary", { onclick }, isArmed ? say("tap_again", label) : label);
  });
  const aimed = options.filter((option) => targetsOf(option).length && !offered.includes(option));
  const purposes = [...new Set(aimed.map((option) => optionLabel({ action: option.action, amount: "…" }, game)))];
  const hint = seatsNeeded > 0 && !onlyTarget && draft.seats.length < seatsNeeded && h("p.muted", {}, say(seatsNeeded > 1 ? "tap_two" : "tap_one", purposes.join(" / ")));
  const pass = question.may_pass && h("button.pass", { onclick: () => answer(passing) }, words().pass_buttons[question.kind] ?? question.words[language].pass);

  const parts = [h("p.asked", {}, question.words[language].question, h("span.clock"))];
  if (question.limit) {
    const box = h("textarea", { maxlength: question.limit, rows: 3, placeholder: say("type_here"), "aria-label": say("type_here") });
    const speak = h("button.primary", { onclick: () => answer(0, box.value), disabled: !draft.text.trim() }, say("send"));
    box.value = draft.text;
    box.addEventListener("input", () => {
      draft.text = box.value;
      speak.disabled = !box.value.trim();
      keepDraft();
    });
    const opened = (event) => {
      if (draft.instead === event.target.open) return; // Drawing it open also fires this event.
      draft.instead = event.target.open;
      redraw();
    };
    const instead = h("details", { open: draft.instead, ontoggle: opened }, h("summary", {}, say("instead")), hint, h(".buttons", {}, buttons));
    parts.push(box, h(".buttons", {}, speak, pass), options.length > 0 && instead);
  } else {
    parts.push(hint, h(".buttons", {}, buttons, pass));
  }
  return {
    element: h(".panel.turn", {}, parts),
    tappable: question.limit && !draft.instead ? [] : options.flatMap(targetsOf),
    tap: (seat) => (draft.seats = toggled(draft.seats, seat).slice(-seatsNeeded)),
    // What has been typed is said when time is nearly up, rather than lost.
    timeIsUp: () => question.limit && draft.text.trim() && answer(0, draft.text),
  };
}

const toggled = (seats, seat) => (seats.includes(seat) ? seats.filter((each) => each !== seat) : [...seats, seat]);
const inLanguage = (text) => (typeof text === "string" ? text : (text[language] ?? Object.values(text)[0]));

function surveyPanel(game, draft, send) {
  const field = ([name, { text, choices }]) => {
    const keep = (value) => ((draft.answers[name] = value), keepDraft());
    // A choice is stored in one language, whichever it is read in.
    const stored = (each) => each.en ?? each.zh ?? each;
    const control = choices.length
      ? dropdown(inLanguage(text), ["", ...choices].map((each) => [stored(each), inLanguage(each)]), draft.answers[name] ?? "", keep)
      : h("textarea", { maxlength: 2000, rows: 2, oninput: (event) => keep(event.target.value) }, draft.answers[name]);
    return h("label", {}, inLanguage(text), control);
  };
  const fields = Object.entries(game.questions).map(field);
  const submit = () => send({ type: "answers", models: draft.seats, answers: draft.answers });
  const asks = game.which_were_models || fields.length > 0;
  return {
    element: h(
      ".panel.turn",
      {},
      h(".asked", {}, resultLine(game), h("span.clock")),
      game.which_were_models && h("p.asked", {}, say("which_models")),
      fields,
      h(".buttons", {}, h("button.primary", { onclick: submit }, say(asks ? "submit" : "next_game"))),
    ),
    timeIsUp: () => (draft.seats.length || Object.keys(draft.answers).length) && submit(),
    tappable: game.which_were_models ? seatNumbers(game).filter((seat) => seat !== game.seat) : [],
    tap: (seat) => (draft.seats = toggled(draft.seats, seat)),
  };
}

function resultLine(game) {
  const ending = game.steps.at(-1);
  return ending?.sides && h("p", {}, h("b", {}, say(ending.winner === "draw" ? "you_drew" : ending.sides[game.seat - 1] === ending.winner ? "you_won" : "you_lost")));
}
