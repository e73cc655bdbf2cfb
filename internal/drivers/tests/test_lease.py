import asyncio
from contextlib import suppress

import pytest
from conftest import until

from jumpset_drivers.lease import Gate
from jumpset_drivers.lock import Lock

STRATEGY = "gitops.jumpstarter.dev/recycle-strategy"


class Pod:
    """An exporter behind a gate, which notes each beginning and end with the lock's holder at that moment."""

    def __init__(self, target, machine, home):
        self.target, self.told = target, []
        self.gate = Gate(Lock(machine.cluster, machine.name), home, machine.flashing)
        self.hear, self.served = self.gate.hear, 0

    async def run(self):
        while True:
            await self.gate.serve(self)
            self.served += 1

    async def begin(self, lease):
        self.told.append(("begin", lease, self.target.lock["lease"]))

    async def end(self):
        self.told.append(("end", self.target.lock["lease"]))

    async def serves(self, lease):
        self.hear(lease)
        await until(lambda: self.told[-1:] == [("begin", lease, lease)])

    async def finishes(self):
        served = self.served
        self.hear("")
        await until(lambda: self.served > served)

    async def polls(self):
        """Returns once it has read the lock a few more times."""
        reads = self.target.lock_reads
        await until(lambda: self.target.lock_reads > reads + 3)


@pytest.fixture
async def pod(target, machine, tmp_path):
    pod = Pod(target, machine, tmp_path)
    running = asyncio.create_task(pod.run())
    yield pod
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running


def reuse(target):
    target.vm["metadata"]["annotations"][STRATEGY] = "InPlaceReuse"


async def test_a_lease_has_the_lock_from_before_its_session_until_after_it(pod, target, tmp_path):
    target.lock["booted"] = "kept"
    await pod.serves("a")
    assert (tmp_path / ".leased").exists()
    await until((tmp_path / ".pulse").exists)
    await pod.finishes()
    assert pod.told == [("begin", "a", "a"), ("end", "a")]
    assert target.lock == {"pod": "pod-uid", "lease": "", "ended": False, "dirty": "Used", "epoch": 1, "booted": "kept"}
    assert not (tmp_path / ".leased").exists()


@pytest.mark.parametrize(
    ("lock", "words"),
    [
        ({}, "not on offer"),
        ({"pod": "pod-uid", "dirty": "Used"}, "has yet to be reset"),
        ({"pod": "pod-uid", "dirty": "Used", "lease": "a", "ended": True}, "has yet to be reset"),
        (None, "answers 404"),
    ],
)
async def test_a_lease_waits_until_it_can_have_the_vm(pod, target, caplog, lock, words):
    target.lock = lock
    pod.hear("b")
    await pod.polls()
    assert (pod.told, target.lock) == ([], lock)
    assert caplog.text.count(words) == 1
    target.lock = {"pod": "pod-uid"}
    await pod.serves("b")


@pytest.mark.parametrize("closed", [{"next": "pod-uid"}, {"lease": "a", "ended": True}, None])
@pytest.mark.parametrize("opened", [{"pod": "pod-uid"}, {"lease": "a"}])
async def test_an_exporter_takes_leases_once_its_vm_is_on_offer_or_leased(pod, target, closed, opened):
    target.lock = closed
    waiting = asyncio.create_task(pod.gate.await_vm())
    await pod.polls()
    assert not waiting.done()
    target.lock = opened
    await waiting


async def test_an_exporter_says_once_why_it_cannot_see_the_lock(pod, target, caplog):
    target.token = "another"
    waiting = asyncio.create_task(pod.gate.await_vm())
    await until(lambda: "answers 401" in caplog.text)
    target.token = "token"
    await waiting
    assert caplog.text.count("The exporter waits") == 1


async def test_the_watcher_wins_if_it_closes_the_lock_first(pod, target):
    target.overtaking = {"pod": ""}
    pod.hear("a")
    await pod.polls()
    assert (pod.told, target.lock) == ([], {"pod": ""})


async def test_a_switch_to_exit_and_replace_needs_no_watcher(pod, target):
    reuse(target)
    for lease in "ab":
        await pod.serves(lease)
        await pod.finishes()
    target.vm["metadata"]["annotations"][STRATEGY] = "ExitAndReplace"
    pod.hear("c")
    await pod.polls()
    assert (pod.told[-1], target.lock["epoch"]) == (("end", "b"), 2)


async def test_a_lease_that_follows_with_no_gap_is_served_once_the_first_is_known_to_have_ended(pod, target):
    reuse(target)
    await pod.serves("a")
    pod.hear("b")
    await pod.polls()
    assert pod.told == [("begin", "a", "a")]
    target.lock["ended"] = True
    await pod.serves("b")
    assert pod.told == [("begin", "a", "a"), ("end", "a"), ("begin", "b", "b")]


async def test_the_shortest_gap_ends_a_lease(pod, target):
    reuse(target)
    await pod.serves("a")
    pod.hear("")
    await pod.serves("b")


async def test_a_new_pod_resumes_the_holder_whichever_lease_is_named(pod, target):
    target.lock = {"lease": "a", "dirty": "Used"}
    pod.hear("b")
    await pod.polls()
    assert pod.told == [("begin", "a", "a")]


async def test_a_lock_that_could_not_be_given_back_holds_up_no_later_lease(pod, target):
    reuse(target)
    await pod.serves("a")
    target.token = "another"
    await pod.finishes()
    assert target.lock["lease"] == "a"
    target.token = "token"
    await pod.serves("b")


async def test_a_flash_that_is_being_finished_keeps_the_lock(pod, target, machine):
    await pod.serves("a")
    async with machine.flashing:
        await pod.finishes()
    assert target.lock["lease"] == "a"


async def test_a_drain_waits_only_while_a_lease_has_the_lock(pod, target):
    await pod.serves("a")
    assert target.budget == {"minAvailable": 1, "selector": {"matchLabels": {"gitops.jumpstarter.dev/vm": "vm"}}}
    await pod.finishes()
    assert target.budget == {"minAvailable": 1}
