"""Which model, at which threshold, and does it still hold?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._analysis.accumulator import Accumulator as Accumulator
    from ._analysis.calibration import Calibration as Calibration
    from ._analysis.comparing import difference as difference
    from ._analysis.comparing import swap_set as swap_set
    from ._analysis.curve import Curve as Curve
    from ._analysis.curve import curve as curve
    from ._analysis.evaluation.cross_validate import cross_validate as cross_validate
    from ._analysis.evaluation.result import Evaluation as Evaluation
    from ._analysis.evaluation.run import evaluate as evaluate
    from ._analysis.finding import Finding as Finding
    from ._analysis.group_auc import GroupAuc as GroupAuc
    from ._analysis.group_auc import group_auc as group_auc
    from ._analysis.multiclass.result import Multiclass as Multiclass
    from ._analysis.multiclass.run import multiclass as multiclass
    from ._analysis.planning import SampleSize as SampleSize
    from ._analysis.planning import sample_size as sample_size
    from ._core.errors import InfeasibleGoalError as InfeasibleGoalError
    from ._core.errors import InputError as InputError
    from ._core.errors import RocwiseError as RocwiseError
    from ._decision.goal import Goal as Goal
    from ._decision.point import OperatingPoint as OperatingPoint
    from ._decision.policy import Policy as Policy
    from ._decision.triage import Triage as Triage
    from ._monitoring.apply import apply as apply
    from ._monitoring.monitor import monitor as monitor
    from ._monitoring.psi import Psi as Psi
    from ._monitoring.psi import psi as psi
    from ._monitoring.result import Monitoring as Monitoring
    from ._monitoring.retune import Retuning as Retuning
    from ._monitoring.retune import retune as retune
    from ._report.html import report as report
    from ._report.html import save_figures as save_figures
    from ._report.tables import save_tables as save_tables
    from ._sources.file import File as File
    from ._stats.estimate import Estimate as Estimate

# Each name is imported when it is first used, so that a program pays only for what it calls.
_NAMES = {
    "_analysis.accumulator": ("Accumulator",),
    "_analysis.calibration": ("Calibration",),
    "_analysis.comparing": ("difference", "swap_set"),
    "_analysis.curve": ("Curve", "curve"),
    "_analysis.evaluation.cross_validate": ("cross_validate",),
    "_analysis.evaluation.result": ("Evaluation",),
    "_analysis.evaluation.run": ("evaluate",),
    "_analysis.finding": ("Finding",),
    "_analysis.group_auc": ("GroupAuc", "group_auc"),
    "_analysis.multiclass.result": ("Multiclass",),
    "_analysis.multiclass.run": ("multiclass",),
    "_analysis.planning": ("SampleSize", "sample_size"),
    "_core.errors": ("InfeasibleGoalError", "InputError", "RocwiseError"),
    "_decision.goal": ("Goal",),
    "_decision.point": ("OperatingPoint",),
    "_decision.policy": ("Policy",),
    "_decision.triage": ("Triage",),
    "_monitoring.apply": ("apply",),
    "_monitoring.monitor": ("monitor",),
    "_monitoring.psi": ("Psi", "psi"),
    "_monitoring.result": ("Monitoring",),
    "_monitoring.retune": ("Retuning", "retune"),
    "_report.html": ("report", "save_figures"),
    "_report.tables": ("save_tables",),
    "_sources.file": ("File",),
    "_stats.estimate": ("Estimate",),
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names}
_SUBMODULES = ("metrics", "plot")

__all__ = [*_HOMES, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _SUBMODULES:
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"{__name__}.{_HOMES[name]}"), name))


def __dir__() -> list[str]:
    return sorted(__all__)
