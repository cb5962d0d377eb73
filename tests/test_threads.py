"""Batches on several threads: their order, their errors, and leaving early."""

import random
import threading
import time
from itertools import count

import pytest

from firstcopy.threads import side_by_side


def dawdle(number):
    time.sleep(random.Random(number).random() / 1000)
    return number


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_turns_are_taken_in_order_by_the_thread_that_made_the_item(threads):
    taken = []

    def in_turn(made):
        number, maker = made
        taken.append(dawdle(number))
        return maker == threading.get_ident()

    def make(number):
        return dawdle(number), threading.get_ident()

    with side_by_side(range(200), make, in_turn, threads) as results:
        assert list(results) == [True] * 200
    assert taken == list(range(200))


@pytest.mark.parametrize("failing", ["read", "make", "in_turn"])
def test_an_error_comes_after_all_before_it_and_no_turn_follows(failing):
    taken, got = [], []

    def step(name):
        def run(number):
            if name == failing and number >= 20:
                raise ValueError(number)
            if name == "in_turn":
                taken.append(number)
            return dawdle(number)

        return run

    work = side_by_side(map(step("read"), count()), step("make"), step("in_turn"), 4)
    with pytest.raises(ValueError, match=r"^20$"), work as results:
        got.extend(results)
    assert got == taken == list(range(20))


def test_a_large_item_is_not_made_beside_earlier_ones():
    done = []

    def make(number):
        return len(done) == dawdle(number)

    def in_turn(was_alone):
        done.append(was_alone)

    with side_by_side(range(60), make, in_turn, 4, lambda number: number % 3 == 0) as results:
        assert len(list(results)) == 60
    assert all(done[::3])


def test_a_stray_stop_iteration_is_not_the_end():
    with pytest.raises(RuntimeError), side_by_side([1], lambda _: next(iter(())), str, 2) as made:
        list(made)


@pytest.mark.parametrize("wanted", range(4))
def test_leaving_early_ends_every_thread(wanted):
    before = set(threading.enumerate())
    with side_by_side(count(), dawdle, dawdle, 4) as results:
        assert [next(results) for _ in range(wanted)] == list(range(wanted))
    assert set(threading.enumerate()) <= before
