"""Every undocumented name that the tests use, so that moving one changes this file alone."""

# ruff: noqa: F401
from werewolf_sim.agents.bots import memory, posterior, suspicion
from werewolf_sim.agents.bots.listener import vote_chances
from werewolf_sim.agents.bots.notes import Notes
from werewolf_sim.agents.human import HumanAgent
from werewolf_sim.analysis import sample
from werewolf_sim.analysis.behaviour import MEASURES
from werewolf_sim.analysis.intervals import Paired, Rates, fewest_deals, holm, wilson
from werewolf_sim.analysis.leaderboard import letters
from werewolf_sim.analysis.quiz import Answer, Marked, quiz_differences
from werewolf_sim.analysis.ratings import ELO, firth
from werewolf_sim.analysis.report import make_report
from werewolf_sim.analysis.sequences import Comparison, anytime_test
from werewolf_sim.analysis.stopping import StopRule
from werewolf_sim.analysis.tables import TABLES
from werewolf_sim.base.errors import nearest
from werewolf_sim.base.input_files import read_text, read_toml
from werewolf_sim.base.languages import built_in, built_in_folder
from werewolf_sim.base.safe import without_folders
from werewolf_sim.base.threads import in_thread
from werewolf_sim.display import html_report, plotting
from werewolf_sim.display.report_tables import report_tables, shared_roles
from werewolf_sim.display.review import review_command
from werewolf_sim.display.story import statements_of
from werewolf_sim.display.transcript import TranscriptPrinter
from werewolf_sim.engine import deaths, events, talk
from werewolf_sim.engine.events import Speech
from werewolf_sim.engine.game import GameState, transcript_of
from werewolf_sim.engine.names import with_seat_numbers
from werewolf_sim.engine.public import PublicState
from werewolf_sim.engine.replay import retrace
from werewolf_sim.engine.settings import Settings, choices_of
from werewolf_sim.engine.table import Table
from werewolf_sim.experiment.agent_code import find_code
from werewolf_sim.experiment.casting import Casting
from werewolf_sim.experiment.file import load_experiment
from werewolf_sim.experiment.plan import plan_of
from werewolf_sim.experiment.schedule import schedule_of
from werewolf_sim.experiment.spec import AgentSpec, Experiment, Hosting
from werewolf_sim.language import tokens
from werewolf_sim.language.hearing import model
from werewolf_sim.language.hearing.speeches import fields_disagree, understood
from werewolf_sim.language.narrator import narrator
from werewolf_sim.language.prompter import Prompter, PromptStyle
from werewolf_sim.language.replies.reading import read_move
from werewolf_sim.language.replies.unusable import UnusableError
from werewolf_sim.language.schema import question_schema, with_object_root
from werewolf_sim.language.typed_moves import parse_move
from werewolf_sim.models.addresses import checked_url, openai_base
from werewolf_sim.models.backends.chat_replies import read_completion
from werewolf_sim.models.backends.faults import classify
from werewolf_sim.models.backends.http_client import proxy_for
from werewolf_sim.models.options import ModelOptions
from werewolf_sim.models.prices import quote
from werewolf_sim.models.truncation import TruncationWatch
from werewolf_sim.plugins import roles
from werewolf_sim.plugins.boards import make_board
from werewolf_sim.plugins.loading import load_ruleset
from werewolf_sim.plugins.named_boards import BOARDS
from werewolf_sim.plugins.phrasebook import load_phrases
from werewolf_sim.plugins.roles.hunter import Hunter
from werewolf_sim.records import sources
from werewolf_sim.records.export import to_record
from werewolf_sim.records.held_out import was_fitted_on
from werewolf_sim.records.record import parse_record
from werewolf_sim.records.referee import referee
from werewolf_sim.records.sources import judge_all
from werewolf_sim.runner import tournament
from werewolf_sim.store import codec, folders, formats, reader
from werewolf_sim.store.counts import COUNTS_VERSION, count_seats
from werewolf_sim.store.reader import Reader
from werewolf_sim.store.truth import known_lie
from werewolf_sim.store.writer import Writer
from werewolf_sim.studies.annotation.file import Annotation, load_annotation
from werewolf_sim.studies.bench import plan_bench
from werewolf_sim.studies.fork import move_starts
from werewolf_sim.studies.review.findings import Chance
from werewolf_sim.studies.review.search import most_replays, search
from werewolf_sim.web.events import EventDrawer
from werewolf_sim.web.host import table
from werewolf_sim.web.host.people import Booking, Person, people_of
from werewolf_sim.web.search import Search
from werewolf_sim.web.server import Site
from werewolf_sim.web.viewer import open_server
