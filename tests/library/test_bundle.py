import contextlib
import hashlib
import json
import random
import shutil
import subprocess
import sys

import numpy as np
import pytest

from hammerprice.answers.answering import answer
from hammerprice.bundle import FORMAT, read_bundle
from hammerprice.errors import DamagedBundle
from hammerprice.questions import ComparablesQuestion, ExplainQuestion, PriceQuestion


@pytest.fixture
def bundle(registry_folder, tmp_path):
    return shutil.copytree(
        registry_folder / "bulldozers" / "1", tmp_path / "m" / "1", copy_function=shutil.copyfile
    )


def seal(bundle, edit=lambda manifest: None):
    """Make the checksums agree with altered files, as a faulty writer would."""
    manifest = json.loads((bundle / "manifest.json").read_text())
    for name in manifest["checksums"]:
        manifest["checksums"][name] = hashlib.sha256((bundle / name).read_bytes()).hexdigest()
    edit(manifest)
    (bundle / "manifest.json").write_text(json.dumps(manifest))
    (bundle / "manifest.sha256").write_text(
        hashlib.sha256((bundle / "manifest.json").read_bytes()).hexdigest()
    )


def test_a_bundle_is_read_only_json_and_plain_arrays(registry_folder):
    for path in (registry_folder / "bulldozers" / "1").iterdir():
        assert not path.stat().st_mode & 0o222
        if not path.name.startswith("manifest."):
            assert np.load(path, allow_pickle=False).dtype != object


def test_any_file_cut_short_changed_or_missing_is_refused(bundle):
    for path in bundle.iterdir():
        whole = path.read_bytes()
        for damaged in (whole[: len(whole) // 2], whole[:-2] + bytes([whole[-2] ^ 1]) + whole[-1:], None):
            path.unlink()
            if damaged is not None:
                path.write_bytes(damaged)
            with pytest.raises(DamagedBundle, match="m/1 is refused"):
                read_bundle(bundle, "m", 1)
        path.write_bytes(whole)
    assert read_bundle(bundle, "m", 1).version == 1


def test_a_newer_format_asks_for_an_upgrade(bundle):
    seal(bundle, lambda manifest: manifest.update(format=FORMAT + 1, model=None))
    with pytest.raises(DamagedBundle, match="Upgrade"):
        read_bundle(bundle, "m", 1)


@pytest.mark.parametrize(
    "name", ["history.listed", "history.starts", "history.cells", "completion.profile_of"]
)
@pytest.mark.parametrize("index", [-7, 2**30])
def test_an_index_out_of_range_is_refused(bundle, name, index):
    array = np.load(bundle / f"{name}.npy")
    array[1] = index
    np.save(bundle / f"{name}.npy", array)
    seal(bundle)
    with pytest.raises(DamagedBundle):
        read_bundle(bundle, "m", 1)


def test_a_feature_of_a_column_that_is_not_there_is_refused(bundle):
    seal(bundle, lambda manifest: manifest["model"]["features"][0].update(columns=[999]))
    with pytest.raises(DamagedBundle):
        read_bundle(bundle, "m", 1)


def spoil(array, chance):
    """One wrong word anywhere in the array, or a wrong shape."""
    if chance.random() < 0.5 or not array.size:
        return chance.choice([array[:-1], array[..., :-1], array.ravel(), array[:0], array[None]])
    start = chance.randrange(max(array.nbytes // 4, 1)) * 4
    part = array.reshape(-1).view(np.uint8)[start : start + 4]
    part[:] = np.array([chance.choice([-1, 0, 1, 70_000, 2**31 - 1])], np.int32).view(np.uint8)[: len(part)]
    return array


def test_a_wrong_array_is_refused_or_harmless(bundle, lots):
    chance = random.Random(0)
    for path in sorted(bundle.glob("*.npy")) * 6:
        whole = path.read_bytes()
        np.save(path, spoil(np.atleast_1d(np.load(path)), chance))
        seal(bundle)
        with contextlib.suppress(DamagedBundle), np.errstate(all="ignore"):
            model = read_bundle(bundle, "m", 1)
            for question in (PriceQuestion(), ExplainQuestion(top=1), ComparablesQuestion(k=1)):
                assert len(answer(model, lots[:20], question).records()) == 20
        path.write_bytes(whole)


def test_a_json_row_is_priced_without_pandas_or_a_learner(registry_folder):
    script = (
        "import sys; from hammerprice.registry import Registry; from hammerprice.answers.answering import *\n"
        "model = Registry(sys.argv[1]).load()\n"
        "predict(model, [model.manifest.example], PriceQuestion()).document()\n"
        "print(sorted({'pandas', 'pyarrow', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, registry_folder], text=True) == "[]\n"
