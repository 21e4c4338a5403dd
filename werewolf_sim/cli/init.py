"""`werewolf init`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from werewolf_sim.base.errors import InputError
from werewolf_sim.cli.common import tell
from werewolf_sim.display.commands import command


def init(
    file: Annotated[Path, Argument(metavar="FILE", help="Where to write it.")] = Path(
        "experiment.toml"
    ),
    prompts: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Copy the prompt templates here instead, to edit."),
    ] = None,
) -> None:
    """Write a starter experiment, or a copy of the prompts."""
    import shutil

    import tomli_w

    from werewolf_sim.base.languages import LANGUAGES, built_in_folder
    from werewolf_sim.display.files import write_text
    from werewolf_sim.plugins.phrasebook import load_phrases

    if (prompts or file).exists():
        raise InputError(f"{prompts or file} exists already. Choose another name.")
    if prompts:
        for language in LANGUAGES:
            unused = shutil.ignore_patterns("voice.toml")
            shutil.copytree(built_in_folder(language), prompts / language, ignore=unused)
            # The copy also holds the roles' words, which are otherwise in their own files.
            write_text(prompts / language / "phrases.toml", tomli_w.dumps(load_phrases(language)))
        tell(f'Wrote {prompts}. Edit it, and give an agent templates = "{prompts.as_posix()}".')
    else:
        write_text(file, (Path(__file__).parent / "starter.toml").read_text("utf-8"))
        tell(f"Wrote {file}. Next: {command('run', file)}")
