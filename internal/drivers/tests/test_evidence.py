import asyncio

import pytest

from jumpset_drivers import evidence, tunnel
from jumpset_drivers.cluster import DriverError


async def test_the_log_outlasts_the_guest_and_the_screen_does_not(target, machine):
    await machine.on()
    assert [await evidence.boot_log(machine), await evidence.screenshot(machine)] == [b"boot 1 \xff", b"\x89PNG"]
    await target.end_guest("Succeeded")
    assert await evidence.boot_log(machine) == b"boot 1 \xff"
    with pytest.raises(DriverError, match="no screen"):
        await evidence.screenshot(machine)
    await machine.off()
    with pytest.raises(DriverError, match="before `j power off`"):
        await evidence.boot_log(machine)


async def test_vnc_is_a_port(machine):
    await machine.on()
    reader, writer = await asyncio.open_connection(tunnel.HOST, tunnel.listen_for(machine, "vnc"))
    assert await reader.read() == b"RFB 003.008\n"
    writer.close()
