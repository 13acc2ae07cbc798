"""Read a study file into its sections, and fill in the placeholders of their lines."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.files.console import InputError
from data_prep.files.reading import read_lines
from electra_min.evaluation.audit import MEASURES
from electra_min.evaluation.metrics import NEEDED, REGRESSION
from electra_min.evaluation.rankings import CREDITS

SHIPPED = Path(__file__).with_name("files")
HEADING = re.compile(r"\[(preset|task|arm) +(\S.*?) *\]")
SETTING = re.compile(r"(\w+) *=(.*)")
PLACEHOLDER = re.compile(r"\{([\w-]+)\}")
WILDCARD = re.compile(r"/[^/*]+\*$")  # A path may end in a star, as in data/rows.jsonl*.
# The study itself reads these settings. Any other is there to be a placeholder.
OWN_SETTINGS = ("seeds", "measures", "parts", "tasks", "optional", "model")
ALL_MEASURES = tuple(dict.fromkeys([*MEASURES, *REGRESSION, *NEEDED, *CREDITS]))
PART = re.compile(r"with_negation|without_negation|[^=,]+=[^=,]+(,[^=,]+=[^=,]+)*")
FILLED_IN = ("seed", "task", "runs", "data_dir", "here")  # The study itself sets these.

Settings = dict[str, list[str]]  # A setting's value is a list of words.


class MissingError(InputError):
    """A line lacks a setting or a file. If its arm is optional, the arm is left out."""


@dataclass(frozen=True)
class Line:
    place: str  # Every error about the line begins with this.
    words: list[str]

    def error(self, message: object) -> InputError:
        return InputError(f"{self.place}: {message}")

    def with_words(self, text: str) -> "Line":
        try:
            return Line(self.place, shlex.split(text, comments=True))
        except ValueError as error:
            raise self.error(f"{error}.") from error

    def filled(self, settings: Settings) -> list[str]:
        """A placeholder that is a word of its own may become several words, or none."""
        words = []
        for word in self.words:
            for name in PLACEHOLDER.findall(word):
                if name not in settings:
                    raise MissingError(f"{self.place}: nothing has set {{{name}}}.")
            if PLACEHOLDER.fullmatch(word):
                words += settings[word.strip("{}")]
            else:
                word = PLACEHOLDER.sub(lambda match: " ".join(settings[match[1]]), word)
                words.append(self._matching_file(Path(word)) if WILDCARD.search(word) else word)
        return words

    def _matching_file(self, pattern: Path) -> str:
        for path in sorted(pattern.parent.glob(pattern.name)):
            return str(path)
        raise MissingError(f"{self.place}: there is no file {pattern}.")


@dataclass
class Section:
    name: str
    heading: Line
    settings: dict[str, Line] = field(default_factory=dict)
    commands: list[Line] = field(default_factory=list)
    published: dict[tuple[str, ...], float] = field(default_factory=dict)  # By arm, set, measure.
    notes: list[Line] = field(default_factory=list)

    @property
    def first_word(self) -> str:
        """--tasks and --methods choose sections by this."""
        return self.name.partition(" ")[0].lower()

    def applied_to(self, outer: Settings, flags: Settings) -> Settings:
        """The outer settings and then its own. A line can use those above it, and flags win."""
        settings = {**outer, **flags}
        for name, line in self.settings.items():
            if name not in flags:
                settings[name] = line.filled(settings)
        return settings


@dataclass(frozen=True)
class StudyFile:
    path: Path
    top: Section  # It has the lines before the first heading.
    presets: dict[str, Section]
    tasks: dict[str, Section]
    arms: dict[str, Section]
    placeholders: set[str]


def find_study(name: str) -> Path:
    """A name is that of a file, or else of a study that comes with electra-min."""
    for path in (Path(name).expanduser(), SHIPPED / f"{name}.study"):
        if path.is_file():
            return path
    names = sorted(path.stem for path in SHIPPED.glob("*.study"))
    raise InputError(f"--study {name} is neither a file nor one of {', '.join(names)}, both.")


def read_study(path: Path) -> StudyFile:
    section = Section("", Line(path.name, []))
    study = StudyFile(path, section, presets={}, tasks={}, arms={}, placeholders=set())
    by_kind = {"preset": study.presets, "task": study.tasks, "arm": study.arms}
    settings = []
    published = []
    for number, text in _whole_lines(path):
        line = Line(f"{path.name}, line {number}", [])
        heading = HEADING.match(text)
        setting = SETTING.fullmatch(text)
        if heading:
            kind, name = heading.groups()
            if name in by_kind[kind]:
                raise line.error(f"there is already a section [{kind} {name}].")
            section = Section(name, line)
            by_kind[kind][name] = section
        elif text.startswith("["):
            raise line.error("a heading is [arm NAME], [task NAME] or [preset NAME].")
        elif text.startswith("note "):
            section.notes.append(Line(line.place, [text.removeprefix("note ")]))
        elif text.startswith("published"):
            published.append((section, line.with_words(text)))
        elif setting:
            name, text = setting.groups()
            if name in (*section.settings, *FILLED_IN):
                raise line.error(f"{name} is set already, by this section or by the study itself.")
            section.settings[name] = line.with_words(text)
            settings.append((name, section.settings[name]))
        else:
            section.commands.append(line.with_words(text))
        study.placeholders.update(PLACEHOLDER.findall(text))

    if not study.arms:
        raise InputError(f"{path} has no arm. Begin one with a line such as [arm Base].")
    for name, line in settings:
        check_setting(name, line, study)
    for section, line in published:
        _add_published(section, line, study)
    return study


def check_setting(name: str, line: Line, study: StudyFile) -> None:
    if name not in (*OWN_SETTINGS, *study.placeholders):
        raise line.error(f"no line uses {{{name}}}, and it is none of {', '.join(OWN_SETTINGS)}.")
    if name == "seeds" and not "".join(line.words).isdecimal():
        raise line.error("write the seeds as in seeds = 0 1 2.")
    if name == "parts" and not all(map(PART.fullmatch, line.words)):
        raise line.error("a part is with_negation, without_negation, or as in kind=a,label=b.")
    choices = {"measures": ALL_MEASURES, "tasks": study.tasks, "optional": ["yes"]}
    if name in choices and not set(line.words).issubset(choices[name]):
        raise line.error(f"choose from these: {', '.join(choices[name])}.")


def _add_published(section: Section, line: Line, study: StudyFile) -> None:
    try:
        _, arm, set_name, measure, figure = line.words
        section.published[arm, set_name, measure] = float(figure) / 100
    except ValueError as error:
        raise line.error("write published ARM SET MEASURE FIGURE.") from error
    if arm not in study.arms or measure not in ALL_MEASURES:
        raise line.error(f"there is no arm {arm}, or no measure {measure}.")


def _whole_lines(path: Path) -> list[tuple[int, str]]:
    """The numbered lines that say something. One that ends in a backslash goes on in the next."""
    lines: list[tuple[int, str]] = []
    for number, text in enumerate(map(str.strip, read_lines(path)), 1):
        if lines and lines[-1][1].endswith("\\"):
            first_number, beginning = lines.pop()
            lines.append((first_number, f"{beginning[:-1]} {text}"))
        elif text and not text.startswith("#"):
            lines.append((number, text))
    return lines
