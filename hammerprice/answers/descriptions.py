"""What a model accepts, leans on and is, as JSON documents."""

from dataclasses import asdict

import numpy as np

from hammerprice.answers.results import Record
from hammerprice.errors import DamagedBundle, UnknownModel
from hammerprice.model import Model
from hammerprice.parts.census import Tally
from hammerprice.parts.manifest import Manifest
from hammerprice.registry import Registry
from hammerprice.schema import Column
from hammerprice.values import format_day, label_key

LABELS_LISTED = 100  # a column with more is searched instead
FIELDS_ASKED = 6


def describe_schema(model: Model) -> Record:
    schema, manifest, target = model.schema, model.manifest, model.schema.target
    leading = [each.columns[0] for each in manifest.evaluation.importance] or schema.names
    return {
        "model": model.identity,
        "target": {
            "name": target.column.name,
            "label": target.column.label,
            "kind": "yes/no" if target.is_yes_no else "number",
            "labels": target.column.labels,
            "link": target.link,
            "currency": target.currency,
        },
        "id": schema.id_column,
        "date": schema.date_column,
        "group": schema.group_column,
        "group_titles": _group_titles(model),
        "keys": schema.key_columns,
        "ask_for": schema.ask_for or leading[:FIELDS_ASKED],
        "has_interval": model.calibration is not None,
        "has_comparables": model.history.has_sales,
        "columns": [_describe_column(*each) for each in zip(schema.columns, manifest.census, strict=True)],
        "ignored": [{"name": name, "reason": reason} for name, reason in schema.ignored],
        "example": manifest.example,
    }


def _group_titles(model: Model) -> dict[str, str]:
    """Groups are often codes, such as BL. A wordier column that pairs off with them spells them out."""
    schema = model.schema
    if schema.group_column is None:
        return {}
    group, spellings = schema[schema.group_column], []
    for at, column in enumerate(schema.columns):
        if len(column.labels) == len(group.labels):
            cells = model.history.cells[:, [schema.position(group.name), at]]
            pairs = np.unique(cells[(cells >= 0).all(axis=1)], axis=0).astype(np.int64)
            if len(pairs) == len(set(pairs[:, 0])) == len(set(pairs[:, 1])) == len(group.labels):
                spellings.append({group.labels[code]: column.labels[own] for code, own in pairs.tolist()})
    return max(spellings, key=lambda titles: sum(map(len, titles.values())), default={})


def _describe_column(column: Column, tally: Tally) -> Record:
    def show(cell: float | None) -> object:
        return None if cell is None else column.show(cell)

    common = {
        "name": column.name,
        "label": column.label,
        "kind": column.kind,
        "blank_share": tally.blank_share,
        "typical": show(tally.typical),
    }
    if column.kind == "category":
        labels = column.labels if len(column.labels) <= LABELS_LISTED else None
        return common | {"ordered": column.ordered, "label_count": len(column.labels), "labels": labels}
    span = {"min": show(tally.least), "max": show(tally.most)}
    if column.kind == "date":
        return common | span | {"day_first": column.day_first}
    return common | span | {"whole": tally.whole, "decimal": column.decimal}


def search_labels(model: Model, name: str, text: str = "", limit: int = 20) -> Record:
    """Labels that hold the text: the exact one, then those that start with it, each lot commonest first."""
    schema, wanted = model.schema, label_key(text)
    column = schema[name]
    groups = schema[schema.group_column].labels if schema.group_column else ()
    ranks = {
        int(code): (key != wanted, not key.startswith(wanted))
        for key, code in column.codes.items()
        if wanted in key
    }
    found = [each for each in model.manifest.census[schema.position(name)].labels if each[0] in ranks]
    found.sort(key=lambda each: ranks[each[0]])
    labels = [
        {"label": column.labels[code], "count": count, "group": groups[group] if group >= 0 else None}
        for code, group, count in found[:limit]
    ]
    return {"model": model.identity, "column": column.name, "matches": len(found), "labels": labels}


def describe_importance(model: Model) -> Record:
    evaluation = model.manifest.evaluation
    importance = [asdict(each) for each in evaluation.importance]
    return {
        "model": model.identity,
        "measure": evaluation.measure,
        "error": evaluation.error,
        "importance": importance,
    }


def describe_versions(registry: Registry, name: str) -> list[Record]:
    """Oldest first. A version whose manifest cannot be read has only the reason, under `damaged`."""
    live, versions = registry.live(name), []
    for version in registry.versions(name):
        try:
            versions.append(describe_version(version, registry.manifest(name, version), live=version == live))
        except (DamagedBundle, UnknownModel) as error:
            versions.append({"version": version, "live": version == live, "damaged": str(error)})
    return versions


def describe_version(version: int, manifest: Manifest, *, live: bool) -> Record:
    provenance, days = manifest.provenance, manifest.sale_days
    evaluation = asdict(manifest.evaluation)
    del evaluation["importance"]
    return {
        "version": version,
        "live": live,
        "trained_at": provenance.trained_at,
        "learner": provenance.learner,
        "simulated": provenance.simulated,
        "target": manifest.schema.target.column.name,
        "sales": manifest.sales,
        "first_sale": days and format_day(days[0]),
        "last_sale": days and format_day(days[1]),
        "evaluation": evaluation,
    }
