// The state of the run, the list of its games, the filters and the search.

const HITS_SHOWN = 3;
const WITHOUT_A_CONTROL = ["seat", "name", "persona", "board", "factor", "level", "among", "team", "scope", "count"]; // Only the report's links set these filters.

// The page is made once and updated in place, which keeps typed text, the focus and the scroll position.
async function listPage(filters, run) {
  const controls = {};
  const apply = () => {
    const chosen = Object.entries(controls).map(([key, each]) => [key, each.type === "checkbox" ? each.checked && "1" : each.value.trim()]);
    location.hash = link({ ...filters, ...Object.fromEntries(chosen) });
  };
  const pick = (key, options) => (controls[key] = dropdown(say(`any_${key}`), [["", say(`any_${key}`)], ...options], "", apply));
  const input = (key, type, label) => (controls[key] = h("input", { type, min: 1, placeholder: label, "aria-label": label, onchange: type !== "search" && apply }));
  const agents = run.agents.map((agent) => [agent, agent]);
  const sides = boot.vocabulary.results.map((side) => [side, say(side)]);
  const others = h("span.tokens");
  const form = h(
    "form.filters",
    { onsubmit: (event) => (event.preventDefault(), apply()) },
    input("q", "search", say("search")),
    pick("agent", agents),
    pick("role", run.roles.map((role) => [role, roleName(role)])),
    pick("side", sides.filter(([side]) => side !== "draw")),
    pick("outcome", [["won", say("winners")], ["lost", say("losers")]]),
    pick("opponent", agents),
    pick("winner", sides),
    input("deal", "number", say("deal_filter")),
    h("label", {}, input("fallbacks", "checkbox"), say("with_fallbacks")),
    others,
    h("button", { hidden: true }),
  );

  const [status, heading, underWay, count, rows] = [h("p.run", { role: "status" }), h("h3"), h(".under-way"), h("p.count"), h(".games")];
  const more = h("button.more", { onclick: () => ((pages += 1), refresh()) }, say("more"));
  let [pages, loads] = [kept(`pages${link(filters)}`) ?? 1, 0];
  const drawn = new Map();
  // A row that is kept keeps its focus, and a click that has begun on it.
  function show(parent, games, state) {
    const wanted = games.map((game) => {
      const key = JSON.stringify([game.game, state, game.crashed, game.hits]);
      if (!drawn.has(key)) drawn.set(key, gameRow(game, run, state));
      const [shown, now] = [drawn.get(key).querySelector(".rounds"), roundsElement(game)];
      if (!shown.isEqualNode(now)) shown.replaceWith(now);
      return drawn.get(key);
    });
    for (const row of [...parent.children]) if (!wanted.includes(row)) row.remove();
    for (const [index, row] of wanted.entries()) {
      if (parent.children[index] !== row) parent.insertBefore(row, parent.children[index] ?? null);
    }
  }
  // Games finish out of order, so every page so far is asked for again.
  async function refresh() {
    const own = ++loads;
    const found = await load("games", { ...filters, pages }).catch((error) => ({ error, games: [], unfinished: [] }));
    if (own !== loads) return;
    kept(`pages${link(filters)}`, pages);
    kept("list", link(filters));
    const title = say(run.state === "running" ? "under_way" : "left_unfinished");
    show(rows, found.games);
    show(underWay, found.unfinished, title);
    heading.replaceChildren(found.unfinished.length ? title : "");
    const key = !found.exact ? "matching_at_least" : ["nothing", "matching_one"][found.count] ?? "matching";
    count.replaceChildren(found.error ? h("b.wrong", { role: "alert" }, found.error.message) : say(key, found.count.toLocaleString("en")));
    status.replaceChildren(...runStatus(run));
    more.hidden = !found.more;
  }
  function showFilters() {
    for (const [key, each] of Object.entries(controls)) {
      const value = filters[key] ?? "";
      if (each.type === "checkbox") each.checked = !!value;
      else if (each.options && ![...each.options].some((option) => option.value === value)) each.add(new Option(value.replaceAll("\t", ", "), value, true, true));
      else each.value = value;
    }
    const chip = (key) =>
      h("a.chip", { href: link({ ...filters, [key]: null }), title: say("remove") }, `${translated("filters", key)}: ${translated("filter_values", filters[key]).replaceAll("\t", ", ")} ✕`);
    others.replaceChildren(...WITHOUT_A_CONTROL.filter((key) => filters[key]).map(chip));
  }
  showFilters();
  await refresh();
  return {
    language,
    bar: [...run.quizzes.map((quiz) => h("a.report", { href: link({ quiz }) }, `${say("quiz")} · ${quiz}`)), h("a.report", { href: "/report" }, say("report"))],
    main: h("main.list", {}, status, form, heading, underWay, count, rows, more),
    ...keepingItsPlace(() => link(filters)),
    takes(here) {
      if (here.game || here.quiz) return false;
      if (link(here) !== link(filters)) {
        [filters, pages] = [here, kept(`pages${link(here)}`) ?? 1];
        showFilters();
        refresh();
      }
      return true;
    },
    runChanged: (now) => ((run = now), refresh()),
  };
}

function runStatus(run) {
  const number = (value) => value.toLocaleString("en");
  const reason = ["failed", "stopped"].includes(run.state) && run.reason && translated("stop_reasons", run.reason);
  const cost = run.cost !== null && `$${run.cost.toFixed(run.cost < 1 ? 4 : 2)}`;
  const spent = run.calls > 0 && [say("spent", number(run.calls)), cost, run.unpriced > 0 && say("unpriced", number(run.unpriced))];
  return [
    h(`b.${run.state}`, {}, translated("states", run.state), reason && `: ${reason}`),
    h("span", {}, say("stored", number(run.stored), number(run.planned))),
    h("span.muted", {}, spent && spent.filter(Boolean).join(" · ")),
  ];
}

// The hooks by which a list returns to where its reader was, also after a reload.
const keepingItsPlace = (address) => ({
  ready: () => scrollTo(0, kept(`scroll${address()}`) ?? 0),
  scrolled: () => kept(`scroll${address()}`, scrollY),
});

const roundsElement = (game) =>
  h("span.team.rounds", {}, h("small", {}, say("rounds")), game.rounds, !!game.fallbacks && h("em", {}, ` · ${say("fallbacks")} ${game.fallbacks}`));

function gameRow(game, run, state) {
  const team = (wolves) => {
    const own = game.seats.filter(([, role]) => (groupOf(role) === "wolf") === wolves);
    const names = [...new Set(own.map(([agent]) => agent))].join(", ");
    return h("span.team", {}, h("small", {}, say(wolves ? "wolves" : "good")), names);
  };
  const seats = game.seats.map(([agent, role], index) =>
    h(`span.token.${groupOf(role)}${agent === run.background ? ".background" : ""}`, { title: `${roleName(role)} · ${agent}` }, index + 1),
  );
  const hits = (game.hits ?? []).map(({ id, seat, span, parts }) =>
    h(
      "a.hit",
      { href: link({ game: game.game, step: id, mark: span.join("-") }) },
      h("b", {}, `${player(seat)} · ${roleName(game.seats[seat - 1][1])}`),
      parts[0],
      h("mark", {}, parts[1]),
      parts[2],
    ),
  );
  const rest = hits.slice(HITS_SHOWN);
  return h(
    ".game",
    {},
    h(
      "a.summary",
      { href: link({ game: game.game }), title: game.label },
      h("b.team", {}, h("small", {}, say("deal", game.deal)), say("game", game.game)),
      h(`span.result.${game.crashed ? "crashed" : (game.winner ?? "")}`, {}, (game.crashed ? say("crashed") : state) ?? say(game.winner ? `${game.winner}_won` : "undecided")),
      team(true),
      team(false),
      roundsElement(game),
      h("span.tokens", {}, seats),
    ),
    hits.slice(0, HITS_SHOWN),
    rest.length > 0 && h("details", {}, h("summary", {}, `+${rest.length}`), rest),
  );
}
