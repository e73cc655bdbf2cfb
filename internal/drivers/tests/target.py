"""A stand-in for the target's API server, KubeVirt and CDI, with the answers of the real ones.

It refuses whatever manifests/target/drivers.yaml does not allow. Time passes by one step at each read.
"""

import asyncio
import json
import uuid
from pathlib import Path

import yaml
from aiohttp import web

_role = next(
    thing
    for thing in yaml.safe_load_all((Path(__file__).parents[3] / "manifests/target/drivers.yaml").read_text())
    if thing["kind"] == "Role"
)
RIGHTS = {
    (verb, rule["apiGroups"][0], resource)
    for rule in _role["rules"]
    for resource in rule["resources"]
    for verb in rule["verbs"]
}
VERBS = {"GET": "get", "PUT": "update", "PATCH": "patch", "POST": "create", "DELETE": "delete"}


def refuse(status, message):
    return web.json_response({"kind": "Status", "message": message}, status=status)


def condition(kind, status, reason, message=""):
    return {"type": kind, "status": status, "reason": reason, "message": message}


def template(name, **storage):
    return {
        "metadata": {
            "name": name,
            "labels": {"gitops.jumpstarter.dev/replica": "vm"},
            "annotations": {"gitops.jumpstarter.dev/disk-revision": "1", "kept": "yes"},
        },
        "spec": {"source": {"pvc": {"name": "image"}}, "storage": storage},
    }


class Target:
    def __init__(self):
        size = {"requests": {"storage": "3Gi"}}
        self.vm = {
            "metadata": {"uid": "vm-uid", "annotations": {}},
            "spec": {
                "dataVolumeTemplates": [
                    template("vm-root", resources=size, storageClassName="fast"),
                    template("vm-data", resources={}),
                ],
                "template": {
                    "spec": {
                        "volumes": [
                            {"name": "root", "dataVolume": {"name": "vm-root"}},
                            {"name": "data", "dataVolume": {"name": "vm-data"}},
                            {"name": "tools", "containerDisk": {"image": "tools"}},
                            {"name": "shared", "persistentVolumeClaim": {"claimName": "shared"}},
                        ]
                    }
                },
            },
            "status": {"printableStatus": "Stopped"},
        }
        self.instance = None
        self.volumes = {}
        # The claims of deleted volumes, with the steps that they still stay for.
        self.lingering = {}
        self.contents = {}
        self.cdi = {}
        self.lock, self.lock_version = {"pod": "pod-uid"}, 1
        self.budget = {"minAvailable": 1}
        # What the watcher writes to the lock just before the drivers do.
        self.overtaking = None
        self.token = "token"
        # What goes wrong.
        self.instance_trouble = None
        self.volume_trouble = {}
        self.slow_volumes = set()
        self.ignores_acpi = False
        self.status_lags = False
        # What has happened.
        self.used = set()
        self.peers = set()
        self.lock_reads = 0
        self.boots = []
        self.stops = []
        self.consoles = []
        self.console_tries = 0
        self.tunnels = 0
        self.app = web.Application()
        self.app.router.add_post("/v1beta1/upload-async", self.upload)
        self.app.router.add_get("/k8s/apis/cdi.kubevirt.io/v1beta1/cdiconfigs/config", self.config)
        self.app.router.add_route("*", "/k8s/apis/{group}/{version}/namespaces/vms/{rest:.*}", self.serve)
        self.app.router.add_route("*", "/k8s/api/v1/namespaces/vms/{rest:.*}", self.serve)

    @property
    def requests(self):
        return self.vm["status"].get("stateChangeRequests") or []

    @requests.setter
    def requests(self, actions):
        self.vm["status"]["stateChangeRequests"] = actions or None

    @property
    def phase(self):
        return self.instance and self.instance["status"]["phase"]

    async def end_guest(self, phase):
        self.instance["status"]["phase"] = phase
        for socket in list(self.consoles):
            await socket.close()

    async def step(self):
        for name in list(self.volumes):
            self.step_volume(name)
        for name, steps in list(self.lingering.items()):
            # A launcher pod holds the VM's claims, even one that has finished.
            if not self.instance or name not in ("vm-root", "vm-data"):
                self.lingering[name] -= 1
            if steps == 0:
                del self.lingering[name]
        action = self.requests and self.requests[0]["action"]
        if not self.instance:
            if action == "Stop":
                self.requests = self.requests[1:]
            elif action == "Start":
                self.step_start()
        elif "deletionTimestamp" in self.instance["metadata"]:
            if self.phase != "Running":
                self.instance = None
            elif not self.ignores_acpi or self.instance["spec"]["terminationGracePeriodSeconds"] == 0:
                await self.end_guest("Succeeded")
        elif action == "Stop":
            self.instance["metadata"]["deletionTimestamp"] = "now"
        elif action == "Start" and self.phase == "Pending":
            self.requests = []
        elif self.phase == "Pending" and self.instance_trouble:
            self.instance["status"]["conditions"] = [self.instance_trouble]
        elif self.phase == "Pending":
            self.instance["status"] = {"phase": "Running"}
            self.boots.append(self.contents["vm-root"])

    def step_start(self):
        templates = self.vm["spec"]["dataVolumeTemplates"]
        for each in templates:
            self.volumes.setdefault(each["metadata"]["name"], json.loads(json.dumps(each)) | {"status": {}})
        if all(self.volumes[each["metadata"]["name"]]["status"].get("phase") == "Succeeded" for each in templates):
            self.instance = {
                "metadata": {"uid": str(uuid.uuid4())},
                "spec": {"terminationGracePeriodSeconds": 3600},
                "status": {"phase": "Pending"},
            }

    def step_volume(self, name):
        volume = self.volumes[name]
        source, status = volume["spec"]["source"], volume["status"]
        if name in self.volume_trouble:
            status |= self.volume_trouble[name]
        elif name in self.slow_volumes or status.get("phase") == "Succeeded":
            pass
        elif "upload" in source:
            status["phase"] = "Succeeded" if name in self.contents else "UploadReady"
        else:
            clone = source.get("pvc", {}).get("name")
            self.contents[name] = (
                "image" if clone == "image" else self.contents[clone] if clone else source["http"]["url"]
            )
            status["phase"] = "Succeeded"

    async def serve(self, request):
        resource, name, subresource = [*request.match_info["rest"].split("/"), "", ""][:3]
        right = (VERBS[request.method], request.match_info.get("group", ""), f"{resource}/{subresource}".rstrip("/"))
        if not name and request.method == "GET":
            right = ("watch" if "watch" in request.query else "list", *right[1:])
        certified = request.transport.get_extra_info("peercert")
        if request.headers.get("Authorization") != "Bearer " + self.token and not certified:
            return refuse(401, "Unauthorized")
        if right not in RIGHTS:
            return refuse(403, f"cannot {right}")
        self.used.add(right)
        self.peers.add(request.transport.get_extra_info("peername"))
        if request.method == "GET":
            await self.step()
        body = await request.json() if request.can_read_body else None
        answer = getattr(self, f"{right[0]}_{subresource or resource}")
        if subresource in ("console", "portforward", "vnc", "log") or right[0] in ("list", "watch"):
            return await answer(request)
        if subresource == "status" and request.content_type != "application/merge-patch+json":
            return refuse(415, "unknown format")
        result = answer(name, body)
        if result is None:
            return refuse(404, f"{resource} {name} not found")
        return result if isinstance(result, web.Response) else web.json_response(result)

    def get_virtualmachines(self, _name, _body):
        return self.vm

    def patch_status(self, _name, body):
        self.vm["status"] |= body["status"]
        return self.vm

    def update_start(self, _name, _body):
        if self.phase in ("Pending", "Running"):
            return refuse(409, "VM is already running")
        if self.requests:
            return refuse(500, "stop/start already underway")
        self.requests = [{"action": "Stop"}] * bool(self.instance) + [{"action": "Start"}]
        return web.Response(status=202)

    def update_stop(self, _name, body):
        if self.phase not in ("Pending", "Running"):
            return refuse(409, "VM is not running")
        if "gracePeriod" in body:
            self.instance["spec"]["terminationGracePeriodSeconds"] = body["gracePeriod"]
        self.stops.append(body)
        self.requests = [{"action": "Stop"}]
        return web.Response(status=202)

    def get_virtualmachineinstances(self, _name, _body):
        return self.instance

    def delete_virtualmachineinstances(self, _name, body):
        if self.instance and body["preconditions"]["uid"] != self.instance["metadata"]["uid"]:
            return refuse(409, "Precondition failed")
        if self.instance:
            self.instance["metadata"]["deletionTimestamp"] = "now"
        return self.instance

    async def get_console(self, request):
        self.console_tries += 1
        if self.phase == "Failed":
            return refuse(409, "VMI is in failed status")
        if self.phase == "Running" and self.status_lags:
            return refuse(500, "websocket: bad handshake")
        if self.phase != "Running":
            return refuse(400 if self.instance else 404, "VMI is not running")
        for earlier in list(self.consoles):
            await earlier.close()
        socket = web.WebSocketResponse(protocols=["plain.kubevirt.io"])
        await socket.prepare(request)
        self.consoles.append(socket)
        await socket.send_bytes(b"boot %d" % len(self.boots))
        async for message in socket:
            await socket.send_bytes(message.data.upper())
        self.consoles.remove(socket)
        return socket

    async def get_portforward(self, request):
        """Port 7 of the guest shouts back what it is sent, and hangs up after a full stop."""
        if self.phase != "Running" or not request.path.endswith("/7/tcp"):
            return refuse(500 if self.instance else 404, "dialing VM")
        socket = web.WebSocketResponse(protocols=["plain.kubevirt.io"])
        await socket.prepare(request)
        self.tunnels += 1
        async for message in socket:
            await socket.send_bytes(message.data.upper())
            if message.data.endswith(b"."):
                await socket.close()
        self.tunnels -= 1
        return socket

    async def get_vnc(self, request):
        # virt-api asks for this right as well.
        right = ("get", "subresources.kubevirt.io", "virtualmachineinstances/vnc/screenshot")
        if not request.path.endswith("/screenshot"):
            socket = web.WebSocketResponse(protocols=["plain.kubevirt.io"])
            await socket.prepare(request)
            await socket.send_bytes(b"RFB 003.008\n")
            await socket.close()
            return socket
        self.used.add(right)
        return web.Response(body=b"\x89PNG") if right in RIGHTS else web.Response(status=401)

    async def list_pods(self, request):
        ours = request.query["labelSelector"] == "kubevirt.io/created-by=" + self.instance["metadata"]["uid"]
        return web.json_response({"items": [{"metadata": {"name": "launcher", "creationTimestamp": "1"}}] * ours})

    async def get_log(self, request):
        assert request.query["container"] == "guest-console-log"
        return web.Response(body=b"boot %d \xff" % len(self.boots))

    def get_poddisruptionbudgets(self, name, _body):
        self.lock_reads += 1
        annotations = {"gitops.jumpstarter.dev/lock": json.dumps(self.lock)}
        stored = {"metadata": {"resourceVersion": str(self.lock_version), "annotations": annotations}}
        stored["spec"] = dict(self.budget)
        return stored if name == "jumpset-lock.vm" and self.lock is not None else None

    async def watch_poddisruptionbudgets(self, request):
        """Times out after a few looks."""
        response, last = web.StreamResponse(), None
        await response.prepare(request)
        for _ in range(3):
            stored = self.get_poddisruptionbudgets(request.query["fieldSelector"].removeprefix("metadata.name="), None)
            if stored != last:
                kind = "DELETED" if not stored else "MODIFIED" if last else "ADDED"
                await response.write(json.dumps({"type": kind, "object": stored or last}).encode() + b"\n")
            last = stored
            await asyncio.sleep(0.001)
        return response

    def update_poddisruptionbudgets(self, _name, body):
        if self.overtaking:
            self.lock, self.lock_version, self.overtaking = self.lock | self.overtaking, self.lock_version + 1, None
        if body["metadata"]["resourceVersion"] != str(self.lock_version):
            return refuse(409, "the object has been modified")
        self.lock = json.loads(body["metadata"]["annotations"]["gitops.jumpstarter.dev/lock"])
        self.budget = {key: value for key, value in body["spec"].items() if value is not None}
        self.lock_version += 1
        return body

    def get_datavolumes(self, name, _body):
        return self.volumes.get(name)

    def create_datavolumes(self, _name, body):
        if body["metadata"]["name"] in self.volumes | self.lingering:
            return refuse(409, "already exists")
        if not body["spec"]["storage"]["resources"].get("requests"):
            return refuse(422, "Storage size is missing")
        self.volumes[body["metadata"]["name"]] = body | {"status": {}}
        return body

    def delete_datavolumes(self, name, body):
        assert body["propagationPolicy"] == "Background"
        if name in self.volumes:
            self.lingering[name] = 3
            self.contents.pop(name, None)
        return self.volumes.pop(name, None)

    def get_persistentvolumeclaims(self, name, _body):
        return (
            {"spec": {"resources": {"requests": {"storage": "7Gi"}}}} if name in self.volumes | self.lingering else None
        )

    def create_uploadtokenrequests(self, _name, body):
        return {"status": {"token": body["spec"]["pvcName"]}}

    async def config(self, _request):
        return web.json_response({"status": self.cdi})

    async def upload(self, request):
        name = request.headers["Authorization"].removeprefix("Bearer ")
        if self.volumes[name]["status"].get("phase") != "UploadReady":
            return web.Response(status=503)
        image = (await request.content.read()).decode()
        if len(image) > 100:
            return web.Response(status=400, text="effective image size is larger than the reported available storage")
        self.contents[name] = image
        return web.Response()
