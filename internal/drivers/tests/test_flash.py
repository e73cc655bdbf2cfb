import asyncio

import pytest
from conftest import until
from target import RIGHTS, condition

from jumpset_drivers import evidence, flash, tunnel
from jumpset_drivers.cluster import DriverError
from jumpset_drivers.console import Console
from jumpset_drivers.lock import Lock


async def chunks(*parts):
    for part in parts:
        if isinstance(part, Exception):
            raise part
        yield part


@pytest.fixture
def proxy(target):
    return flash.Proxy("https://" + target.address, target.ca)


@pytest.fixture
async def root(machine):
    await machine.on()
    return await flash.disk(machine, "root")


async def assert_as_it_was(target):
    await target.step()
    assert (target.phase, target.stops) == ("Running", [])
    assert target.contents == {"vm-root": "image", "vm-data": "image"}
    assert list(target.volumes) == ["vm-root", "vm-data"]


async def test_a_file_boots_from_a_disk_like_the_pools(target, machine, root, proxy):
    await root.upload(chunks(b"new ", b"image"), proxy)
    assert target.instance is None
    await machine.on()
    assert target.boots == ["image", "new image"]
    assert sorted(target.volumes) == ["vm-data", "vm-root"]

    made = target.volumes["vm-root"]
    assert made["spec"]["storage"] == {"resources": {"requests": {"storage": "3Gi"}}, "storageClassName": "fast"}
    # By these the watcher knows it for the replica's own, and for a flashed one.
    assert made["metadata"]["labels"] == {"gitops.jumpstarter.dev/replica": "vm"}
    assert [owner["uid"] for owner in made["metadata"]["ownerReferences"]] == ["vm-uid"]
    assert "gitops.jumpstarter.dev/disk-revision" not in made["metadata"]["annotations"]
    assert made["metadata"]["annotations"]["kept"] == "yes"


async def test_a_url_needs_no_proxy_and_no_earlier_disk(target, machine):
    await (await flash.disk(machine, "root")).download("https://example.com/os.qcow2")
    await machine.on()
    assert target.boots == ["https://example.com/os.qcow2"]


async def test_a_guest_that_has_powered_off_does_not_hold_the_disk(target, root):
    await target.end_guest("Succeeded")
    await root.download("https://example.com/os.img")
    assert target.contents["vm-root"] == "https://example.com/os.img"


async def test_a_named_disk_with_the_size_of_its_source(target, machine, proxy):
    with pytest.raises(DriverError, match="run `j power on` once"):
        await flash.disk(machine, "data")
    await machine.on()
    await (await flash.disk(machine, "data")).upload(chunks(b"data"), proxy)
    assert (target.contents["vm-root"], target.contents["vm-data"]) == ("image", "data")
    assert target.volumes["vm-data"]["spec"]["storage"] == {"resources": {"requests": {"storage": "7Gi"}}}


@pytest.mark.parametrize(
    ("name", "says"),
    [("tools", "tools is a container disk"), ("shared", "no disk shared .* root, data$"), ("typo", "no disk typo")],
)
async def test_only_the_vms_own_volumes_are_flashed(machine, name, says):
    with pytest.raises(DriverError, match=says):
        await flash.disk(machine, name)


async def test_cdi_may_name_its_proxy(target, root):
    with pytest.raises(DriverError, match=r"set storage\.uploadProxyURL"):
        await root.upload(chunks(b"new"), flash.Proxy())
    await assert_as_it_was(target)

    target.cdi = {"uploadProxyURL": target.address, "uploadProxyCA": target.ca}
    await root.upload(chunks(b"new"), flash.Proxy())
    assert target.contents["vm-root"] == "new"


@pytest.mark.parametrize(
    ("parts", "says"),
    [([b"x" * 101], "CDI answers 400: effective image size"), ([b"half", OSError("lost")], "broke off")],
)
async def test_a_failed_upload_changes_nothing(target, root, proxy, parts, says):
    with pytest.raises(DriverError, match="the disk is as it was.*" + says):
        await root.upload(chunks(*parts), proxy)
    await assert_as_it_was(target)


async def test_an_unknown_proxy_gets_no_image(target, root, proxy):
    with pytest.raises(DriverError, match=r"CERTIFICATE_VERIFY_FAILED.*storage\.uploadProxyCA"):
        await root.upload(chunks(b"new"), flash.Proxy(proxy.url))
    await assert_as_it_was(target)


@pytest.mark.parametrize(
    "status",
    [
        {"restartCount": 1, "conditions": [condition("Running", "False", "Error", "expected 200, got 404")]},
        {"conditions": [condition("Bound", "False", "ErrExceededQuota", "exceeded quota")]},
    ],
)
async def test_a_failed_download_changes_nothing(target, root, status):
    target.volume_trouble["vm-root.flash"] = status
    with pytest.raises(DriverError, match="the disk is as it was: .*" + status["conditions"][0]["message"]):
        await root.download("https://example.com/typo")
    await assert_as_it_was(target)


async def test_a_client_that_leaves_early_changes_nothing(target, root):
    target.slow_volumes.add("vm-root.flash")
    flashing = asyncio.create_task(root.download("https://example.com/os.img"))
    await until(lambda: "vm-root.flash" in target.volumes)
    flashing.cancel()
    await asyncio.wait([flashing])
    await assert_as_it_was(target)


async def test_one_that_leaves_late_gets_the_whole_flash_before_the_next_start(target, machine, root):
    flashing = asyncio.create_task(root.download("https://example.com/os.img"))
    await until(lambda: target.stops)
    flashing.cancel()
    await machine.on()
    assert target.boots == ["image", "https://example.com/os.img"]


async def test_a_second_flash_of_a_disk_waits_for_the_first(target, root):
    await asyncio.gather(root.download("https://example.com/1"), root.download("https://example.com/2"))
    assert target.contents["vm-root"] == "https://example.com/2"


async def test_the_role_has_no_right_to_spare(target, machine, root, proxy):
    output = Console(machine).output()
    await anext(output)
    await output.aclose()
    await (await flash.disk(machine, "data")).upload(chunks(b"data"), proxy)
    await machine.on()
    await target.end_guest("Failed")
    target.requests = [{"action": "Start"}]
    await machine.off()
    await Lock(machine.cluster, machine.name).opens()
    await Lock(machine.cluster, machine.name).take("a", "")
    reader, writer = await asyncio.open_connection(tunnel.HOST, tunnel.listen(machine, 7))
    await reader.read()
    writer.close()
    await machine.on()
    await evidence.boot_log(machine)
    await evidence.screenshot(machine)
    assert target.used == RIGHTS
