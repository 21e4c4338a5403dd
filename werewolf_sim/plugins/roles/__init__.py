"""The built-in roles, one file each. They use the same interface as plug-ins."""

from werewolf_sim.plugins.protocols import ballots, bidding, free_talk, rounds
from werewolf_sim.plugins.roles.cupid import Cupid
from werewolf_sim.plugins.roles.guard import Guard
from werewolf_sim.plugins.roles.hunter import Hunter
from werewolf_sim.plugins.roles.idiot import Idiot
from werewolf_sim.plugins.roles.knight import Knight
from werewolf_sim.plugins.roles.little_girl import LittleGirl
from werewolf_sim.plugins.roles.medium import Medium
from werewolf_sim.plugins.roles.possessed import Possessed
from werewolf_sim.plugins.roles.seer import Seer
from werewolf_sim.plugins.roles.silencing_elder import SilencingElder
from werewolf_sim.plugins.roles.villager import Villager
from werewolf_sim.plugins.roles.werewolf import Werewolf
from werewolf_sim.plugins.roles.white_wolf_king import WhiteWolfKing
from werewolf_sim.plugins.roles.witch import Witch
from werewolf_sim.plugins.roles.wolf_beauty import WolfBeauty
from werewolf_sim.plugins.roles.wolf_king import WolfKing

# The order of the roles fixes what each seed deals, so a new one must not reorder the others.
BUILT_IN_PARTS = (
    Werewolf,
    WhiteWolfKing,
    WolfKing,
    WolfBeauty,
    Possessed,
    Seer,
    Witch,
    Hunter,
    Guard,
    Idiot,
    Cupid,
    LittleGirl,
    Knight,
    Medium,
    SilencingElder,
    Villager,
    rounds.RoundTheTable,
    bidding.Bidding,
    rounds.RotatingStart,
    rounds.ShuffledEachRound,
    rounds.ShuffledEachDay,
    free_talk.FreeTalk,
    ballots.ShownBallots,
    ballots.HiddenBallots,
    ballots.BallotsInTurn,
)
