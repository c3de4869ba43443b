"""The models that this worker serves, kept in step with the registry, which it only reads."""

import asyncio
import threading
import time
from dataclasses import dataclass, replace
from typing import NamedTuple

from cachetools import LRUCache

from app.logs import log
from app.queries import Choice
from app.replies import Busy
from app.settings import Settings
from hammerprice.answers.answering import answer
from hammerprice.answers.dependence import partial_dependence
from hammerprice.bundle import MANIFEST
from hammerprice.errors import DamagedBundle, HammerpriceError
from hammerprice.model import Model
from hammerprice.questions import (
    ComparablesQuestion,
    CurveQuestion,
    ExplainQuestion,
    PriceQuestion,
)
from hammerprice.registry import Registry

RETRY_POLLS = 20  # a refused version may only have been half copied


class Stamp(NamedTuple):
    """Tells bundles apart, even where a model was deleted and its numbers began again."""

    name: str
    version: int
    written: int | None


@dataclass(frozen=True)
class Served:
    model: Model
    stamp: Stamp


@dataclass(frozen=True)
class Refusal:
    reason: str
    stamp: Stamp | None
    retry_at: float


@dataclass(frozen=True)
class Holding:
    """One name of the registry, as last seen."""

    versions: tuple[int, ...] = ()
    live: Served | None = None
    refusal: Refusal | None = None  # why `live` is not the version that the registry names


class Shelf:
    """`holdings` is replaced whole, so a request that has taken a model keeps that one to its end."""

    def __init__(self, settings: Settings) -> None:
        self._own = Registry(settings.models)
        self.registry = self._own if settings.demo_models is None else Registry(settings.demo_models)
        self.holdings: dict[str, Holding] = {}
        self._seconds = settings.reload_seconds
        self._pinned = LRUCache[Stamp, Served](settings.pinned_versions)
        self._pinning = threading.Lock()  # guards `_pinned`; never held during a load
        self._loading = threading.Lock()

    def open(self) -> None:
        """The first load. Raises unless something can be served."""
        self.refresh()
        self.registry.choose(next(iter(self.holdings), None))
        if not self.live_models():
            raise DamagedBundle(
                " ".join(each.refusal.reason for each in self.holdings.values() if each.refusal)
            )

    def live_models(self) -> list[Model]:
        return [holding.live.model for holding in self.holdings.values() if holding.live]

    def at_hand(self, choice: Choice) -> Served | None:
        """The model chosen, unless it must be loaded first."""
        holdings = self.holdings
        name = next(iter(holdings)) if choice.model is None and len(holdings) == 1 else choice.model
        if name is None or name not in holdings:
            raise Busy(f"{self.registry.choose(name)} is being loaded.")  # or the registry says what is wrong
        holding = holdings[name]
        if holding.live and choice.version in (None, holding.live.model.version):
            return holding.live
        if choice.version is None:
            raise Busy(f"No version of {name} is loaded. {holding.refusal and holding.refusal.reason}")
        with self._pinning:
            return self._pinned.get(self._stamp(name, choice.version))

    def pin(self, choice: Choice) -> Served:
        """Load a version that is not live. Blocks."""
        with self._loading:
            served = self.at_hand(choice)
            if served is None:
                served = self._load(self._stamp(self.registry.choose(choice.model), choice.version or 0))
                with self._pinning:
                    self._pinned[served.stamp] = served
        return served

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(self._seconds)
            try:
                await asyncio.to_thread(self.refresh)
            except Exception:  # the models at hand still answer, and the next poll may succeed
                log.exception("The registry could not be read.")

    def refresh(self) -> None:
        before = self.holdings
        if self.registry is not self._own and self._own.names():
            self.registry, before = self._own, {}
        # A registry that looks empty is more likely unmounted than meant to be, so nothing is dropped.
        if names := self.registry.names():
            self.holdings = {name: self._follow(name, before.get(name, Holding())) for name in names}
        with self._pinning:
            for stamp in [each for each in self._pinned if each != self._stamp(each.name, each.version)]:
                del self._pinned[stamp]

    def _follow(self, name: str, holding: Holding) -> Holding:
        versions, refusal, stamp = tuple(self.registry.versions(name)), holding.refusal, None
        try:
            stamp = self._stamp(name, self.registry.live(name))
            if holding.live and holding.live.stamp == stamp:
                return Holding(versions, holding.live)
            if refusal and refusal.stamp == stamp and time.monotonic() < refusal.retry_at:
                return replace(holding, versions=versions)
            served = self._load(stamp)
        except HammerpriceError as error:
            if refusal is None or refusal.reason != str(error):
                log.error("%s", error)
            retry_at = time.monotonic() + RETRY_POLLS * self._seconds
            return Holding(versions, holding.live, Refusal(str(error), stamp, retry_at))
        log.info("Version %d of %s is live.", stamp.version, name)
        return Holding(versions, served)

    def _stamp(self, name: str, version: int) -> Stamp:
        try:
            return Stamp(
                name, version, (self.registry.root / name / str(version) / MANIFEST).stat().st_mtime_ns
            )
        except OSError:
            return Stamp(name, version, None)

    def _load(self, stamp: Stamp) -> Served:
        model = self.registry.load(stamp.name, stamp.version)
        _warm(model)
        return Served(model, stamp)


def _warm(model: Model) -> None:
    """Ask every kind of question once, so that no caller waits for a kernel."""
    rows = [dict.fromkeys(model.schema.names) | model.manifest.example]
    questions = [PriceQuestion.ask(), ExplainQuestion.ask(), ExplainQuestion.ask(method="shapley")]
    for question in [*questions, *([ComparablesQuestion.ask()] if model.history.has_sales else [])]:
        answer(model, rows, question).document()
    numbers = [column.name for column in model.schema.columns if column.kind != "category"]
    partial_dependence(model, rows, CurveQuestion.ask(feature=(*numbers, *model.schema.names)[:1], points=2))
