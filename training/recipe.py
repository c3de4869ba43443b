"""What is known about one data set, and how to learn from it: a TOML file, never code."""

import textwrap
import tomllib
from pathlib import Path
from typing import Literal

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, ValidationError

from hammerprice.errors import InvalidOption
from hammerprice.saving import write_text
from hammerprice.schema import Link
from hammerprice.values import DecimalMark

SHIPPED = Path(__file__).parent / "recipes"


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ColumnRecipe(Section):
    kind: Literal["number", "date", "category", "identifier"] | None = None
    label: str = ""
    blank_below: float | None = None
    blank_values: tuple[float, ...] = ()
    order: tuple[str, ...] = ()
    monotone: Literal["rising", "falling"] | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    circumstance: bool = False  # it tells of this lot or sale, not of its kind, so a blank is never filled
    year_made: bool = False  # with the sale date, it gives the lot's age
    number_in_label: bool = False  # the first number in its label is a feature too
    alike_by_prefix: bool = False  # labels that start alike are priced alike, as PC200 and PC220 are
    own_curves: bool = False  # each label has a price trend of its own, by date and by year made
    differs_by_kind: bool = False  # a label means something else for each label of those columns
    family: str = ""  # columns of one family stand in for one another, and are shuffled together


class ForestRecipe(Section):
    """What is left out follows from the learner and the number of sales."""

    trees: int | None = Field(default=None, ge=1, le=5_000)
    rows_per_tree: PositiveInt | None = None
    features_per_split: float | None = Field(default=None, gt=0, le=1)  # a share
    leaf_size: PositiveInt | None = None


class BoostedRecipe(Section):
    trees: int | None = Field(default=None, ge=1, le=20_000)
    learning_rate: float | None = Field(default=None, gt=0, le=1)
    leaves: int | None = Field(default=None, ge=2, le=4_096)
    features_per_split: float | None = Field(default=None, gt=0, le=1)
    leaf_size: PositiveInt | None = None


class Recipe(Section):
    name: str | None = None  # the model's default name
    recognise: tuple[str, ...] = ()  # a shipped recipe is chosen for a file that has all of these columns
    target: str | None = None
    id: str | None = None
    date: str | None = None
    link: Link | None = None
    currency: str = ""
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # columns that look like leaks but are known before the sale
    keys: tuple[str, ...] = ()
    group: str | None = None
    ask_for: tuple[str, ...] = ()
    keep_sales: bool = True
    learner: str | None = None  # by default the blend, or the forest for a yes/no target
    target_statistics: bool = True
    recent_years: float | None = Field(
        default=None, gt=0
    )  # learn from no sale older than this, counted from the last
    seed: int = Field(default=0, ge=0, lt=2**32)
    forest: ForestRecipe = ForestRecipe()
    boosted: BoostedRecipe = BoostedRecipe()
    columns: dict[str, ColumnRecipe] = Field(default_factory=dict)

    def column(self, name: str) -> ColumnRecipe:
        return self.columns.get(name) or ColumnRecipe()


def shipped_recipes() -> dict[str, Path]:
    return {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}


def load_recipe(name_or_file: str | Path) -> Recipe:
    path = shipped_recipes().get(str(name_or_file), Path(name_or_file))
    try:
        return Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        shipped = ", ".join(shipped_recipes())
        raise InvalidOption(
            f"Cannot open the recipe {path}: {error.strerror}. Give a TOML file or one of: {shipped}."
        ) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InvalidOption(f"The recipe {path} is not valid TOML: {error}.") from error
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise InvalidOption(f"The recipe {path} needs mending. {faults}.") from error


def save_recipe(recipe: Recipe, path: Path, comment: str) -> None:
    heading = "".join(f"# {line}\n" for line in textwrap.wrap(comment, 100))
    write_text(path, f"{heading}\n{tomli_w.dumps(recipe.model_dump(exclude_defaults=True))}")
