"""The silencing elder, who may take away one player's speeches for a day."""

from werewolf_sim.plugins import Event, Night, Role, Script, Table, Verb


class SilenceChosen(Event, frozen=True, tag="silence_chosen"):
    seat: int
    target: int


class SilencingElder(Role):
    name = "silencing_elder"
    wakes = 90
    aliases = ("禁言長老", "elder")
    verbs = (
        Verb(
            "silence",
            "the elder silences one living player a night, and not the same one two nights running",
            intent="harm",
            aliases="mute 禁言",
        ),
    )
    events = (SilenceChosen,)
    words = {
        "en": {
            "name": "silencing elder",
            "rule": "The silencing elder may silence one player, himself included, but not the same "
            "one two nights running. Dawn names that player, who gives no speech in that day's "
            "talk, but keeps his vote, his powers and any last words.",
            "advice": "Silence a likely wolf, such as a false seer, and never a seer whom you "
            "believe. Naming tomorrow's choice in advance proves your card.",
            "questions": {"silence": "Choose whom to silence tomorrow."},
            "declined": {"silence": "nobody is silenced"},
            "events": {"silence_chosen": "{seat} silences {target}."},
        },
        "zh": {
            "name": "禁言长老",
            "rule": "禁言长老可以禁言一名玩家，可以选自己，但不能连续两晚选同一人。"
            "天亮时公布被禁言的玩家：他当天不能发言，但投票、技能和遗言不受影响。",
            "advice": "禁言悍跳狼这类狼面大的玩家，别禁你站边的预言家。提前说出要禁谁，可以自证身份。",
            "questions": {"silence": "请选择明天要禁言的玩家。"},
            "declined": {"silence": "不禁言"},
            "events": {"silence_chosen": "{seat}禁言{target}。"},
        },
    }

    target: int | None = None  # His latest choice, which he may not repeat the next night.
    chosen_in: int = 0  # The round of that choice, so that it lapses once he is dead.

    def at_night(self, table: Table, night: Night) -> Script[None]:
        self.target = yield from self.choose(table, "silence", table.others(self.target))
        self.chosen_in = table.round
        if self.target:
            table.tell(SilenceChosen(table.round, (self.seat,), self.seat, self.target))

    def at_dawn(self, table: Table) -> None:
        if self.target and self.chosen_in == table.round:
            table.silence(self.target)
