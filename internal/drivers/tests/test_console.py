import asyncio
from contextlib import aclosing

import pytest
from conftest import until

from jumpset_drivers.cluster import RefusedError
from jumpset_drivers.console import Console


async def test_it_waits_for_power_and_stays_through_a_cycle(machine):
    console = Console(machine)
    async with aclosing(console.output()) as output:
        first, *_ = await asyncio.gather(anext(output), console.send(b"early"), machine.on())
        assert [first, await anext(output)] == [b"boot 1", b"EARLY"]

        reading = asyncio.ensure_future(anext(output))
        await machine.off()
        await asyncio.gather(console.send(b"again"), machine.on())
        assert [await reading, await anext(output)] == [b"boot 2", b"AGAIN"]


@pytest.mark.parametrize("phase", ["Failed", "Running"])
async def test_it_outlasts_a_guest_that_has_gone(target, machine, phase):
    await machine.on()
    await target.end_guest(phase)
    target.status_lags = True
    async with aclosing(Console(machine).output()) as output:
        reading = asyncio.ensure_future(anext(output))
        await until(lambda: target.console_tries > 1 or reading.done())
        await machine.off()
        target.status_lags = False
        await machine.on()
        assert await reading == b"boot 2"


async def test_it_ends_when_somebody_else_takes_it(machine):
    await machine.on()
    async with aclosing(Console(machine).output()) as first, aclosing(Console(machine).output()) as second:
        await anext(first)
        assert await asyncio.gather(anext(first, "ended"), anext(second)) == ["ended", b"boot 1"]


async def test_a_refusal_is_no_wait(target, machine):
    target.token = "rotated"
    with pytest.raises(RefusedError, match="401"):
        await anext(Console(machine).output())
