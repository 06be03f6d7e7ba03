"""The questions that turn an analyst's files into a study and its settings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from jointutility.analysis.prediction import SDS, check_prediction, patients_of
from jointutility.analysis.settings import TARGETS, Settings, Target, Utility
from jointutility.analysis.study import Basis, Study
from jointutility.documents.templates import prediction
from jointutility.errors import InputError
from jointutility.functions import kinds
from jointutility.functions.ranges import Range
from jointutility.hosts.excel import dialogue
from jointutility.hosts.excel.dialogue import Steps
from jointutility.readers import list_columns, read_study
from jointutility.readers.guessing import Suggestion
from jointutility.readers.listing import ListedTable, Listing
from jointutility.text.wording import listed, quoted

_Read = TypeVar("_Read")
Options = dict[str, Any]  # keywords for the readers

# What the analyst is offered when an error's remedy names an option: the words, and the value
# that they give it. Where that is None, the value is asked for next.
_OFFERS: dict[str, dict[str, object]] = {
    "rows": {"Each row is a draw from a model": "draws", "Each row is a patient": "patients"},
    "drop_incomplete": {"Leave out each row that has a gap": True},
    "pool": {"Read all the rows as one group": True},
    "keep_all": {"Keep every row": True},
    "decimal": {"The decimal mark is a point": ".", "The decimal mark is a comma": ","},
    "sheet": {"Name the sheet to read": None},
    "by": {"Name the column of arms": None},
    "id": {"Name the column of draw ids": None},
    "count": {"Name the column of counts or probabilities": None},
    "strata": {"Name the column of studies or strata": None},
    "increments_over": {"Name the comparator that every arm is an increment over": None},
    "separator": {"Give the character between fields": None},
    "encoding": {"Give the file's encoding, such as cp1252": None},
}
_OTHER_COLUMNS = "Choose other columns"
_ONE_GROUP = "None: the rows are all one group"
_TARGET = "What do the values describe? For a probabilistic sensitivity analysis, choose 1."
_TARGETS = {words.format(utility=Utility.name): target for target, words in TARGETS.items()}
_PREDICT = "Parameters, from which to predict a future patient and a group"
_UNRELATED = {"odds_ratio": 1, "correlation": 0}


def confirmed_study(files: Sequence[Path]) -> Steps[Study]:
    opening: Options = {}
    listing = yield from _with_remedies(list_columns, files, opening)
    if listing is None or not listing.tables:
        raise InputError("No table was found. It needs a row of headers, with values beneath.")
    suggestion, study = listing.suggestion or Suggestion((), {}), None
    arm_columns = suggestion.unsure.get("by", [])
    if suggestion.tables and "benefit" not in suggestion.unsure:
        options = suggestion.options | (yield from _chosen_arm_column(arm_columns))
        study = yield from _with_remedies(read_study, files, options, listing)
    if "by" in suggestion.options:
        arm_columns = [suggestion.options["by"]]
    while not (study and (yield from dialogue.confirm(_account(study)))):
        options = opening | (yield from _chosen_columns(listing.tables))
        if "define_arm" not in options:
            options |= yield from _chosen_arm_column(arm_columns)
        study = yield from _with_remedies(read_study, files, options, listing)
    return study


def _chosen_arm_column(candidates: Sequence[str]) -> Steps[Options]:
    if not candidates:
        return {}
    choice = yield from dialogue.choose("Which column names the arms?", [_ONE_GROUP, *candidates])
    return {"pool": True} if choice == _ONE_GROUP else {"by": choice}


def _with_remedies(
    read: Callable[..., _Read],
    files: Sequence[Path],
    options: Options,
    listing: Listing | None = None,
) -> Steps[_Read | None]:
    """Read, adding to `options` what the analyst chooses after each refusal.

    Once there is a `listing` they may prefer to choose other columns, which gives None.
    """
    while True:
        try:
            return read(files, **options)
        except InputError as error:
            offers = {words: name for name in error.options for words in _OFFERS.get(name, ())}
            choices = [*offers, _OTHER_COLUMNS] if listing else list(offers)
            if not choices:
                raise
            choice = yield from dialogue.choose(dialogue.without_options(error), choices)
        if choice == _OTHER_COLUMNS:
            return None
        option = offers[choice]
        options[option] = _OFFERS[option][choice] or (yield from _value(option, choice, listing))


def _value(option: str, request: str, listing: Listing | None) -> Steps[str]:
    if listing and listing.sheets and option == "sheet":
        return (yield from dialogue.choose(f"{request}.", listing.sheets))
    if listing and option in ("by", "id", "count", "strata"):
        names = {column.name: None for table in listing.tables for column in table.columns}
        return (yield from dialogue.choose(f"{request}.", list(names)))
    return (yield from dialogue.ask(f"{request}."))


def _account(study: Study) -> str:
    lines = [
        f"Benefit, where more is better: {listed(study.benefit_names)}",
        f"Harm or cost, where more is worse: {listed(study.harm_names)}",
    ]
    if len(study.arm_names) > 1:
        lines.append(f"Arms: {listed(study.arm_names)}")
    lines += ["", "Is that right? Press No to choose other columns.", ""]
    return "\n".join([*lines, *study.warnings, *map(str, study.sources), *study.notes])


def _chosen_columns(tables: Sequence[ListedTable]) -> Steps[Options]:
    benefits = yield from _chosen_table(tables, "benefits")
    harms = yield from _chosen_table(tables, "harms or costs")
    options: Options = {"sheet": benefits.sheet} if benefits.sheet == harms.sheet else {}
    several_files = len({table.path for table in tables}) > 1

    def column(table: ListedTable, outcome: str) -> Steps[str]:
        columns = {each.name: each for each in table.columns}
        name = yield from dialogue.choose(f"Which column is the {outcome}?", list(columns))
        if not columns[name].is_numeric:
            question = f"{quoted(name)} has {columns[name].contents}. Which value is the {outcome}?"
            name += "=" + (yield from dialogue.ask(question))
        if table.sheet and not options:
            name = f"{table.sheet}!{name}"
        return f"{table.path}:{name}" if several_files else name

    benefit = yield from column(benefits, "benefit")
    harm = yield from column(harms, "harm or cost")
    another = "Is there another arm, with a benefit and a harm in columns of its own?"
    pairs = [(benefit, harm)]
    while (yield from dialogue.confirm(another, default=False)):
        benefit = yield from column(benefits, "next arm's benefit")
        pairs.append((benefit, (yield from column(harms, "next arm's harm or cost"))))
    if len(pairs) == 1:
        return options | {"benefit": benefit, "harm": harm}
    arms = []
    for benefit, harm in pairs:
        name = yield from dialogue.ask(f"Name the arm of {quoted(benefit)} and {quoted(harm)}.")
        arms.append((name, benefit, harm))
    return options | {"define_arm": arms}


def _chosen_table(tables: Sequence[ListedTable], outcomes: str) -> Steps[ListedTable]:
    if len(tables) == 1:
        return tables[0]
    by_place = {table.place: table for table in tables}
    return by_place[(yield from dialogue.choose(f"Where are the {outcomes}?", list(by_place)))]


def chosen_settings(study: Study) -> Steps[Settings]:
    """Ask what the numbers cannot tell. All of it can be changed on the Inputs sheet."""
    given: dict[str, Any] = {}
    economic = "Is the benefit in QALYs, and the harm a cost?"
    if not _is_yes_no(study) and (yield from dialogue.confirm(economic)):
        given["wtp"] = yield from _weight("What is the willingness to pay for a QALY?")
    else:
        given["w_benefit"] = yield from _weight("What utility does one unit of benefit add?")
        given["w_harm"] = yield from _weight("What utility does one unit of harm take away?")
    if len(study.arm_names) > 1:
        question = "Which is the comparator?"
        given["comparator"] = yield from dialogue.choose(question, study.arm_names)
    elif study.basis is Basis.DRAWS:
        question = "Are the values increments: a new treatment minus its comparator?"
        given["are_increments"] = yield from dialogue.confirm(question)
    if study.basis.is_observed:
        return Settings(**given)
    may_predict = study.basis is Basis.DRAWS and not given.get("are_increments")
    choice = yield from dialogue.choose(
        _TARGET, [*_TARGETS, _PREDICT] if may_predict else list(_TARGETS)
    )
    if choice == _PREDICT:
        return (yield from _with_prediction(study, Settings(**given)))
    return Settings(**given, target=_TARGETS[choice])


def chosen_target() -> Steps[Target]:
    return _TARGETS[(yield from dialogue.choose(_TARGET, list(_TARGETS)))]


def _with_prediction(study: Study, settings: Settings) -> Steps[Settings]:
    """Ask what draws of the parameters do not show: how a patient's outcomes vary about them."""
    question = "How many patients are in the future group, on each arm?"
    group = yield from _number(question, kinds.within(prediction.GROUP_SIZES))
    settings = replace(settings, predict=(1, int(group)))
    check_prediction(study, settings)
    sds: dict[str, Any] = {}
    for at, outcome in enumerate(map(quoted, study.outcome_names)):
        sides = [arm.outcomes[at] for arm in study.arms]
        could_be = all(side.min() >= 0 and side.max() <= 1 for side in sides)
        question = f"Is {outcome} the probability of a yes/no outcome? Press No if it is a mean."
        if not (could_be and (yield from dialogue.confirm(question))):
            question = f"{outcome} is taken as a normal outcome. What is its SD among patients?"
            sds[SDS[at]] = yield from _number(question, kinds.number("", 0))
    return (yield from _with_association(study, replace(settings, **sds), is_yes_no=not sds))


def _with_association(study: Study, settings: Settings, is_yes_no: bool) -> Steps[Settings]:
    """Ask until the answer is one that every draw can attain."""
    measures = {prediction.MEASURES[name]: name for name in _UNRELATED}
    while True:
        words = "correlation"
        if is_yes_no:
            question = "How will you say how benefit and harm go together within a patient?"
            words = yield from dialogue.choose(question, list(measures))
        question = (
            f"What is the {words} of benefit with harm within a patient? The draws do not show "
            f"it. If the two are unrelated, it is {_UNRELATED[measures[words]]}."
        )
        answer: dict[str, Any] = {measures[words]: (yield from _number(question, kinds.number("")))}
        try:
            chosen = replace(settings, **answer)
            for arm in study.arms:
                patients_of(arm, study, chosen)
        except InputError as error:
            yield from dialogue.warn(error.cause)
        else:
            return chosen


def _weight(question: str) -> Steps[tuple[float]]:
    return ((yield from _number(question, kinds.number("", 0))),)


def _number(question: str, kind: kinds.Kind) -> Steps[float]:
    while True:
        answer = yield from dialogue.ask(f"{question} Type it without thousands separators.")
        try:
            return float(kind.decode(Range.of("The answer", answer)))
        except InputError as error:
            yield from dialogue.warn(error.cause)


def template_for(study: Study, settings: Settings) -> str:
    if settings.predict:
        return prediction.NAME
    if len(study.arm_names) > 1:
        return "trial" if study.basis in (Basis.PATIENTS, Basis.MARGINS) else "treatments"
    if study.basis is not Basis.DRAWS and _is_yes_no(study):
        return "four-cell"
    return "paired-draws"


def _is_yes_no(study: Study) -> bool:
    return all(arm.is_yes_no for arm in study.arms)
