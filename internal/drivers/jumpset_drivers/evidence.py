"""What a VM can show of a failure."""

from .cluster import SUBRESOURCES, DriverError
from .power import Machine


async def boot_log(machine: Machine) -> bytes:
    """Returns all that the guest has written to its serial port since power-on, also after it has stopped itself."""
    cluster, instance = machine.cluster, (await machine.state()).instance
    if not instance:
        raise DriverError("the VM is off, and its log has gone with it; fetch that before `j power off`")
    pods = cluster.path("v1", "pods")
    found = await cluster.ask("GET", f"{pods}?labelSelector=kubevirt.io/created-by%3D{instance['metadata']['uid']}")
    if not found["items"]:
        raise DriverError("the VM has no pod, and so no log")
    newest = max(found["items"], key=lambda pod: pod["metadata"]["creationTimestamp"])
    return await cluster.fetch("GET", f"{pods}/{newest['metadata']['name']}/log?container=guest-console-log")


async def screenshot(machine: Machine) -> bytes:
    """Returns a PNG."""
    if not await machine.runs():
        raise DriverError("the VM is off, so it has no screen")
    cluster = machine.cluster
    return await cluster.fetch(
        "GET", cluster.path(SUBRESOURCES, "virtualmachineinstances", machine.name, "vnc", "screenshot")
    )
