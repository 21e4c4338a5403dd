"""The white wolf king, whose explosion may take another player along."""

from werewolf_sim.plugins import EVERYONE, Action, Table, Wave, on_each
from werewolf_sim.plugins.roles.werewolf import Exploded, Werewolf


class WhiteWolfKing(Werewolf):
    name = "white_wolf_king"
    repeatable = False
    aliases = ()
    words = {
        "en": {
            "name": "white wolf king",
            "rule": '{% if rules.explode != "never" %}The white wolf king is a wolf whose explosion '
            "may kill one other player too, unless he is the last wolf.{% endif %}",
            "events": {
                "explode": "{seat} explodes and takes {target} along: he is the white wolf king."
            },
            "deaths": {"taken": "{seat} dies with the white wolf king."},
            "causes": {"taken": "taken along"},
            "actions": {"explode_target": '"explode", taking a target along, one of: {choices}'},
        },
        "zh": {
            "name": "白狼王",
            "rule": '{% if rules.explode != "never" %}白狼王属于狼队，自爆时可以带走一名玩家，'
            "但他是最后一狼时不能带人。{% endif %}",
            "events": {"explode": "{seat}自爆并带走{target}：他是白狼王。"},
            "deaths": {"taken": "{seat}被白狼王带走。"},
            "causes": {"taken": "被带走"},
            "actions": {
                "explode_target": '"explode"，并带走 target，从这些号码中选一个：{choices}'
            },
        },
    }

    def instead_of_speaking(self, table: Table) -> tuple[Action, ...]:
        # Targets are offered even if he can take nobody, or he would learn of unannounced deaths.
        alone = super().instead_of_speaking(table)
        return alone + on_each("explode", table.others(self.seat)) if alone else ()

    def use(self, table: Table, action: Action) -> tuple[Wave, bool]:
        pack = [wolf for wolf in table.wolves if wolf not in (table.unannounced or ())]
        if action.target is None or self.seat not in pack or len(pack) == 1:
            return super().use(table, action)
        table.tell(Exploded(table.round, EVERYONE, self.seat, action.target))
        return {self.seat: "explode", action.target: "taken"}, True
