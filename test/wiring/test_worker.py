import threading

import pytest

from grid_astar_planner.wiring.preparing import CpuBudget
from grid_astar_planner.wiring.worker import Worker


def test_a_map_that_changes_every_two_seconds_gets_a_twentieth_of_a_core():
    budget, now, busy = CpuBudget(), 0.0, 0.0
    while now < 3600:
        now, busy = now + 0.6, busy + 0.6
        now += max(budget.rest_after(0.6, now), 1.4)
    assert busy / now == pytest.approx(0.05, rel=0.02)


def test_the_first_map_and_goal_are_prepared_without_a_rest():
    budget = CpuBudget()
    assert budget.rest_after(0.6, 100.0) == budget.rest_after(0.1, 100.1) == 0


def test_wakes_during_a_run_build_no_backlog():
    began, go_on, runs = threading.Semaphore(0), threading.Event(), []

    def work():
        runs.append(1)
        began.release()
        go_on.wait()

    worker = Worker(work).start()
    worker.wake()
    began.acquire()
    for _ in range(100):
        worker.wake()
    go_on.set()
    began.acquire()
    assert not worker.woken.is_set()
    worker.close()
    assert len(runs) == 2


def test_an_exception_on_the_thread_is_not_lost():
    began = threading.Event()

    def fail():
        began.set()
        raise ZeroDivisionError

    worker = Worker(fail).start()
    worker.wake()
    began.wait()
    worker.close()
    with pytest.raises(ZeroDivisionError):
        worker.wake()


def test_a_job_sees_the_latest_inputs_and_its_exception_goes_to_its_future():
    seen = []
    worker = Worker(lambda: seen.append('step'))
    failing = worker.submit(lambda: worker.post(seen.append, 'newer map') or 1 / 0)
    waiting = worker.submit(lambda: list(seen))
    worker.post(seen.append, 'map')
    worker.run()
    assert isinstance(failing.exception(0), ZeroDivisionError)
    assert (waiting.result(0), seen[-1]) == (['map', 'newer map'], 'step')


def test_a_stream_of_jobs_does_not_starve_the_step():
    done = []
    worker = Worker(lambda: done.append('step'))

    def job():
        done.append('job')
        if len(done) < 5:
            worker.submit(job)

    worker.submit(job)
    while worker.woken.is_set():
        worker.run()
    assert done == ['job', 'step'] * 3
