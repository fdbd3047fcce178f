from dragoman.engine.scheduling.queue import Capacity, FairQueue, Submission
from dragoman.engine.task import Task

PLENTY = Capacity(rows=100, tokens=10_000)


def queued(*submissions):
    queue, submissions = (
        FairQueue(),
        [Submission([Task([0] * length, 5) for length in lengths]) for lengths in submissions],
    )
    for submission in submissions:
        queue.add(submission)
    return queue, submissions


def lengths(queued_tasks):
    return [len(queued.task.source) for queued in queued_tasks]


def test_submissions_take_turns_and_give_their_longest_first():
    queue, _ = queued([1, 3, 2], [10])
    assert lengths(queue.take(PLENTY, 100)) == [3, 10, 2, 1]
    assert queue.waiting_rows == 0


def test_a_task_that_does_not_fit_keeps_its_turn():
    queue, _ = queued([50], [1])
    assert queue.take(Capacity(rows=10, tokens=49), 10) == []
    assert lengths(queue.take(Capacity(rows=1, tokens=99), 10)) == [50]


def test_an_empty_batch_takes_one_task_of_any_length():
    queue, _ = queued([50, 50])
    assert lengths(queue.take(Capacity(rows=10, tokens=5, empty=True), 10)) == [50]


def test_a_cancelled_submission_is_dropped():
    queue, (first, _) = queued([1, 2], [3])
    first.future.cancel()
    assert lengths(queue.take(PLENTY, 100)) == [3]
    assert queue.waiting_rows == 0


def test_outcomes_come_back_in_the_order_given():
    queue, (submission,) = queued([1, 3, 2])
    for taken in queue.take(PLENTY, 100):
        assert not submission.future.done()
        submission.finish(taken.index, len(taken.task.source))
    assert submission.future.result() == [1, 3, 2]


def test_callers_get_equal_work_whatever_their_beams_and_submissions():
    queue = FairQueue()
    for _ in range(5):
        queue.add(Submission([Task([0] * 2, 5, beams=4)] * 50, caller="greedy for work"))
    queue.add(Submission([Task([0], 5)] * 50))
    taken = lengths(queue.take(PLENTY, 48))
    assert (taken.count(2), taken.count(1)) == (4, 32)


def test_a_callers_retries_pass_its_later_windows():
    queue = FairQueue()
    queue.add(Submission([Task([0], 5)] * 50, caller="one"))
    queue.add(Submission([Task([0] * 2, 5)] * 2, caller="one"))
    assert lengths(queue.take(PLENTY, 3)) == [2, 2, 1]


def test_a_stream_of_new_callers_does_not_starve_an_old_one():
    queue, _ = queued([9, 9])
    taken = []
    for _ in range(20):
        queue.add(Submission([Task([0] * 3, 5)]))
        taken += lengths(queue.take(PLENTY, 1))
    assert taken.count(9) == 2
