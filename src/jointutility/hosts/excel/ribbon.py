"""What the ribbon's buttons do. Their VBA only performs the steps that these ask for."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

import xlsxwriter

from jointutility.analysis.run import Analysis, analyse
from jointutility.documents.freezing import freeze
from jointutility.documents.reports import write_report
from jointutility.documents.templates import read_template, write_template
from jointutility.documents.templates.upgrade import upgrade
from jointutility.documents.user_templates import ENDINGS, report_ending
from jointutility.documents.user_templates.fields import fields
from jointutility.documents.user_templates.sandbox import as_text
from jointutility.documents.user_templates.starters import starter_template
from jointutility.errors import InputError
from jointutility.functions import FUNCTIONS
from jointutility.hosts.excel import dialogue, importing, worksheet
from jointutility.hosts.excel.dialogue import Cancelled, Steps, write_selection
from jointutility.hosts.excel.scratch import scratch_folder
from jointutility.hosts.excel.worksheet import called_from_vba
from jointutility.output import write_file

_NO_PROBLEM = (
    "No Joint Utility function in this cell reported a problem. If it shows #NAME?, use Repair "
    "links. Otherwise select the cell that holds the formula, or the cell that it reads."
)
_MOST_EXPLANATIONS = 3
_MESSAGE_LENGTH = 900  # within what a message box can show
_REPORT_KINDS = "Excel workbook (*.xlsx),*.xlsx,Word document (*.docx),*.docx"
_TEMPLATE_FILES = ";".join(f"*{ending}" for ending in ENDINGS)
_TEMPLATE_KINDS = f"Word or Excel ({_TEMPLATE_FILES}),{_TEMPLATE_FILES}"


def new_template(name: str) -> Steps[None]:
    with scratch_folder() as folder:
        write_template(name, folder / f"{name}.xlsx")
        yield from dialogue.new_workbook(folder / f"{name}.xlsx")


def import_draws() -> Steps[None]:
    title = "Choose the file of draws, or one file for each chain"
    files = yield from dialogue.choose_files(title, "All files (*.*),*.*", several=True)
    yield from _open_in_template(files)


def analyse_selection() -> Steps[None]:
    workbook = yield from dialogue.active_workbook()
    sheet, blocks = yield from dialogue.selection()
    with scratch_folder() as folder:
        cells = folder / f"selection from {workbook.stem}.xlsx"
        write_selection(cells, sheet, blocks)
        yield from _open_in_template([cells], workbook.name)


def _open_in_template(files: list[Path], made_from: str = "") -> Steps[None]:
    """What no template can hold, such as a trial's costs, is offered as a report."""
    study = yield from importing.confirmed_study(files)
    settings = yield from importing.chosen_settings(study)
    name = importing.template_for(study, settings)
    with scratch_folder() as folder:
        try:
            write_template(name, folder / f"{name}.xlsx", study=study, settings=settings)
        except InputError as error:
            question = f"{error.cause}\n\nWrite the report now?"
        else:
            yield from dialogue.new_workbook(folder / f"{name}.xlsx")
            return
    if (yield from dialogue.confirm(question)):
        yield from _save_report(analyse(study, settings), made_from)


def create_report() -> Steps[None]:
    workbook = yield from dialogue.active_workbook()
    with scratch_folder() as folder:
        analysis = yield from _analysis_of(workbook, folder)
        yield from _save_report(analysis, workbook.name)


def report_in_own_template() -> Steps[None]:
    workbook = yield from dialogue.active_workbook()
    with scratch_folder() as folder:
        analysis = yield from _analysis_of(workbook, folder)
        title = "Choose your report template"
        (template,) = yield from dialogue.choose_files(title, _TEMPLATE_KINDS)
        yield from _save_report(analysis, workbook.name, template)


def _analysis_of(workbook: PurePath, folder: Path) -> Steps[Analysis]:
    """Analyse the open template, with its unsaved edits. `folder` takes a copy of it."""
    study, settings = read_template((yield from dialogue.save_copy(workbook, folder)))
    if not study.basis.is_observed and settings.target is None:
        settings = replace(settings, target=(yield from importing.chosen_target()))
    return analyse(study, settings)


def _save_report(analysis: Analysis, made_from: str, template: Path | None = None) -> Steps[None]:
    kinds = _files_ending_in(report_ending(template)) if template else _REPORT_KINDS
    out = yield from dialogue.choose_output("Save the report as", kinds, "report", made_from)
    write_report(analysis, out, template=template, force=True)
    yield from dialogue.tell(f"The report is in {out}.")


def list_fields() -> Steps[None]:
    """Open a new workbook with each field and its value, to copy fields from."""
    with scratch_folder() as folder:
        try:
            analysis = yield from _analysis_of((yield from dialogue.active_workbook()), folder)
        except InputError as error:
            question = f"{error.cause}\n\nList the fields of some synthetic examples instead?"
            if not (yield from dialogue.confirm(question)):
                return
            analysis = None
        _write_fields(folder / "list of fields.xlsx", analysis)
        yield from dialogue.new_workbook(folder / "list of fields.xlsx")


def _write_fields(path: Path, analysis: Analysis | None) -> None:
    heading = "Value in your analysis" if analysis else "Value in a synthetic example"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("Fields")
        sheet.write_row(0, 0, ["Field", heading], book.add_format({"bold": True}))
        for row, (field, value) in enumerate(fields(analysis).items(), 1):
            sheet.write_string(row, 0, "{{ " + field + " }}")
            sheet.write_string(row, 1, as_text(value))
        sheet.set_column(0, 1, width=60)
        sheet.freeze_panes(1, 0)


def save_starter(kind: str) -> Steps[None]:
    title = "Save the starter template as"
    out = yield from dialogue.choose_output(title, _REPORT_KINDS, f"{kind} template")
    write_file(out, starter_template(kind, out), force=True)
    yield from dialogue.tell(f"The starter template is in {out}. Open it, and make it your own.")


def freeze_copy() -> Steps[None]:
    workbook = yield from dialogue.active_workbook()
    name = f"{workbook.stem} frozen{workbook.suffix}"
    out = yield from dialogue.choose_output(
        "Save the frozen copy as", _files_ending_in(workbook.suffix), name, workbook.name
    )
    with scratch_folder() as folder:
        frozen = freeze((yield from dialogue.save_copy(workbook, folder)), out, force=True)
    # The warnings come first, since a long account is cut short.
    checks = (f"Check: {warning}" for warning in frozen.warnings)
    account = str(replace(frozen, warnings=()))
    yield from dialogue.tell("\n\n".join([f"The frozen copy is in {out}.", *checks, account]))


def upgrade_copy() -> Steps[None]:
    workbook = yield from dialogue.active_workbook()
    name = f"{workbook.stem} upgraded.xlsx"
    out = yield from dialogue.choose_output(
        "Save the upgraded copy as", _files_ending_in(".xlsx"), name, workbook.name
    )
    with scratch_folder() as folder:
        upgraded = upgrade((yield from dialogue.save_copy(workbook, folder)), out, force=True)
    # A long account takes several messages, so that nothing that was left behind goes unsaid.
    account = f"The upgraded copy is in {out}.\n\n{upgraded}"
    for part in textwrap.wrap(account, _MESSAGE_LENGTH, replace_whitespace=False):
        yield from dialogue.tell(part)


def _files_ending_in(ending: str) -> str:
    return f"Office file (*{ending}),*{ending}"


def explain_error() -> Steps[None]:
    yield from dialogue.active_workbook()
    found: list[str] = []
    worksheet.explanations = found
    try:
        yield ["calculate_cell"]
    finally:
        worksheet.explanations = None
    distinct = [message for message in dict.fromkeys(found) if message]
    messages = [*distinct[:_MOST_EXPLANATIONS], *(yield from _hidden_functions())]
    yield from dialogue.tell("\n\n".join(messages) or _NO_PROBLEM)


def _hidden_functions() -> Steps[list[str]]:
    """Explain each of the workbook's names that Excel would find in place of a function."""
    messages = []
    for name in (yield ["names"]).splitlines():  # one for a single sheet reads Sheet!name
        sheet, _, bare_name = name.rpartition("!")
        function = bare_name.upper()
        if function in FUNCTIONS:
            place = f"The sheet {sheet}" if sheet else "This workbook"
            messages.append(
                f"{place} has a range called {bare_name}. Excel finds it in place of the function "
                f"{function}, so a formula that calls the function there gives an error. Rename "
                f"the range under Formulas > Name Manager. Then type {function} again in each "
                "such formula, since Excel may have renamed the call too."
            )
    return messages


def repair_links() -> Steps[None]:
    yield from dialogue.active_workbook()
    question = (
        "Point this workbook's Joint Utility formulas at the add-in on this computer? "
        "This cannot be undone."
    )
    if not (yield from dialogue.confirm(question)):
        return
    protected = (yield ["repair_links"]).splitlines()  # the sheets that it had to leave
    warnings = yield from _hidden_functions()
    if protected:
        warnings.append(
            f"These sheets are protected, and were left as they were: {', '.join(protected)}. "
            "If any of them shows #NAME?, unprotect it and use Repair links again."
        )
    if warnings:
        yield from dialogue.warn("\n\n".join(warnings))
    else:
        yield from dialogue.tell("The formulas now use the add-in on this computer.")


# A button's tag in ribbon.xml is one of these names, then any argument.
BUTTONS: dict[str, Callable[..., Steps[None]]] = {
    button.__name__: button
    for button in (
        new_template,
        import_draws,
        analyse_selection,
        create_report,
        report_in_own_template,
        list_fields,
        save_starter,
        freeze_copy,
        upgrade_copy,
        explain_error,
        repair_links,
    )
}


def press(tag: str) -> Steps[None]:
    """Do a button's work, and show the message if it fails."""
    name, *arguments = tag.split()
    try:
        yield from BUTTONS[name](*arguments)
    except Cancelled:
        pass
    except InputError as error:
        yield from dialogue.warn(dialogue.without_options(error))
    except OSError as error:  # such as a full disk
        yield from dialogue.warn(f"A file could not be read or written: {error.strerror}.")


_at_work: Steps[None] | None = None


@called_from_vba
def call(event: str, detail: Any) -> list[Any]:
    """Give the next request. `event` is "press", or "answer" or "fail" for the last request."""
    global _at_work
    try:
        if event == "press":
            _at_work = press(detail)
        elif _at_work is None:
            _at_work = dialogue.warn("Python stopped, and has restarted. Press the button again.")
        elif event == "fail":
            return _at_work.throw(InputError(detail))
        else:
            return _at_work.send(detail)
        return next(_at_work)
    except StopIteration:
        _at_work = None
        return ["finish"]
