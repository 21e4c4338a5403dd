"""`werewolf review`."""

from typing import Annotated

from typer import Option

from werewolf_sim.base.safe import for_terminal
from werewolf_sim.cli import common


def review(
    run: common.RunFolder,
    game: common.GameNumber,
    replays: Annotated[
        int, Option(min=1, max=100_000, metavar="N", help="The games behind each marked figure.")
    ] = 150,
    seat: common.Seats = None,
    agent: common.OtherSeats = None,
    experiment: common.AgentsFrom = None,
    model: common.Model = None,
    base_url: common.BaseUrl = None,
    api_key_env: common.KeyVariable = None,
    budget: common.Budget = None,
    dry_run: common.DryRun = False,
    plugin: common.Plugins = None,
    as_json: common.Json = False,
    lang: common.Language = None,
) -> None:
    """Measure the wolves' chance through a game by playing on, and mark where it changed."""
    from werewolf_sim.base.languages import parse_language
    from werewolf_sim.display import files
    from werewolf_sim.display.dry_run import Work, estimate_text
    from werewolf_sim.display.progress import ProgressBar
    from werewolf_sim.display.review import lines, summary
    from werewolf_sim.experiment.casting import Casting
    from werewolf_sim.store.reader import Reader
    from werewolf_sim.studies.review.replays import plan_review, review

    common.refuse_dry_json(dry_run, as_json)
    casting = Casting(experiment, model, base_url, api_key_env)
    with Reader(run, [*casting.plugins, *(plugin or ())]) as reader:
        language = parse_language(lang or reader.meta.language)
        seats = common.pairs("--seat", "N=AGENT", seat)
        plan = plan_review(
            reader, game, casting, agent=agent, seats=seats, replays=replays, budget=budget
        )
        if dry_run:
            print(f"At most {plan.midway.games:,} games, played on from the middle on average.")
            most = plan.midway.games
            work = Work("games", most, 0, "a marked chance", replays / most)
            print(estimate_text(plan.estimate(), work, plan.midway.budget))
            return
        with ProgressBar("replays") as bar:
            found = review(plan, bar.update)
        flags = {"--agent": agent, "--experiment": experiment, "--model": model}
        flags |= {"--base-url": base_url, "--api-key-env": api_key_env}
        given = [*flags.items(), *(("--seat", each) for each in seat or ())]
        named = [word for pair in given if pair[1] for word in pair]
        reviewed = summary(reader, game, found, language, str(reader.folder), named)
    if as_json:
        print(files.as_json(reviewed))
    else:
        print(for_terminal("\n".join(lines(reviewed, plan.source, language))))
