"""What can be asked of a model. The service's query, the client and a notebook share these options."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hammerprice.errors import InvalidOption
from hammerprice.values import DecimalMark

MAX_GRID = 200

Share = Annotated[float, Field(gt=0, lt=1)]
Text = Annotated[str, Field(max_length=1_000)]


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
    route: ClassVar[str]

    day_first: bool | None = Field(
        default=None, description="Whether 03/04/2012 is the 3rd of April. Default: as in the training file."
    )
    decimal: DecimalMark | None = Field(
        default=None,
        description="The decimal mark in numbers sent as text. Default: as in the training file.",
    )

    @classmethod
    def ask(cls, **options: object) -> Self:
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            faults = [f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors()]
            raise InvalidOption(" ".join(faults)) from None


class RowQuestion(Question):
    """A question with one result for each row."""

    on_error: Literal["fail", "keep"] = Field(
        default="fail",
        description="`keep` puts a bad row's errors in its place instead of failing the request.",
    )


class PriceQuestion(RowQuestion):
    route = "predict"

    level: Share = Field(default=0.9, description="The share of such lots that the interval should hold.")
    quantile: tuple[Share, ...] = Field(
        default=(),
        max_length=20,
        description="Also give the price that this share of such lots sell under. Repeats.",
    )
    echo: bool = Field(
        default=False,
        description="Hand each row back: in JSON as `given`, and in a table as the file's own columns.",
    )


class ExplainQuestion(RowQuestion):
    route = "explain"

    method: Literal["path", "shapley"] = Field(
        default="path",
        description="`path` credits each split on the way to the leaf; `shapley` is exact TreeSHAP.",
    )
    top: int | None = Field(
        default=None, ge=1, description="Keep this many, and sum the rest in one last entry."
    )


class ComparablesQuestion(RowQuestion):
    route = "comparables"

    k: int = Field(default=10, ge=1, le=100, description="How many past sales to give for each row.")


class CurveQuestion(Question):
    route = "pdp"

    feature: tuple[Text, ...] = Field(
        min_length=1, max_length=2, description="The column to vary. A second one gives a surface."
    )
    grid: tuple[Text, ...] = Field(
        default=(),
        max_length=MAX_GRID,
        description="Your own values for the first column; `null` is blank. Repeats.",
    )
    grid2: tuple[Text, ...] = Field(
        default=(), max_length=MAX_GRID, description="The same for the second column."
    )
    points: int | None = Field(
        default=None,
        ge=2,
        le=MAX_GRID,
        description="The most values in a chosen grid. Default: 50, or 20 in a surface.",
    )
    ice: int = Field(default=0, ge=0, le=1_000, description="Add this many single-row curves.")
    centre: bool = Field(default=False, description="Shift each single-row curve to start at zero.")
    where: tuple[Text, ...] = Field(
        default=(),
        max_length=20,
        description="`COLUMN:VALUE` keeps only such rows. Repeats: any value of a column, in all columns.",
    )
