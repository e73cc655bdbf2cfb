"""The exporter's half of a VM's lock, whose format internal/contract/lock.go declares."""

import json
from contextlib import aclosing
from dataclasses import dataclass
from http import HTTPStatus

from .cluster import KUBEVIRT, Cluster, DriverError, Object, RefusedError

_LOCK = "gitops.jumpstarter.dev/lock"
_VM = "gitops.jumpstarter.dev/vm"
_STRATEGY = "gitops.jumpstarter.dev/recycle-strategy"


@dataclass(frozen=True)
class Lock:
    cluster: Cluster
    vm: str

    @property
    def _path(self) -> str:
        return self.cluster.path("policy/v1", "poddisruptionbudgets", "jumpset-lock." + self.vm)

    async def holder(self) -> str:
        """Returns the lease that has the VM, unless the watcher has seen it end."""
        return _holder(_decode(await self.cluster.find(self._path) or {}))

    async def opens(self) -> bool:
        """Waits a while for the VM to be on offer, or to have a lease that is to be resumed."""
        async with aclosing(self.cluster.watch(self._path)) as versions:
            async for stored in versions:
                lock = _decode(stored)
                if lock.get("pod") or _holder(lock):
                    return True
        return False

    async def take(self, lease: str, finished: str) -> str:
        """Returns the lease to serve: the one that has the VM already, unless that is finished, or else this one."""
        while True:
            stored, lock = await self._read()
            if _holder(lock) not in ("", finished):
                return _holder(lock)
            if not lock.get("pod"):
                raise DriverError("the VM is not on offer")
            if lock.get("dirty") and not await self._is_reused():
                raise DriverError("the VM is used, and has yet to be reset")
            lock |= {"lease": lease, "ended": False, "dirty": "Used", "epoch": lock.get("epoch", 0) + 1}
            if await self._write(stored, lock):
                return lease

    async def release(self, lease: str) -> None:
        while True:
            stored, lock = await self._read()
            if lock.get("lease") != lease or await self._write(stored, lock | {"lease": "", "ended": False}):
                return

    async def _is_reused(self) -> bool:
        """Asks the VM, since a merge may have changed that while the watcher was down."""
        vm = await self.cluster.ask("GET", self.cluster.path(KUBEVIRT, "virtualmachines", self.vm))
        return bool(vm["metadata"].get("annotations", {}).get(_STRATEGY) == "InPlaceReuse")

    async def _read(self) -> tuple[Object, Object]:
        stored = await self.cluster.ask("GET", self._path)
        return stored, _decode(stored)

    async def _write(self, stored: Object, lock: Object) -> bool:
        """Returns False if the watcher has written since it was read."""
        stored["metadata"]["annotations"][_LOCK] = json.dumps(lock)
        stored["spec"]["selector"] = {"matchLabels": {_VM: self.vm}} if _holder(lock) else None
        try:
            await self.cluster.ask("PUT", self._path, stored)
        except RefusedError as refusal:
            if refusal.status != HTTPStatus.CONFLICT:
                raise
            return False
        return True


def _decode(stored: Object) -> Object:
    lock: Object = json.loads(stored.get("metadata", {}).get("annotations", {}).get(_LOCK, "{}"))
    return lock


def _holder(lock: Object) -> str:
    return "" if lock.get("ended") else str(lock.get("lease", ""))
