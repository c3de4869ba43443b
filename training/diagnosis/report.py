"""An examination as one self-contained page."""

from pathlib import Path

from hammerprice.answers.descriptions import describe_schema
from hammerprice.values import format_day
from training.diagnosis.examination import Examination
from training.diagnosis.findings import findings_of
from training.judging.leaks import LEAK
from training.page import standalone_page

OWN_FILES = ("report.css", "fits.js", "columns.js", "report.js")


def report_page(found: Examination, source: str) -> str:
    """`source` names the files that the sales came from."""
    sales, days = found.given, found.given.days
    data = {
        "source": source,
        "sales": len(sales),
        "column_count": len(sales.schema.columns),
        "period": None if days is None else [format_day(days[0]), format_day(days[-1])],
        "notes": sales.notes,
        "target": describe_schema(found.model)["target"],
        "findings": findings_of(found),
        "evaluation": found.model.manifest.evaluation,
        "ladder": found.ladder,
        "misses": found.misses,
        "effects": found.effects,
        "columns": found.columns,
        "leak": LEAK,
    }
    folder = Path(__file__).parent / "page"
    return standalone_page(f"Report on {source}", data, [folder / name for name in OWN_FILES])
