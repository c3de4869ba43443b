"""A folder of models: NAME/1, NAME/2, ... and a pointer to each one's live version.

Every change is one rename, made under a lock, so a reader never needs the lock and a crash leaves the
registry either before the change or after it.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from hammerprice.bundle import read_bundle, read_manifest, write_bundle
from hammerprice.errors import DamagedBundle, HammerpriceError, InvalidOption, UnknownModel
from hammerprice.model import Model
from hammerprice.parts.manifest import Manifest
from hammerprice.suggestions import did_you_mean
from hammerprice.values import quote

POINTER = "live.json"
SCRATCH = ".scratch"
_NAME = re.compile(r"\w[\w.-]{0,63}")
_VERSION = re.compile(r"[1-9][0-9]{0,8}")


class Pointer(BaseModel):
    """Until the first promotion there is no pointer file, and the first version is live."""

    live: int
    before: tuple[int, ...] = ()  # the versions that were live earlier, oldest first
    highest_removed: int = 0  # so that a number never names two models


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InvalidOption(
            f"{quote(name)} cannot name a model. Use up to 64 letters, digits, '.', '-' or '_'."
        )
    return name


class Registry:
    def __init__(self, root: Path | str | None = None) -> None:
        self.root = Path(root or os.environ.get("HAMMERPRICE_MODELS") or "models")

    def names(self) -> list[str]:
        return sorted(name for name in _listing(self.root) if self.versions(name))

    def versions(self, name: str) -> list[int]:
        folders = _listing(self.root / name) if _NAME.fullmatch(name) else []
        return sorted(int(folder) for folder in folders if _VERSION.fullmatch(folder))

    def choose(self, name: str | None) -> str:
        """The model meant. The name may be left out when there is only one."""
        names = self.names()
        if not names:
            raise UnknownModel(f"There is no model in {self.root}. Train one with `hammerprice train FILE`.")
        if name is None and len(names) > 1:
            raise InvalidOption(f"There are several models: {', '.join(names)}. Name the one you mean.")
        if name is not None and name not in names:
            hint = did_you_mean(name, names) or f" There is: {', '.join(names)}."
            raise UnknownModel(f"There is no model named {quote(name)}.{hint}")
        return name or names[0]

    def live(self, name: str) -> int:
        return self._pointer(name).live

    def load(self, name: str | None = None, version: int | None = None) -> Model:
        name = self.choose(name)
        version = self.live(name) if version is None else version
        return read_bundle(self._folder(name, version), name, version)

    def manifest(self, name: str, version: int) -> Manifest:
        return read_manifest(self._folder(name, version))

    def publish(self, name: str, model: Model, *, promote: bool = False) -> Model:
        """Store the name's next version, and return it as read back. A first version goes live."""
        with self._changing() as scratch:
            self._keep_simulated_apart(model)
            versions = self.versions(check_name(name))
            version = max(versions[-1], self._pointer(name).highest_removed) + 1 if versions else 1
            staged = scratch / name / str(version)
            staged.mkdir(parents=True)
            write_bundle(model, staged)
            published = read_bundle(staged, name, version)
            _flush(staged)
            if (self.root / name).exists():
                _move(staged, self.root / name / str(version))
            else:
                _flush(staged.parent)
                _move(staged.parent, self.root / name)
            if promote and versions:
                self._go_live(scratch, name, version)
        return published

    def promote(self, name: str, version: int | None = None) -> int:
        """Make a version live, by default the newest. A damaged one is refused."""
        with self._changing() as scratch:
            version = self.versions(self.choose(name))[-1] if version is None else version
            self.load(name, version)
            self._go_live(scratch, name, version)
        return version

    def rollback(self, name: str) -> int:
        """Go back to the version that was live before this one."""
        with self._changing() as scratch:
            pointer, versions = self._pointer(name), self.versions(name)
            before = list(pointer.before)
            while before and (before[-1] not in versions or before[-1] == pointer.live):
                before.pop()
            if not before:
                raise InvalidOption(f"No earlier live version of {name} is left. Promote the one you want.")
            self.load(name, before[-1])
            self._point(scratch, name, pointer, live=before[-1], before=tuple(before[:-1]))
        return before[-1]

    def remove(self, name: str, version: int) -> None:
        with self._changing() as scratch:
            folder, pointer = self._folder(name, version), self._pointer(name)
            if version == pointer.live:
                raise InvalidOption(
                    f"Version {version} of {name} is live. Promote another before removing it."
                )
            self._point(scratch, name, pointer, highest_removed=max(version, pointer.highest_removed))
            _move(folder, scratch / "removed")

    def _folder(self, name: str, version: int) -> Path:
        versions = self.versions(name)
        if version not in versions:
            raise UnknownModel(
                f"{self.choose(name)} has no version {version}. It has {', '.join(map(str, versions))}."
            )
        return self.root / name / str(version)

    def _pointer(self, name: str) -> Pointer:
        versions = self.versions(name) or self.versions(self.choose(name))
        try:
            return Pointer.model_validate_json((self.root / name / POINTER).read_bytes())
        except FileNotFoundError:
            return Pointer(live=versions[0])
        except (OSError, ValidationError) as error:
            raise DamagedBundle(
                f"{name}/{POINTER} cannot be read. Delete it, then promote a version."
            ) from error

    def _go_live(self, scratch: Path, name: str, version: int) -> None:
        pointer = self._pointer(name)
        if version != pointer.live:
            self._point(scratch, name, pointer, live=version, before=(*pointer.before, pointer.live))

    def _point(self, scratch: Path, name: str, pointer: Pointer, **changes: object) -> None:
        (scratch / POINTER).write_text(pointer.model_copy(update=changes).model_dump_json())
        _flush(scratch / POINTER)
        _move(scratch / POINTER, self.root / name / POINTER)

    def _keep_simulated_apart(self, model: Model) -> None:
        if model.manifest.provenance.simulated and not all(
            self.manifest(name, self.live(name)).provenance.simulated for name in self.names()
        ):
            raise InvalidOption(
                f"{self.root} holds real models. Keep a simulated one in a folder of its own."
            )

    @contextmanager
    def _changing(self) -> Iterator[Path]:
        """The lock, and an empty scratch folder on the same file system. Clears what a killed writer left."""
        from filelock import FileLock  # readers need not pay for its import

        scratch = self.root / SCRATCH
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with FileLock(self.root / ".lock"):
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                try:
                    yield scratch
                finally:
                    shutil.rmtree(scratch, ignore_errors=True)
        except OSError as error:
            raise HammerpriceError(
                f"Cannot write to {self.root}: {error.strerror or error}. Check its space and permissions."
            ) from error


def _listing(folder: Path) -> list[str]:
    try:
        return [entry.name for entry in folder.iterdir()]
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []


def _move(source: Path, destination: Path) -> None:
    source.replace(destination)
    _flush(destination.parent)


def _flush(path: Path) -> None:
    """A new name survives a power cut only once its folder has been synced."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
