"""Treatments compared: which arm is best, how sure that is, and what knowing more is worth.

A change of weight makes one call of the add-in, and two more if there are parameters. Whatever
else reads every draw is kept apart from the weights, so that it is not calculated again.
"""

from jointutility.documents import formulas as xl
from jointutility.documents.formulas import Term
from jointutility.documents.layout import Book, at_least, one_of
from jointutility.documents.templates import synthetic
from jointutility.documents.templates.frame import Call, Frame
from jointutility.documents.templates.inputs import ask, section
from jointutility.documents.templates.template import Template, TemplateContents
from jointutility.documents.templates.treatments.arms import (
    MOST_ARMS,
    NativeMoments,
    PastedArms,
    read,
    select,
)
from jointutility.documents.templates.treatments.charts import CurveCharts
from jointutility.documents.templates.treatments.parameters import ParameterResults
from jointutility.documents.templates.treatments.results import WIDTHS, Results, WeightCall
from jointutility.functions.checks import NO_FINDINGS

NAME = "treatments"
TITLE = "Treatments compared: which is best, and how sure is that?"

_FURTHER_WTP = 3


def build(given: TemplateContents | None) -> Book:
    frame = Frame(TITLE, WIDTHS)
    parameters = ParameterResults(frame)
    arms = PastedArms(frame, synthetic.four_arms_with_parameters(), given)
    inputs = arms.inputs
    section(frame, "Comparing the arms")
    label = "Comparator (blank for the first arm)"
    named = given.settings.comparator if given else None
    chosen = ask(frame, label, named, "comparator", "name of an arm", one_of(arms.names.place))
    further = inputs.ask_further_wtp(_FURTHER_WTP)
    label = "Highest willingness to pay on the curves (blank to follow the data)"
    end = given.settings.highest_wtp if given else None
    highest = ask(frame, label, end, "highest_weight", "cost or harm per unit", at_least(0))
    section(frame, "Optional: the population that the decision affects")
    patients = inputs.ask_population()
    inputs.sign(NAME)

    arms.choose_comparator(chosen)
    severity = inputs.qaly_weight
    worded = inputs.target_argument(arms.target), inputs.wording_argument()
    others = inputs.required, inputs.threshold, arms.comparator_name, inputs.level, *worded

    def results_at(w_benefit: Term, w_harm: Term, when: Term | None = None) -> Call:
        arguments = *arms.draws, w_benefit, w_harm, *others, arms.chains, arms.draw_ids
        return frame.call("DECISION_RESULTS", *arguments, severity, width=MOST_ARMS + 1, when=when)

    decision = results_at(inputs.w_benefit, inputs.w_harm)
    weights = [WeightCall(inputs.w_benefit, xl.term(True), decision)]
    for wtp in further:
        used = frame.work("A further willingness to pay", xl.AND(inputs.is_wtp, xl.ISNUMBER(wtp)))
        # Never the blank cell itself: Calc could not tell that call from one with a weight of 0.
        value = frame.work("Its value", xl.N(wtp))
        weights.append(WeightCall(value, used, results_at(value, xl.term(1), used)))
    icers = frame.call("ICER_TABLE", *arms.draws, severity, height=MOST_ARMS + 1)
    intervals = frame.call("ICER_INTERVALS", *arms.draws, inputs.level, severity, height=MOST_ARMS)
    findings = frame.call("DECISION_CHECK", *arms.draws, arms.chains, arms.draw_ids, height=2)
    curves = CurveCharts(arms, highest)
    frame.require_calls()
    finding = findings.column("Finding")[0, 0]
    frame.advise("The draws show no sign of a slip", finding.reads(NO_FINDINGS), finding)
    moments = NativeMoments(arms)
    moments.check(decision)
    moments.refuse_swap()
    parameters.calculate(arms)
    frame.conclude()

    Results(arms, moments, weights, icers).show(intervals, curves, patients)
    parameters.show(decision)
    return frame.book


TEMPLATE = Template(NAME, TITLE, build, select, read, holds=("qaly_weight", "highest_wtp"))
