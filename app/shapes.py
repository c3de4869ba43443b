"""The shape of every JSON answer, for the OpenAPI document. The tests hold the answers to them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from hammerprice.parts.evaluation import Evaluation, Importance
from hammerprice.schema import Kind, Link, Value

Curve = list[float] | list[list[float]]  # with two features, a matrix


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Identity(Shape):
    name: str
    version: int
    simulated: bool = Field(False, description="Present if the model learned from simulated sales.")


class Answer(Shape):
    model: Identity


class RowError(Shape):
    row: int | None = Field(description="The row's position, from 0.")
    line: int | None = Field(None, description="Its line in a file, from 1.")
    column: str | None
    message: str


class Problem(Shape):
    """An RFC 9457 problem."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[RowError]


class Doubt(Shape):
    code: str
    column: str | None
    message: str


class Placed(Shape):
    id: Value = Field(description="The row's id column, echoed.")
    line: int | None = Field(None, description="The row's line, if it came in a file.")
    given: dict[str, Value] | None = Field(
        None, description="With `echo`, the row's values as they were read."
    )


class BadRow(Placed):
    """Stands in a bad row's place under `on_error=keep`."""

    errors: list[RowError]


class Result(Placed):
    assumed: dict[str, Value] = Field(description="Blanks that were filled in, and with what.")
    warnings: list[Doubt]


class Skipped(Shape):
    line: int | None
    reason: str


class FileAnswer(Answer):
    skipped: list[Skipped] = Field([], description="Lines of the file that are not rows, such as totals.")


class Interval(Shape):
    level: float
    low: float
    high: float


class Quantile(Shape):
    quantile: float
    price: float


class Prediction(Result):
    prediction: float = Field(description="The median price; for a yes/no target, the chance of yes.")
    interval: Interval | None
    mean: float = Field(description="The expected price: the one to add up over a catalogue.")
    tree_std: float = Field(description="Standard deviation over the forest's trees, on the score's scale.")
    confidence: Literal["high", "medium", "low"]
    quantiles: list[Quantile] = []


class Predictions(FileAnswer):
    results: list[Prediction | BadRow]


class Contribution(Shape):
    feature: str
    label: str
    value: Value
    contribution: float = Field(description="On the score's scale.")
    factor: float | None = Field(description="`base` times all factors is `prediction`. Null with no link.")
    amount: float = Field(description="`base` plus all amounts is `prediction`.")


class Explanation(Result):
    prediction: float
    base: float
    summary: str
    contributions: list[Contribution]


class Explanations(FileAnswer):
    method: Literal["path", "shapley"]
    results: list[Explanation | BadRow]


class Sale(Shape):
    id: Value
    date: str | None
    price: float
    similarity: float = Field(description="The share of the forest's trees in which both fall in one leaf.")
    differences: dict[str, Value] = Field(description="The sale's values, where they are not the row's.")


class Comparison(Result):
    comparables: list[Sale]


class Comparisons(FileAnswer):
    results: list[Comparison | BadRow]


class Band(Shape):
    level: float
    low: Curve
    high: Curve


class Dependence(FileAnswer):
    features: list[str]
    labels: list[str]
    grid: list[list[Value]]
    average: Curve
    band: Band = Field(description="The spread of the single-row curves.")
    support: list[int] | list[list[int]] = Field(description="The training sales at each point.")
    rows: int = Field(description="How many rows were averaged.")
    ice: list[Curve]


class Importances(Answer):
    measure: str
    error: float | None = Field(
        description="Held out. Null for an imported forest, whose importance is how far its answers move."
    )
    importance: list[Importance]


class Target(Shape):
    name: str
    label: str
    kind: Literal["number", "yes/no"]
    labels: list[str] = Field(description="A yes/no target's own words for no and yes.")
    link: Link
    currency: str


class Column(Shape):
    name: str
    label: str
    kind: Kind
    blank_share: float
    typical: Value
    ordered: bool | None = None
    label_count: int | None = None
    labels: list[str] | None = Field(None, description="Null where there are many: search /schema/COLUMN.")
    min: Value = None
    max: Value = None
    day_first: bool | None = None
    whole: bool | None = None
    decimal: str | None = None


class Ignored(Shape):
    name: str
    reason: str


class Schema(Answer):
    target: Target
    id: str | None
    date: str | None
    group: str | None
    group_titles: dict[str, str] = Field(description="Readable names for the group's labels.")
    keys: list[str]
    ask_for: list[str] = Field(description="What a person usually knows about a lot.")
    has_interval: bool
    has_comparables: bool
    columns: list[Column]
    ignored: list[Ignored]
    example: dict[str, Value]


class Label(Shape):
    label: str
    count: int
    group: str | None


class Labels(Answer):
    column: str
    matches: int
    labels: list[Label]


class Version(Shape):
    version: int
    live: bool
    trained_at: str
    learner: str
    simulated: bool
    target: str
    sales: int
    first_sale: str | None
    last_sale: str | None
    evaluation: Evaluation


class DamagedVersion(Shape):
    version: int
    live: bool
    damaged: str


class Listing(Shape):
    name: str
    live: int | None = Field(description="The version that answers.")
    versions: list[Version | DamagedVersion]
    refused: str | None = Field(
        None, description="Why the version promoted last is not the one that answers."
    )


class Models(Shape):
    models: list[Listing]


class Status(Shape):
    status: str
