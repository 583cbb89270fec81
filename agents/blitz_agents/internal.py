"""What `blitz_train` may use beside the public names. It can change in any release."""

# ruff: noqa: F401
from ._arena.evaluate import MAX_MATCHES
from ._arena.heat_map import heat_map
from ._arena.statistics import win_interval
from ._arena.tournament import pairing_job, pairings
from ._exact.game import check_solvable, is_solvable
from ._exact.solve import LOWEST_TARGET
from ._players.adapted import is_agent
from ._players.agent import Player
from ._players.champion import NEWEST_CHAMPION
from ._players.files import POLICY_FILES, file_at
from ._players.game import other_games
from ._players.load import SB3_PREFIX, full_name, import_function, policy_file_of
from ._players.lookahead.odds import MatchOdds
from ._players.network import Network
from ._players.own_game import choose_game
from ._players.sb3.archive import MODEL_FILE
from ._players.torch_modules import module_agent
