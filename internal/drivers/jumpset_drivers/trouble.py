"""What KubeVirt and CDI say of things that do not come up. Both retry for ever, and fail nothing."""

import time

from .cluster import DriverError, Object

PATIENCE = 15.0
"""Seconds that trouble may last. A quota or a node is often full only until the last pod has gone."""

# The reasons of a DataVolume's false conditions that do not pass by themselves.
_VOLUME_FAILURES = frozenset(
    [
        "ClaimLost",
        "CloneValidationFailed",
        "CloneWithoutSource",
        "CrashLoopBackOff",
        "CreateContainerConfigError",
        "ErrClaimNotValid",
        "ErrExceededQuota",
        "ErrImagePull",
        "ErrIncompatiblePVC",
        "Error",
        "ImagePullBackOff",
        "ImagePullFailed",
        "OOMKilled",
    ]
)


def _conditions(thing: Object | None) -> list[Object]:
    conditions: list[Object] = (thing or {}).get("status", {}).get("conditions") or []
    return conditions


def _words(condition: Object) -> str:
    return ": ".join(dict.fromkeys(filter(None, [condition.get("reason"), condition.get("message")])))


def of_machine(vm: Object, instance: Object | None) -> str:
    for condition in _conditions(vm) + _conditions(instance):
        if (condition["type"], condition["status"]) in (
            ("Failure", "True"),
            ("Synchronized", "False"),
            ("PodScheduled", "False"),
        ):
            return _words(condition)
    status: str = vm.get("status", {}).get("printableStatus", "")
    return status if "Err" in status or status.endswith("BackOff") else ""


def of_volume(volume: Object | None) -> str:
    status = (volume or {}).get("status", {})
    if status.get("phase") == "Succeeded":
        return ""
    for condition in _conditions(volume):
        # A clone cannot be validated until its volume has come.
        early = condition.get("message") == "source/target size info missing"
        if condition["status"] != "True" and condition.get("reason") in _VOLUME_FAILURES and not early:
            return _words(condition)
    return "it has failed" if status.get("phase") == "Failed" else ""


class Patience:
    """Turns trouble that lasts into an error, and so too a wait that has no end."""

    def __init__(self, failure: str, limit: float) -> None:
        self._failure, self._limit = failure, limit
        self._began = time.monotonic()
        self._troubled_since: float | None = None

    def bear(self, trouble: str, waiting_for: str) -> None:
        now = time.monotonic()
        if not trouble:
            self._troubled_since = None
        elif self._troubled_since is None:
            self._troubled_since = now
        elif now - self._troubled_since >= PATIENCE:
            raise DriverError(f"{self._failure}: {trouble}")
        if now - self._began >= self._limit:
            raise DriverError(f"{self._failure}: after {self._limit:.0f} s, {trouble or waiting_for}")
