"""Replacing what one of a VM's disks holds.

The image goes into a spare DataVolume while the VM runs on, so a failure costs nothing. The disk is then made
anew as a clone of that, under its own name: the VM's spec stays as Git has it, and a reset finds both.
"""

import asyncio
from collections.abc import AsyncIterable
from dataclasses import dataclass

import aiohttp

from . import trouble
from .cluster import CDI, KUBEVIRT, POLL, DriverError, Object, trusting
from .power import Machine

FILLING = 7200.0
"""Seconds for CDI to fill a volume."""

REMOVING = 600.0
"""Seconds for one to go."""

# The watcher takes a disk that lacks this for a flashed one.
_REVISION = "gitops.jumpstarter.dev/disk-revision"
# No VM mounts a volume before it is full, so it must not wait for one.
_BIND_NOW = "cdi.kubevirt.io/storage.bind.immediate.requested"


@dataclass(frozen=True)
class Proxy:
    """CDI's upload proxy. What the pool leaves out is taken from CDI's own config."""

    url: str = ""
    ca: str = ""


@dataclass(frozen=True)
class Disk:
    machine: Machine
    name: str
    """That of its DataVolume."""
    metadata: Object
    spec: Object
    """All but the source."""

    @property
    def _spare(self) -> str:
        return self.name + ".flash"

    async def download(self, url: str) -> None:
        await self._flash({"http": {"url": url}}, None)

    async def upload(self, image: AsyncIterable[bytes], proxy: Proxy) -> None:
        await self._flash({"upload": {}}, (image, await self._complete(proxy)))

    async def _flash(self, source: Object, upload: tuple[AsyncIterable[bytes], Proxy] | None) -> None:
        failure = "the flash has failed, and the disk is as it was"
        await self.machine.flashing.acquire()
        try:
            await self._remove(self._spare)
            await self._create(self._spare, source)
            if upload:
                await self._await_phase(self._spare, "UploadReady", failure)
                await self._send(*upload, failure)
            await self._await_phase(self._spare, "Succeeded", failure)
        except BaseException:
            await asyncio.shield(self._finish(swap=False))
            raise
        # From here on, a client that leaves must not leave half a disk.
        await asyncio.shield(self._finish(swap=True))

    async def _finish(self, *, swap: bool) -> None:
        try:
            if swap:
                await self._swap()
            await self._delete(self._spare)
        finally:
            self.machine.flashing.release()

    async def _swap(self) -> None:
        async with self.machine.switch:
            await self.machine.shut_down()
            await self._remove(self.name)
            await self._create(self.name, {"pvc": {"namespace": self.machine.cluster.namespace, "name": self._spare}})
            await self._await_phase(self.name, "Succeeded", "the image has arrived, but cannot be copied to the disk")

    async def _complete(self, proxy: Proxy) -> Proxy:
        if not proxy.url:
            config = await self.machine.cluster.find(f"apis/{CDI}/cdiconfigs/config") or {}
            status = config.get("status", {})
            proxy = Proxy(status.get("uploadProxyURL", ""), proxy.ca or status.get("uploadProxyCA", ""))
        if not proxy.url:
            raise DriverError(
                "a local file needs CDI's upload proxy, and none is known; "
                "flash an http(s) URL, or ask whoever runs the lab to set storage.uploadProxyURL"
            )
        # CDI gives an Ingress's or a Route's host alone.
        return Proxy(proxy.url if "://" in proxy.url else "https://" + proxy.url, proxy.ca)

    async def _send(self, image: AsyncIterable[bytes], proxy: Proxy, failure: str) -> None:
        cluster, api = self.machine.cluster, "upload.cdi.kubevirt.io/v1beta1"
        request = {
            "apiVersion": api,
            "kind": "UploadTokenRequest",
            "metadata": {"name": self._spare},
            "spec": {"pvcName": self._spare},
        }
        token = (await cluster.ask("POST", cluster.path(api, "uploadtokenrequests"), request))["status"]["token"]
        try:
            # This path answers before the image is converted, which an idle connection might not outlast.
            async with aiohttp.request(
                "POST",
                proxy.url.rstrip("/") + "/v1beta1/upload-async",
                data=image,
                headers={"Authorization": f"Bearer {token}"},
                ssl=trusting(proxy.ca),
                timeout=aiohttp.ClientTimeout(sock_connect=30),
            ) as response:
                if not response.ok:
                    raise DriverError(f"{failure}: CDI answers {response.status}: {await response.text()}")
        except aiohttp.ClientError as error:
            remedy = "ask whoever runs the lab to check storage.uploadProxyURL and storage.uploadProxyCA"
            raise DriverError(f"{failure}: the upload to {proxy.url} broke off: {error}; {remedy}") from None

    def _path(self, *name: str) -> str:
        return self.machine.cluster.path(CDI, "datavolumes", *name)

    async def _create(self, name: str, source: Object) -> None:
        volume = {"metadata": self.metadata | {"name": name}, "spec": self.spec | {"source": source}}
        await self.machine.cluster.ask("POST", self._path(), {"apiVersion": CDI, "kind": "DataVolume"} | volume)

    async def _await_phase(self, name: str, phase: str, failure: str) -> None:
        patience = trouble.Patience(failure, FILLING)
        while True:
            volume = await self.machine.cluster.ask("GET", self._path(name))
            status = volume.get("status", {})
            if status.get("phase") == phase:
                return
            words = trouble.of_volume(volume)
            # Each retry clears the error for a moment, and an upload cannot be retried at all.
            if words and status.get("restartCount"):
                raise DriverError(f"{failure}: {words}")
            patience.bear(words, f"DataVolume {name} is {status.get('phase', 'new')}")
            await asyncio.sleep(POLL)

    async def _delete(self, name: str) -> None:
        # In the foreground, CDI's upload pod and its scratch claim would wait for each other for ever.
        await self.machine.cluster.delete(self._path(name), {"propagationPolicy": "Background"})

    async def _remove(self, name: str) -> None:
        await self._delete(name)
        cluster, patience = self.machine.cluster, trouble.Patience(f"volume {name} does not go", REMOVING)
        # The next DataVolume of its name would adopt the claim.
        for path in (self._path(name), cluster.path("v1", "persistentvolumeclaims", name)):
            while await cluster.find(path):
                patience.bear("", "a pod may still be mounting it")
                await asyncio.sleep(POLL)


async def disk(machine: Machine, name: str) -> Disk:
    """Returns a disk by its name in the VM, if it can be flashed."""
    vm = (await machine.state()).vm
    templates = {template["metadata"]["name"]: template for template in vm["spec"].get("dataVolumeTemplates", [])}
    volumes = {volume["name"]: volume for volume in vm["spec"]["template"]["spec"]["volumes"]}
    own = {
        key: templates[volume["dataVolume"]["name"]]
        for key, volume in volumes.items()
        if volume.get("dataVolume", {}).get("name") in templates
    }
    if "containerDisk" in volumes.get(name, {}):
        raise DriverError(f"{name} is a container disk, which cannot be flashed; that needs storage.type: dataVolume")
    if name not in own:
        raise DriverError(f"the VM has no disk {name} that can be flashed; it has: {', '.join(own) or 'none'}")

    given = own[name]["metadata"]
    owner = {"apiVersion": KUBEVIRT, "kind": "VirtualMachine", "name": machine.name, "uid": vm["metadata"]["uid"]}
    metadata = {
        "labels": given.get("labels", {}),
        "annotations": {k: v for k, v in given.get("annotations", {}).items() if k != _REVISION} | {_BIND_NOW: "true"},
        "ownerReferences": [owner | {"controller": True}],
    }
    spec = {key: value for key, value in own[name]["spec"].items() if key not in ("source", "sourceRef")}
    if "storage" in spec and not spec["storage"].get("resources", {}).get("requests"):
        spec["storage"] |= {"resources": await _size_of(machine, given["name"])}
    return Disk(machine, given["name"], metadata, spec)


async def _size_of(machine: Machine, claim: str) -> Object:
    """Is for a disk that takes the size of its source."""
    found = await machine.cluster.find(machine.cluster.path("v1", "persistentvolumeclaims", claim))
    if not found:
        raise DriverError("the disk gets its size when it is first made; run `j power on` once, and flash again")
    return {"requests": found["spec"]["resources"]["requests"]}
