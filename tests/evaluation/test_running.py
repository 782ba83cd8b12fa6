import io
import os
import select
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context, get_start_method
from pathlib import Path

import pytest

import cuelearn as cl
from cuelearn.evaluation import _jobs
from cuelearn.evaluation._jobs import Runner
from tests.evaluation.tables import HAND_WRITTEN, cues, untimed

SLOW_RUN = """
import os, sys, time
import cuelearn as cl

class Slow:
    def fit(self, X, y):
        os.write(1, b"fitting\\n")
        time.sleep(100)

    def predict(self, X): ...

if __name__ == "__main__":
    try:
        cl.cross_validate(Slow(), {"x": range(20)}, [0, 1] * 10, n_jobs=int(sys.argv[1]))
    except KeyboardInterrupt:
        print("stopped")
"""


class Job:
    n_fits = 1

    def __init__(self, run):
        self.run = run


class Terminal(io.StringIO):
    def isatty(self):
        return True


def experiments(**where):
    data, tree = cues(60, missing=0.1), cl.C45Classifier(grouping=True)
    learners = [tree, cl.RuleClassifier(), cl.parse_model(HAND_WRITTEN)]
    nested = cl.ForwardSearchClassifier(learner=cl.C45Classifier(), folds=2)
    results = [
        cl.cross_validate(nested, data, folds=2, **where),
        cl.compare(learners, data, folds=3, repeats=2, **where),
        cl.compare(learners, data, test=cues(30, seed=1), **where),
        cl.search_subsets(tree, data, folds=3, **where),
        cl.forward_search(tree, data, folds=3, **where),
        cl.search_subsets(tree, data, folds=2, max_features=1, metric="auc", **where),
        cl.size_curve(cl.TreeClassifier(), data, [2, 3], folds=2, **where),
        cl.learning_curve(tree, data, sizes=[10, 30], folds=3, **where),
    ]
    return list(map(untimed, results))


@pytest.fixture(scope="module")
def expected():
    return experiments()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_worker_processes_give_the_same_results(expected):
    assert experiments(n_jobs=2) == expected


@pytest.mark.parametrize(
    "make",
    [lambda: ThreadPoolExecutor(3), lambda: ProcessPoolExecutor(1, get_context("spawn"))],
    ids=["threads", "spawned process"],
)
@pytest.mark.slow
def test_an_executor_gives_the_same_results(expected, make):
    with make() as executor:
        assert experiments(executor=executor) == expected


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_results(expected, tmp_path):
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
    )
    with cluster, distributed.Client(cluster) as client:
        assert experiments(executor=client.get_executor()) == expected
        there = cl.cross_validate(cl.C45Classifier(), cues(), executor=client)
        assert there.to_records() == cl.cross_validate(cl.C45Classifier(), cues()).to_records()
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert len(counts) == 2 and all(counts.values())


def test_a_failure_cancels_the_jobs_that_wait():
    started, release = [], threading.Event()

    def fail():
        raise cl.DataError("no good")

    jobs = [Job(fail), *[Job(lambda: started.append(release.wait(10)))] * 5]
    with ThreadPoolExecutor(1) as executor:
        with pytest.raises(cl.DataError, match="no good"):
            Runner("test", executor=executor).run(jobs)
        release.set()
    assert len(started) <= 1


@pytest.fixture
def slow_run(tmp_path):
    """Start a run that would take many minutes, and return it once its workers are busy."""
    processes = []

    def start(n_jobs):
        (tmp_path / "slow.py").write_text(SLOW_RUN)
        process = subprocess.Popen(
            [sys.executable, tmp_path / "slow.py", str(n_jobs)],
            env=os.environ | {"PYTHONPATH": str(Path(cl.__file__).parents[1])},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        processes.append(process)
        for _ in range(n_jobs):
            assert select.select([process.stdout], [], [], 60)[0]
            assert process.stdout.readline() == b"fitting\n"
        return process

    yield start
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.slow
def test_ctrl_c_stops_a_run_at_once_and_silently(slow_run, n_jobs):
    process = slow_run(n_jobs)
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    assert process.communicate(timeout=30) == (b"stopped\n", b"")  # workers hold the pipes too


@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.slow
def test_workers_do_not_outlive_a_killed_run(slow_run):
    process = slow_run(2)
    process.kill()
    assert process.communicate(timeout=30)[0] == b""


class Killed(cl.Learner):
    def learn(self, data):
        os._exit(9)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(get_start_method() != "fork", reason="a worker must find this module")
def test_a_killed_worker_ends_in_a_clear_error():
    with pytest.raises(cl.CuelearnError, match=r"worker process stopped.*n_jobs=1"):
        cl.cross_validate(Killed(), cues(), n_jobs=2)


class Doubtful(cl.MajorityClassifier):
    def learn(self, data):
        cl.cross_validate(cl.MajorityClassifier(), cues(group=[0, 1] * 60), folds=[0, 1, 2] * 40)
        return super().learn(data)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif(get_start_method() != "fork", reason="a worker must find this module")
def test_the_workers_warnings_are_issued_once_at_the_callers_line():
    with pytest.warns(cl.CuelearnWarning) as caught:
        cl.cross_validate(Doubtful(), cues(), folds=3, n_jobs=2)
    (warning,) = (each for each in caught if each.category is cl.CuelearnWarning)
    assert warning.filename == __file__ and "group 0" in str(warning.message)


@pytest.mark.parametrize(
    ("stream", "progress", "quiet_seconds", "shown"),
    [
        (Terminal, None, 0, True),
        (Terminal, None, 60, False),
        (Terminal, False, 0, False),
        (io.StringIO, None, 0, False),
        (io.StringIO, True, 60, True),
    ],
)
def test_when_a_progress_bar_is_shown(monkeypatch, stream, progress, quiet_seconds, shown):
    monkeypatch.setattr(sys, "stderr", stream())
    monkeypatch.setattr(_jobs, "_QUIET_SECONDS", quiet_seconds)
    cl.search_subsets(cl.C45Classifier(), cues(), progress=progress)
    assert ("/150 " in sys.stderr.getvalue()) == shown


def test_the_bar_appears_during_a_long_first_job(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(_jobs, "_QUIET_SECONDS", 0.05)

    def watch():
        deadline = time.monotonic() + 20
        while not sys.stderr.getvalue() and time.monotonic() < deadline:
            time.sleep(0.02)
        return sys.stderr.getvalue()

    assert "0/1" in Runner("test", progress=None).run([Job(watch)])[0]


def test_tqdm_is_needed_only_if_a_bar_is_asked_for(monkeypatch):
    monkeypatch.setitem(sys.modules, "tqdm", None)
    monkeypatch.setattr(sys, "stderr", Terminal())
    assert cl.cross_validate(cl.C45Classifier(), cues()).error < 0.3
    with pytest.raises(cl.MissingExtraError, match=r"\[progress\]"):
        cl.cross_validate(cl.C45Classifier(), cues(), progress=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_jobs": 0}, "at least 1 or -1"),
        ({"executor": 4}, "concurrent.futures executor"),
        ({"n_jobs": 2, "executor": ThreadPoolExecutor(1)}, "not both"),
        ({"progress": "yes"}, "True or False"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(cl.SettingError, match=message):
        cl.cross_validate(cl.C45Classifier(), cues(), **options)
