import asyncio
import random

import pytest
from conftest import until
from target import condition

from jumpset_drivers import power, trouble
from jumpset_drivers.cluster import DriverError


def is_off(target):
    return target.instance is None and {"action": "Start"} not in target.requests


@pytest.mark.parametrize("seed", range(5))
async def test_any_order_leaves_the_vm_as_the_last_command_says(target, machine, seed):
    choices = random.Random(seed)
    for _ in range(12):
        if target.phase == "Running" and choices.random() < 0.4:
            await target.end_guest(choices.choice(["Succeeded", "Failed"]))
            assert not await machine.runs()
        if choices.random() < 0.5:
            await machine.on()
            assert target.phase == "Running"
            assert await machine.runs()
        else:
            await machine.off()
            assert is_off(target)
            assert not await machine.runs()


async def test_on_leaves_a_running_vm_alone(target, machine):
    await machine.on()
    await machine.on()
    assert target.boots == ["image"]


async def test_on_waits_out_a_stop_that_is_under_way(target, machine):
    await machine.on()
    target.update_stop("vm", {})
    await machine.on()
    assert (target.phase, len(target.boots)) == ("Running", 2)


async def test_on_clears_an_instance_that_has_ended_before_its_request(target, machine):
    await machine.on()
    await target.end_guest("Failed")
    target.requests = [{"action": "Start"}]
    await machine.on()
    assert target.phase == "Running"


async def test_off_takes_back_a_start_that_waits_for_its_disks(target, machine):
    target.slow_volumes.add("vm-root")
    starting = asyncio.create_task(machine.on())
    await until(lambda: target.volumes)
    await machine.off()
    with pytest.raises(DriverError, match="switched off"):
        await starting
    target.slow_volumes.clear()
    for _ in range(5):
        await target.step()
    assert is_off(target)


async def test_off_is_a_clean_shutdown(target, machine):
    await machine.on()
    await machine.off()
    assert target.stops == [{}]


async def test_off_cuts_the_power_of_a_guest_that_does_not_shut_down(target, machine, monkeypatch):
    monkeypatch.setattr(power, "SHUTDOWN", 0.05)
    target.ignores_acpi = True
    await machine.on()
    await machine.off()
    assert is_off(target)
    assert target.stops[-1] == {"gracePeriod": 0}


async def test_the_pools_own_grace_period_counts(target, machine):
    target.vm["spec"]["template"]["spec"]["terminationGracePeriodSeconds"] = 0
    await machine.on()
    await machine.off()
    assert target.stops == [{"gracePeriod": 0}]


@pytest.mark.parametrize(
    "trouble",
    [
        condition("Synchronized", "False", "FailedCreate", "pods is forbidden: exceeded quota: vms"),
        condition("Synchronized", "False", "ImagePullBackOff", "Back-off pulling image tools"),
        condition("PodScheduled", "False", "Unschedulable", "0/1 nodes are available"),
    ],
)
async def test_a_vm_that_cannot_start_gives_kubevirts_reason(target, machine, trouble):
    target.instance_trouble = trouble
    with pytest.raises(DriverError, match=f"the VM cannot start: {trouble['reason']}: {trouble['message']}"):
        await machine.on()
    await machine.off()
    assert is_off(target)


async def test_a_disk_that_cannot_be_made_gives_cdis_reason_and_no_secret(target, machine):
    message = 'Get "https://me:pw@example.com/os.img?sig=secret": 404'
    target.volume_trouble["vm-root"] = {"conditions": [condition("Running", "False", "Error", message)]}
    with pytest.raises(DriverError) as error:
        await machine.on()
    assert str(error.value) == 'the VM cannot start: disk vm-root: Error: Get "https://example.com/os.img": 404'


async def test_trouble_that_passes_is_no_error(target, machine, monkeypatch):
    monkeypatch.setattr(trouble, "PATIENCE", 600)
    target.instance_trouble = condition("PodScheduled", "False", "Unschedulable")
    starting = asyncio.create_task(machine.on())
    await until(lambda: target.instance and "conditions" in target.instance["status"])
    target.instance_trouble = None
    await starting
    assert target.phase == "Running"


async def test_no_wait_is_endless(target, machine, monkeypatch):
    monkeypatch.setattr(power, "STARTING", 0)
    target.slow_volumes.add("vm-root")
    target.vm["status"]["printableStatus"] = "Provisioning"
    with pytest.raises(DriverError, match="after 0 s, it is Provisioning"):
        await machine.on()
