"""The one form of every served model, `intercept + sum(weight * tree(x)) + sum(curve(x))`."""

from hammerprice.ensemble.ensemble import Ensemble, Scores
from hammerprice.ensemble.members import Curve, Member, Tree

__all__ = ["Curve", "Ensemble", "Member", "Scores", "Tree"]
