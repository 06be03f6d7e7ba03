"""The commands. Each is named after its function, and takes its help from the docstring.

Those that write documents import the writers when they run, so that the others start quickly.
"""

import json
import platform
import textwrap
from argparse import Namespace
from pathlib import Path

from jointutility.analysis.run import Analysis, analyse
from jointutility.cli.listing import listing_text
from jointutility.cli.options import (
    given,
    given_settings,
    says_what_to_read,
    settings_from,
    show,
    study_from,
)
from jointutility.content.methods import account, what_was_read
from jointutility.content.outline import as_data, as_text
from jointutility.hosts import commands as hosts
from jointutility.output import check_writable, write_file
from jointutility.progress import announce
from jointutility.readers import list_columns
from jointutility.readers.options import FileOptions

_PATH_WIDTH, _LONGEST_VALUE = 48, 60
_EXAMPLES = (
    "These values are from synthetic examples. Give your files and options, as for `report`, to "
    "see the fields that your own analysis has."
)


def analysis_from(options: Namespace) -> Analysis:
    """Analyse the files, or one filled-in template where no option says what to read."""
    if len(options.files) == 1 and not says_what_to_read(options):
        from jointutility.documents.reports import analyse_template

        return analyse_template(options.files[0], **given_settings(options))
    settings = settings_from(options)
    return analyse(study_from(options), settings)


def compare(options: Namespace) -> None:
    """print the decision, and joint and independent results side by side"""
    analysis = analysis_from(options)
    show(json.dumps(as_data(analysis), indent=2) if options.json else as_text(analysis))


def report(options: Namespace) -> None:
    """write an .xlsx or .docx report, in our layout or in your own template"""
    from jointutility.documents import reports

    reports.check_format(options.out, options.style, options.template)
    inputs = [*options.files, *filter(None, [options.style, options.template])]
    check_writable(options.out, force=options.force, inputs=inputs)
    analysis = analysis_from(options)
    announce(f"Writing {options.out.name}")
    reports.write_report(
        analysis, options.out, style=options.style, template=options.template, force=options.force
    )
    lines = [*account(analysis), what_was_read(analysis), *analysis.warnings, analysis.headline]
    show("\n".join(filter(None, [*lines, f"Wrote {options.out}"])))


def columns(options: Namespace) -> None:
    """find the draws in files, list their columns, and suggest a command"""
    listing = list_columns(options.files, **given(options, FileOptions))
    show(listing_text(listing, options.files, options.all))


def fields(options: Namespace) -> None:
    """list what a report template can ask for"""
    from jointutility.documents.user_templates import fields as template_fields
    from jointutility.documents.user_templates.sandbox import as_text as value_text

    found = template_fields.fields(analysis_from(options) if options.files else None)
    paths = [path for path in found if options.all or path in template_fields.COMMON]
    for path in paths:
        shown = textwrap.shorten(value_text(found[path]), _LONGEST_VALUE, placeholder="…")
        field = "{{ " + path + " }}"
        show(f"{field:{_PATH_WIDTH}}  {shown}".rstrip())
    if not options.all:
        show(f"\nThese are the usual fields. Add --all to list all {len(found):,}.")
    if not options.files:
        show(f"\n{_EXAMPLES}")


def starter(options: Namespace) -> None:
    """write a report template to start your own from"""
    from jointutility.documents.user_templates.starters import starter_template

    write_file(options.out, starter_template(options.kind, options.out), force=options.force)
    show(f"Wrote {options.out}")


def template(options: Namespace) -> None:
    """list the templates, or write one, holding your draws if you give them"""
    from jointutility.documents.templates import TEMPLATES, find_template, write_template

    if options.name is None:
        width = max(map(len, TEMPLATES))
        show("\n".join(f"{name:{width}}  {each.title}" for name, each in TEMPLATES.items()))
        return
    find_template(options.name)  # refuse a wrong name before a long read
    out = options.out or Path(f"{options.name}.xlsx")
    check_writable(out, force=options.force, inputs=options.files)
    study, settings = None, None
    if options.files or says_what_to_read(options) or given_settings(options):
        settings, study = settings_from(options), study_from(options)
        show("\n".join([*map(str, study.sources), *study.notes]))
    announce(f"Writing {out.name}")
    write_template(
        options.name, out, study=study, settings=settings, arm=options.arm, force=options.force
    )
    show(f"Wrote {out}")


def upgrade(options: Namespace) -> None:
    """copy a filled-in template's data and inputs into a new one, in today's format"""
    from jointutility.documents.templates import upgrade as upgrading
    from jointutility.hosts.lite import bundle

    out = options.out
    announce(f"Upgrading {options.book.name}")
    upgraded = upgrading.upgrade(options.book, out, force=options.force)
    show(str(upgraded))
    if upgraded.was_for_lite:
        write_file(out, bundle.for_lite(out, bundle.build_script()), force=True)
        show("The new file is a copy for xlwings Lite too, with today's script.")
    show(f"Wrote {out}")


def freeze(options: Namespace) -> None:
    """copy a workbook with our formulas replaced by their values, to send to anyone"""
    from jointutility.documents import freezing

    frozen = freezing.freeze(options.book, options.out, force=options.force)
    show(f"{frozen}\nWrote {options.out}")


def build(options: Namespace) -> None:
    """write the Excel add-in, the Calc extension, and the script and templates for xlwings Lite"""
    show("\n".join(hosts.build(options.out)))


def install(_: Namespace) -> None:
    """set up the worksheet functions in Excel for Windows and in Calc"""
    show("\n".join(hosts.install()))


def uninstall(_: Namespace) -> None:
    """remove what install put in place"""
    show("\n".join(hosts.uninstall()))


def doctor(_: Namespace) -> int:
    """find out why the add-in does not start"""
    return _status(*hosts.doctor())


def selftest(options: Namespace) -> int:
    """try the add-in and the templates in your own Excel for Windows"""
    if platform.system() != "Windows":
        return _status(False, ["The self-test drives Excel for Windows, and this is not Windows."])
    from jointutility.hosts.excel import selftest as in_excel

    return _status(*in_excel.selftest(options.out))


def _status(passed: bool, lines: list[str]) -> int:
    show("\n".join(lines))
    return 0 if passed else 1
