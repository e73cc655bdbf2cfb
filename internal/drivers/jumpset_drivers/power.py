"""A VM's power switch. Its runStrategy is Manual, so it runs only from a start to the next stop."""

import asyncio
import time
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus

from . import trouble
from .cluster import CDI, KUBEVIRT, POLL, SUBRESOURCES, Cluster, DriverError, Object, RefusedError

SHUTDOWN = 60.0
"""Seconds until the power is cut, unless the pool gives its own. A Windows preference would wait an hour."""

SWITCHING = 600.0
"""Seconds for KubeVirt to take a request, or to clear an instance away."""

STARTING = 3600.0
"""Seconds for a start, which may have to fill the VM's disks first."""


@dataclass(frozen=True)
class State:
    vm: Object
    instance: Object | None

    def _asked_to(self, action: str) -> bool:
        requests = self.vm.get("status", {}).get("stateChangeRequests") or []
        return any(request["action"] == action for request in requests)

    @property
    def phase(self) -> str:
        return str((self.instance or {}).get("status", {}).get("phase", ""))

    @property
    def start_pending(self) -> bool:
        return self._asked_to("Start")

    @property
    def finished(self) -> bool:
        """A guest that has powered itself off leaves an instance that still holds its disks."""
        return self.phase in ("Succeeded", "Failed")

    @property
    def alive(self) -> bool:
        """The instance runs or is on its way, and has not been told to stop."""
        if self.instance is None or self.finished:
            return False
        return "deletionTimestamp" not in self.instance["metadata"] and not self._asked_to("Stop")

    @property
    def switched_on(self) -> bool:
        return self.start_pending or self.alive


@dataclass(eq=False)
class Machine:
    cluster: Cluster
    name: str
    switch: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held by whoever is changing the power, or needs it to stay off."""
    flashing: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def _instance_path(self) -> str:
        return self.cluster.path(KUBEVIRT, "virtualmachineinstances", self.name)

    async def state(self) -> State:
        # KubeVirt drops a start request once the instance exists, so in this order one of them is seen.
        vm = await self.cluster.ask("GET", self.cluster.path(KUBEVIRT, "virtualmachines", self.name))
        return State(vm, await self.cluster.find(self._instance_path))

    async def runs(self) -> bool:
        return (await self.state()).phase == "Running"

    async def on(self) -> None:
        """Returns once the VM runs. After an error KubeVirt goes on trying, until the power is switched off."""
        async with self.switch:
            patience = trouble.Patience("the VM cannot start", SWITCHING)
            while not (await self.state()).switched_on:
                refusal = await self._request("start", {})
                patience.bear("", refusal)
                await asyncio.sleep(POLL)

        patience = trouble.Patience("the VM cannot start", STARTING)
        while not ((state := await self.state()).alive and state.phase == "Running"):
            if not state.switched_on:
                raise DriverError(f"the VM has stopped before it ran ({state.phase or 'switched off'})")
            if state.instance and state.finished:
                await self._clear(state.instance)
            patience.bear(await self._trouble(state), f"it is {state.vm['status'].get('printableStatus')}")
            await asyncio.sleep(POLL)

    async def off(self) -> None:
        async with self.switch:
            await self.shut_down()

    async def shut_down(self) -> None:
        """Returns once there is no instance and no pending start. The caller holds the switch."""
        state = await self.state()
        grace = state.vm["spec"]["template"]["spec"].get("terminationGracePeriodSeconds", SHUTDOWN)
        cut_at = time.monotonic() + grace
        patience = trouble.Patience("the VM does not stop", grace + SWITCHING)
        while state.instance or state.start_pending:
            refusal = await self._step_down(state, cut=time.monotonic() >= cut_at)
            patience.bear("", refusal or f"its instance is {state.phase}")
            await asyncio.sleep(POLL)
            state = await self.state()

    async def _step_down(self, state: State, *, cut: bool) -> str:
        if state.instance is None or (state.finished and state.start_pending):
            # KubeVirt refuses to stop a VM whose start is waiting for its disks.
            path = self.cluster.path(KUBEVIRT, "virtualmachines", self.name, "status")
            await self.cluster.ask("PATCH", path, {"status": {"stateChangeRequests": None}})
        elif state.finished:
            await self._clear(state.instance)
        elif cut and state.instance["spec"].get("terminationGracePeriodSeconds") != 0:
            return await self._request("stop", {"gracePeriod": 0})
        elif state.alive:
            return await self._request("stop", {})
        return ""

    async def _clear(self, finished: Object) -> None:
        await self.cluster.delete(self._instance_path, {"preconditions": {"uid": finished["metadata"]["uid"]}})

    async def _request(self, action: str, options: Object) -> str:
        """Returns why KubeVirt has not taken it, if that is only because the VM is changing."""
        try:
            await self.cluster.ask(
                "PUT", self.cluster.path(SUBRESOURCES, "virtualmachines", self.name, action), options
            )
        except RefusedError as refusal:
            if refusal.status not in (HTTPStatus.CONFLICT, HTTPStatus.INTERNAL_SERVER_ERROR):
                raise
            return str(refusal)
        return ""

    async def _trouble(self, state: State) -> str:
        for template in [] if state.instance else state.vm["spec"].get("dataVolumeTemplates", []):
            name = template["metadata"]["name"]
            if words := trouble.of_volume(await self.cluster.find(self.cluster.path(CDI, "datavolumes", name))):
                return f"disk {name}: {words}"
        return trouble.of_machine(state.vm, state.instance)


@cache
def machine(kubeconfig: str, namespace: str, name: str) -> Machine:
    """All the drivers of a VM share its switch."""
    return Machine(Cluster(kubeconfig, namespace), name)
