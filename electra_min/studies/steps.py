"""A step is one command line. Its result is kept while its command and its files stay the same."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from data_prep.files.console import InputError, say
from data_prep.files.reading import Json, read_json
from data_prep.files.storage import files_under, fingerprint, sha256, write_json
from data_prep.sources.rtd_files import manifest_path
from electra_min.checkpoint import hub
from electra_min.flags import PATH_FLAGS, FlagValues
from electra_min.rtd.cache import code_hash
from electra_min.studies.config import StudyConfig
from electra_min.studies.study_file import Line
from electra_min.training.run import CannotResumeError

RunCommand = Callable[[str, Sequence[str]], Json]  # It gives what the command prints with --json.


@dataclass(frozen=True, eq=False)
class Step:
    line: Line
    command: str
    words: list[str]
    flags: FlagValues  # These are the words, parsed.
    recipe: str  # This is a hash of the words that the file gave, without those of the machine.

    def __str__(self) -> str:
        return shlex.join(["electra-min", self.command, *self.words])

    @property
    def name(self) -> str:
        """Steps of one name are one step, which runs once."""
        return str(self.flags.get("out") or self.recipe)

    @property
    def inputs(self) -> list[Path]:
        """Whatever its flags name that may be a file or a folder."""
        names = list(self.flags.get("models", ()))
        names += map(self.flags.get, (*sorted(PATH_FLAGS), "file"))
        return [Path(name).expanduser() for name in filter(None, [*names, self.port_file])]

    @property
    def port_file(self) -> Path | None:
        file, _, _ = self.flags.get("port", "").rpartition(":")
        return Path(file).expanduser() if file else None

    def sources(self, config: StudyConfig) -> Path:
        return Path(self.flags.get("data_dir", config.sources)).expanduser()

    def reads(self, other: "Step") -> bool:
        return any(path.is_relative_to(other.name) for path in self.inputs)


def kept_result(step: Step, config: StudyConfig) -> Json | None:
    """The result of an earlier run of the step, if it still holds."""
    record = _read_record(step, config)
    if record.get("command") != str(step) or record.get("builders") != _builders(step):
        return None
    is_unchanged = all(_stamp(Path(path)) == stamp for path, stamp in record["stamps"].items())
    return record["result"] if is_unchanged else None


def run_step(step: Step, config: StudyConfig, run_command: RunCommand) -> Json:
    """A training step has --resume, which goes on from a checkpoint and refuses other inputs."""
    recipe = step.recipe
    if step.port_file and step.port_file.is_file():  # A run knows nothing of its port's code.
        recipe += sha256(step.port_file)
    if _read_record(step, config).get("recipe", recipe) != recipe or "resume" not in step.flags:
        _set_aside(step, config)
    write_json(_record_path(step, config), {"recipe": recipe})
    stamps = {str(path): _stamp(path) for path in step.inputs}
    try:
        try:
            result = run_command(step.command, step.words)
        except CannotResumeError as error:
            say(f"{error} So this step starts again.")
            _set_aside(step, config)
            result = run_command(step.command, step.words)
    except InputError as error:
        raise step.line.error(f"{error} The steps before this one are kept.") from error

    # These are stamped afterwards, since the step may download or write them. Each data source has
    # a stamp of its own, so that a later step's download changes none.
    paths = list(step.sources(config).glob("[!.]*"))
    paths += [hub.repository_of(path.as_posix()) / "refs" for path in step.inputs]
    paths += filter(None, map(step.flags.get, ("out", "predictions")))
    stamps.update({str(path): _stamp(path) for path in paths})
    record = {"recipe": recipe, "command": str(step), "stamps": stamps, "result": result}
    write_json(_record_path(step, config), {**record, "builders": _builders(step)})
    return result


def _builders(step: Step) -> str | None:
    """A hash of the code that builds RTD data, so that an edited variant is not scored as it was.

    After an edit the data is built again, and a run is kept if its rows are still the same.
    """
    return code_hash("electra_min.rtd.build") if step.command in ("train", "prepare") else None


def _set_aside(step: Step, config: StudyConfig) -> None:
    """What the step made before may have taken hours, so it is moved and not deleted."""
    old = step.flags.get("out")
    if old and old.exists():
        names = (config.out / "replaced" / f"{old.name}-{number}" for number in count(1))
        new = next(path for path in names if not path.exists())
        new.parent.mkdir(exist_ok=True)
        old.rename(new)
        if manifest_path(old).exists():
            manifest_path(old).rename(manifest_path(new))
        say(f"{old} was made in another way, and is now {new}")


def _stamp(path: Path) -> str:
    """It changes if a file at or below this path is written, added or removed."""
    files = []
    for file in filter(Path.is_file, [path, *files_under(path)]):
        status = file.stat()
        files.append([str(file), status.st_size, status.st_mtime_ns])
    return fingerprint(files)


def _record_path(step: Step, config: StudyConfig) -> Path:
    return config.out / ".steps" / f"{fingerprint(step.name)}.json"


def _read_record(step: Step, config: StudyConfig) -> Json:
    path = _record_path(step, config)
    return read_json(path) if path.exists() else {}
