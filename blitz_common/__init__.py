"""Plumbing that the other packages share. It knows nothing of the game, and is not public."""

# ruff: noqa: F401, I001
from .checks import as_list, check_takes, is_whole, nearest, one_of, printable, require
from .checks import unknown, whole
from .differences import differences, made_for_notes
from .errors import CallOrderError, IllegalActionError, InputError, InputTypeError, UserError
from .errors import FileError, NotFiniteError, naming_file, reading, reworded, warning_on_failure
from .files import PathLike, check_version, user_path
from .files import claim_new, numbered, remove_partial_files, write_atomically
from .files import check_size, check_writable, claimed_file, decode, read_bytes, read_text
from .memory import check_fits
from .names import short_names
from .quantiles import Z, beta_quantile, t_quantile
from .seeds import checked_seed, derive_key, derive_seed, derive_small_seed
from .signals import on_stop

__version__ = "0.1.0"
