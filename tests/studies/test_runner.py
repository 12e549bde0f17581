import types

import pytest
from distributed import LocalCluster

from graphomics import studies
from graphomics.studies import runner


@pytest.fixture
def toy(tmp_path, monkeypatch):
    log = tmp_path / "log"

    def run(name, x):
        with log.open("a") as file:
            file.write(f"{x} ")
        return {"inverse": 1 / x}

    toy = types.SimpleNamespace(xs=[0, 2, 4], revisions={}, calls=lambda: log.read_text().split())
    toy.STUDY = studies.Study(
        lambda: [{"name": "007", "x": x} for x in toy.xs],
        run,
        lambda settings: toy.revisions.get(settings["x"]),
    )
    monkeypatch.setattr(runner, "RESULTS", tmp_path)
    monkeypatch.setattr(runner, "_module", lambda name: toy)
    return toy


def test_a_failure_is_a_row_and_text_settings_stay_text(toy):
    studies.run("toy", jobs=1)
    rows = studies.load("toy")
    assert rows["error"][0] == "ZeroDivisionError: division by zero"
    assert rows["inverse"][1:].tolist() == [0.5, 0.25]
    assert set(rows["name"]) == {"007"}


def test_only_new_stale_or_retried_runs_are_repeated(toy):
    studies.run("toy", jobs=1)
    toy.xs.append(5)
    toy.revisions[2] = "changed"
    assert studies.status("toy") == {"done": 2, "pending": 2, "stale": 1}
    assert studies.load("toy")["x"].tolist() == [0, 4]
    studies.run("toy", jobs=1)
    studies.run("toy", jobs=1, retry=True)
    assert toy.calls() == ["0", "2", "4", "2", "5", "0"]
    assert studies.load("toy")["x"].tolist() == [0, 2, 4, 5]


def test_an_interrupted_study_keeps_its_finished_rows(toy):
    def interrupted(name, x):
        if x == 4:
            raise KeyboardInterrupt
        return {"inverse": 1.0}

    toy.STUDY = studies.Study(toy.STUDY.plan, interrupted, toy.STUDY.depends)
    with pytest.raises(KeyboardInterrupt):
        studies.run("toy", jobs=1)
    assert studies.status("toy") == {"done": 2, "pending": 1, "stale": 0}


def test_recheck_notices_a_changed_number(toy, tmp_path):
    studies.run("toy", jobs=1)
    table = tmp_path / "toy.csv"
    table.write_text(table.read_text().replace(",0.25,", ",0.3,"))
    studies.recheck("toy", {"inverse": 0.06}, x=4)
    with pytest.raises(AssertionError, match=r"inverse was 0\.3"):
        studies.recheck("toy", {"inverse": 0.04}, x=4)


def test_a_dask_cluster_gives_the_same_table(toy):
    studies.run("local", jobs=1)
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=False, **options) as cluster:
        studies.run("dask", scheduler=cluster.scheduler_address)
    assert studies.load("dask").equals(studies.load("local"))


@pytest.mark.parametrize("name", studies.names())
def test_no_stored_row_is_stale_or_missing(name):
    status = studies.status(name)
    assert (status["stale"], status["pending"]) == (0, 0), "run `make studies`"
