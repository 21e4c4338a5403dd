// The state of the run, the list of its games, the filters and the search.

const HITS_SHOWN = 3;
const WITHOUT_A_CONTROL = ["seat", "name", "persona", "board", "factor", "level"]; // Only the report's links set these filters.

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

  const [status, underWay, count, rows] = [h("p.run", { role: "status" }), h(".under-way"), h("p.count"), h(".games")];
  const more = h("button.more", { onclick: () => ((pages += 1), refresh().catch(showError)) }, say("more"));
  let [pages, scroll, loads, drawn] = [1, 0, 0, new Map()];
  // Games finish out of order, so every page so far is asked for again. Unchanged rows are kept.
  async function refresh() {
    const own = ++loads;
    const found = await load("games", { ...filters, pages });
    if (own !== loads) return;
    drawn = new Map(found.games.map((game) => [game.game, drawn.get(game.game) ?? gameRow(game, run)]));
    const wanted = new Set(drawn.values());
    for (const row of [...rows.children]) if (!wanted.has(row)) row.remove();
    for (const [index, row] of [...wanted].entries()) {
      if (rows.children[index] !== row) rows.insertBefore(row, rows.children[index] ?? null);
    }
    const title = say(run.state === "running" ? "under_way" : "left_unfinished");
    underWay.replaceChildren(...(found.unfinished.length ? [h("h3", {}, title), ...found.unfinished.map((game) => gameRow(game, run, title))] : []));
    const key = !found.exact ? "matching_at_least" : ["nothing", "matching_one"][found.count] ?? "matching";
    count.replaceChildren(say(key, found.count.toLocaleString("en")));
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
      h("a.chip", { href: link({ ...filters, [key]: null }), title: say("remove") }, `${translated("filters", key)}: ${filters[key].replaceAll("\t", ", ")} ✕`);
    others.replaceChildren(...WITHOUT_A_CONTROL.filter((key) => filters[key]).map(chip));
  }
  showFilters();
  await refresh();
  return {
    language,
    address: () => link(filters),
    bar: [h("a.report", { href: "/report" }, say("report"))],
    main: h("main.list", {}, status, form, underWay, count, rows, more),
    ready: () => scrollTo(0, scroll),
    scrolled: () => (scroll = scrollY),
    takes(here) {
      if (!here.game && link(here) !== link(filters)) {
        [filters, pages, scroll, drawn] = [here, 1, 0, new Map()];
        showFilters();
        refresh().catch(showError);
      }
      return !here.game;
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
      h(`span.result.${game.winner ?? ""}`, {}, state ?? say(game.winner ? `${game.winner}_won` : "undecided")),
      team(true),
      team(false),
      h("span.team", {}, h("small", {}, say("rounds")), game.rounds, !!game.fallbacks && h("em", {}, ` · ${say("fallbacks")} ${game.fallbacks}`)),
      h("span.tokens", {}, seats),
    ),
    hits.slice(0, HITS_SHOWN),
    rest.length > 0 && h("details", {}, h("summary", {}, `+${rest.length}`), rest),
  );
}
