"""The worksheet functions. Importing a module declares those in it, in the reference's order."""

# ruff: noqa: F401, I001
from jointutility.functions import core
from jointutility.functions import prediction, future
from jointutility.functions import decisions
from jointutility.functions import trials
from jointutility.functions import effects
from jointutility.functions import economics
from jointutility.functions import verdict
from jointutility.functions import every_arm, checks
from jointutility.functions.registry import FUNCTIONS, Argument, WorksheetFunction, evaluate

__all__ = ["FUNCTIONS", "Argument", "WorksheetFunction", "evaluate"]
