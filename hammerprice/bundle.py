"""A model on disk: a manifest and plain arrays, each with a checksum. Nothing in it is code."""

import hashlib
import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from hammerprice.ensemble import Ensemble
from hammerprice.errors import DamagedBundle, InvalidOption
from hammerprice.model import Model
from hammerprice.parts.completion import Completion
from hammerprice.parts.features import Features
from hammerprice.parts.history import History
from hammerprice.parts.intervals import Calibration
from hammerprice.parts.manifest import Manifest

# To raise the format: add one here, convert the older one as it is read, and add a bundle of the new
# format beside the released ones in tests/library/bundles. Those are never rewritten.
FORMAT = 1

MANIFEST, MANIFEST_CHECKSUM = "manifest.json", "manifest.sha256"
MAPPED_FROM = 1 << 20  # bytes; a mapping holds a descriptor, so small arrays are read instead


@dataclass(frozen=True)
class _Contents:
    format: int
    checksums: dict[str, str]  # SHA-256, by the name of each PART.ARRAY.npy
    model: Manifest


_CONTENTS = TypeAdapter(_Contents)


def write_bundle(model: Model, folder: Path) -> None:
    """Into an empty folder. Every byte is on the disk when this returns."""
    checksums = {}
    for part in ("completion", "features", "ensemble", "calibration", "history"):
        arrays = {} if getattr(model, part) is None else getattr(model, part).to_arrays()
        for name, array in arrays.items():
            path = folder / f"{part}.{name}.npy"
            with _new_file(path) as file:
                np.save(file, array, allow_pickle=False)
            checksums[path.name] = _checksum(path)
    with _new_file(folder / MANIFEST) as file:
        file.write(_CONTENTS.dump_json(_Contents(FORMAT, checksums, model.manifest)))
    with _new_file(folder / MANIFEST_CHECKSUM) as file:
        file.write(_checksum(folder / MANIFEST).encode())


def read_manifest(folder: Path) -> Manifest:
    with _refusing(folder):
        return _read_contents(folder).model


def read_bundle(folder: Path, name: str, version: int) -> Model:
    with _refusing(folder):
        contents = _read_contents(folder)
        parts: dict[str, dict[str, NDArray[Any]]] = {}
        with ThreadPoolExecutor() as pool:
            arrays = pool.map(
                _read_array, map(folder.joinpath, contents.checksums), contents.checksums.values()
            )
            for file, array in zip(contents.checksums, arrays, strict=True):
                part, array_name, _ = file.split(".")
                parts.setdefault(part, {})[array_name] = array
        manifest = contents.model
        completion = Completion.from_arrays(manifest.schema, parts["completion"])
        features = Features.build(manifest.schema, manifest.features, parts["features"]["tables"])
        ensemble = Ensemble.from_arrays(parts["ensemble"])
        if ensemble.n_features != len(features) or len(manifest.census) != len(manifest.schema.columns):
            raise DamagedBundle("Its parts disagree on the number of features or columns.")
        calibration = (
            Calibration.from_arrays(completion, parts["calibration"]) if "calibration" in parts else None
        )
        history = History.from_arrays(manifest.schema, parts["history"])
        return Model(manifest, completion, features, ensemble, calibration, history, name, version)


def _read_contents(folder: Path) -> _Contents:
    text = (folder / MANIFEST).read_bytes()
    document = json.loads(text)
    if document["format"] > FORMAT:
        raise DamagedBundle(
            f"Its format, {document['format']}, is newer than this release reads. Upgrade Hammerprice."
        )
    if hashlib.sha256(text).hexdigest() != (folder / MANIFEST_CHECKSUM).read_text().strip():
        raise _altered(MANIFEST)
    return _CONTENTS.validate_python(document)


def _read_array(path: Path, checksum: str) -> NDArray[Any]:
    if _checksum(path) != checksum:
        raise _altered(path.name)
    mapped = path.stat().st_size >= MAPPED_FROM
    array = np.asarray(np.load(path, mmap_mode="r" if mapped else None, allow_pickle=False))
    array.flags.writeable = False
    return array


def _altered(file: str) -> DamagedBundle:
    return DamagedBundle(f"{file} does not match its checksum. Copy the version again, or train a new one.")


@contextmanager
def _refusing(folder: Path) -> Iterator[None]:
    """Whatever is wrong with the files, the caller gets one kind of error, which names the version."""
    version = f"{folder.parent.name}/{folder.name}"
    try:
        yield
    except (DamagedBundle, InvalidOption) as error:
        raise DamagedBundle(f"The bundle {version} is refused. {error}") from error
    except OSError as error:
        file = Path(error.filename or "").name
        raise DamagedBundle(
            f"The bundle {version} is refused. Cannot read {file}: {error.strerror}."
        ) from error
    except (ValueError, LookupError, TypeError, EOFError) as error:
        raise DamagedBundle(
            f"The bundle {version} is refused. Its contents are malformed. Copy it again, or train a new one."
        ) from error


@contextmanager
def _new_file(path: Path) -> Iterator[BinaryIO]:
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
    path.chmod(path.stat().st_mode & ~0o222)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
