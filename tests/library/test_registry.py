import errno
import itertools
import os
import shutil
import signal
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from hammerprice.errors import DamagedBundle, HammerpriceError, InvalidOption, UnknownModel
from hammerprice.registry import Registry


@pytest.fixture
def registry(tmp_path, model):
    """Versions 1, 2 and 3 of `m`, with 1 live."""
    registry = Registry(tmp_path / "models")
    for _ in range(3):
        registry.publish("m", model)
    return registry


def state(registry):
    return {name: (registry.versions(name), registry.load(name).version) for name in registry.names()}


def test_only_a_first_version_goes_live_by_itself(registry, model):
    assert state(registry) == {"m": ([1, 2, 3], 1)}
    assert registry.publish("m", model, promote=True).version == registry.live("m") == 4


def test_rollback_retraces_promotions(registry):
    assert [registry.promote("m"), registry.promote("m", 2)] == [3, 2]
    assert [registry.rollback("m"), registry.rollback("m")] == [3, 1]
    with pytest.raises(InvalidOption, match="No earlier"):
        registry.rollback("m")


def test_the_live_version_cannot_be_removed_and_a_number_is_never_reused(registry, model):
    with pytest.raises(InvalidOption, match="live"):
        registry.remove("m", 1)
    registry.remove("m", 3)
    assert registry.publish("m", model).version == 4


def test_a_damaged_version_is_not_promoted(registry):
    next((registry.root / "m" / "3").glob("*.npy")).unlink()
    with pytest.raises(DamagedBundle):
        registry.promote("m")
    assert registry.live("m") == 1


def test_publishers_at_once_get_a_version_each(registry, model):
    with ThreadPoolExecutor(4) as pool:
        published = pool.map(lambda _: Registry(registry.root).publish("m", model).version, range(4))
    assert sorted(published) == [4, 5, 6, 7]


@pytest.mark.parametrize("name", ["m", "new"])
def test_a_kill_at_any_write_leaves_the_registry_as_it_was_or_complete(registry, model, name):
    before = state(registry)
    for fatal in itertools.count(1):
        with warnings.catch_warnings(action="ignore"):  # the child touches none of this process's threads
            child = os.fork()
        if not child:
            syncs = itertools.count(1)
            os.fsync = lambda _: next(syncs) == fatal and os.kill(os.getpid(), signal.SIGKILL)  # noqa: B023
            try:
                registry.publish(name, model)
            finally:
                os._exit(0)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1])
        if registry.versions(name) != before.get(name, [[]])[0]:
            break
        assert registry.names() == ["m"]
    assert fatal > 10
    assert state(registry) == before | {name: ([1, 2, 3, 4], 1) if name == "m" else ([1], 1)}
    registry.publish(name, model)
    assert {path.name for path in registry.root.iterdir()} <= {"m", name, ".lock"}


def test_a_full_disk_changes_nothing(registry, model, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    files = set(registry.root.rglob("*"))
    monkeypatch.setattr(os, "fsync", full)
    for change in (lambda: registry.publish("m", model, promote=True), lambda: registry.promote("m")):
        with pytest.raises(HammerpriceError, match="No space left"):
            change()
    assert set(registry.root.rglob("*")) == files


@pytest.mark.parametrize("name", ["../m", "m/1", ".scratch", "", "m\n"])
def test_a_name_is_never_a_path(registry, model, name):
    with pytest.raises(InvalidOption):
        registry.publish(name, model)
    with pytest.raises(UnknownModel):
        registry.load(name)


def test_a_name_is_needed_only_among_several_models(registry):
    assert registry.load().name == "m"
    shutil.copytree(registry.root / "m", registry.root / "n")
    with pytest.raises(InvalidOption, match="m, n"):
        registry.load()


def test_a_simulated_model_cannot_join_real_ones(registry, model):
    manifest = replace(model.manifest, provenance=replace(model.manifest.provenance, simulated=True))
    with pytest.raises(InvalidOption, match="real models"):
        registry.publish("m", replace(model, manifest=manifest))
