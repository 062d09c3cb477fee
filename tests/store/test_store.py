import dataclasses
import threading

import numpy as np
import pytest

from labelmend import store
from labelmend.errors import InputError
from labelmend.features.matrices import Scale
from labelmend.parallel import start_workers
from labelmend.store import schemas


@pytest.fixture(params=["disk", "url"])
def root(request, tmp_path):
    return tmp_path if request.param == "disk" else store.locate(f"memory://{tmp_path.name}")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def make_run(target, text, **options):
    with store.new_folder(target, "run", **options) as draft:
        (draft / "a.txt").write_text(text)
        if text == "interrupted":
            raise KeyboardInterrupt


def test_a_file_appears_whole_and_is_not_replaced_unasked(root):
    with store.new_file(root / "a.txt") as draft:
        draft.write_text("first")
        assert not (root / "a.txt").exists()
    with pytest.raises(InputError, match="--overwrite"), store.new_file(root / "a.txt"):
        pass
    with pytest.raises(KeyboardInterrupt), store.new_file(root / "a.txt", overwrite=True) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert (names(root), (root / "a.txt").read_text()) == (["a.txt"], "first")


def test_a_folder_is_replaced_whole_or_not_at_all(root):
    make_run(root / "run", "first")
    with pytest.raises(InputError, match="already holds a run"):
        make_run(root / "run", "second")
    with pytest.raises(KeyboardInterrupt):
        make_run(root / "run", "interrupted", overwrite=True)
    assert (root / "run" / "a.txt").read_text() == "first"
    make_run(root / "run", "second", overwrite=True)
    assert (names(root), (store.open_folder(root / "run", "run") / "a.txt").read_text()) == (["run"], "second")


def test_a_users_own_folder_is_never_replaced(tmp_path):
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(InputError, match="not a labelmend run"):
        make_run(tmp_path, "first", overwrite=True)
    assert names(tmp_path) == ["thesis.txt"]


def test_opening_checks_kind_and_format(tmp_path):
    with pytest.raises(InputError, match="not a labelmend run"):
        store.open_folder(tmp_path, "run")
    store.write_json(tmp_path / "labelmend.json", {"kind": "run", "format": 99})
    with pytest.raises(InputError, match="holds a run, not a model"):
        store.open_folder(tmp_path, "model")
    with pytest.raises(InputError, match="newer labelmend"):
        store.open_folder(tmp_path, "run")


def test_objects_are_saved_as_arrays_and_json(tmp_path):
    store.save([Scale(np.eye(2, dtype=np.float32), np.ones(1), np.bool_(True))], tmp_path / "a.npz")
    [loaded] = store.load(tmp_path / "a.npz", list[schemas.Scale])
    np.testing.assert_array_equal(loaded.knots, np.eye(2, dtype=np.float32), strict=True)
    assert (type(loaded), loaded.flags_missing) == (Scale, True)
    with pytest.raises(InputError, match="damaged"):
        store.load(tmp_path / "a.npz", list[schemas.Levels])
    (tmp_path / "a.npz").write_bytes((tmp_path / "a.npz").read_bytes()[:50])
    with pytest.raises(InputError, match="damaged"):
        store.load(tmp_path / "a.npz", list[schemas.Scale])


def test_a_field_cannot_be_renamed_without_its_stored_name(tmp_path):
    class Stored(schemas.Part, tag="test"):
        old: int

    renamed = dataclasses.make_dataclass("Renamed", ["new"])
    with pytest.raises(TypeError, match="differ in"):
        store.stored(Stored)(renamed)
    store.save(store.stored(Stored, new="old")(renamed)(3), tmp_path / "a.npz")
    assert b'"old": 3' in np.load(tmp_path / "a.npz")["layout"].tobytes()
    assert store.load(tmp_path / "a.npz", Stored) == renamed(3)


def test_results_come_in_order_whichever_ends_first():
    def work(item, second_ended):
        if item == 0:
            assert second_ended.wait(10)
        second_ended.set()
        return item

    with start_workers(2) as workers:
        assert list(workers.map(work, range(9), threading.Event(), title="Counting")) == list(range(9))


def test_workers_run_only_a_little_ahead_and_pass_errors_on():
    items = iter(range(100))
    with start_workers(1) as workers, pytest.raises(ZeroDivisionError):
        list(workers.map(lambda item: 1 / item, items, title="Dividing"))
    assert next(items) < 5
    with pytest.raises(InputError, match="--jobs is 0"), start_workers(0):
        pass
