"""The decisions about turns that have to go by the wall clock, because the host gives no other sign."""

from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lanestep.host.process import Process
    from lanestep.host.runtime import Runtime

# Seconds without a call before the device runs beside the host: at first, and once the host is seen to poll.
_QUIET, _QUIET_WHEN_POLLING = 0.1, 0.001
_PROMPT = 0.01  # a call this soon after the device's work shows that the host was watching for it
_FIRST_RETRY, _LAST_RETRY = 0.001, 0.02
# Seconds for which a stall must last, when other threads sleep or the host keeps asking whether it is over.
_SLEEPERS_GRACE, _POLLERS_GRACE = 0.75, 3.0


class Patience:
    def __init__(self, runtime: Runtime, process: Process) -> None:
        self._runtime, self._process = runtime, process
        self._quiet = _QUIET
        self._called_at = self._retry_at = 0.0
        self._ran_unasked_at: float | None = None
        self._retry = _FIRST_RETRY
        self._hopeless_since: float | None = None

    def host_called(self) -> None:
        self._called_at = now = monotonic()
        self._retry_at = 0
        if self._ran_unasked_at is not None:
            self._quiet = _QUIET_WHEN_POLLING if now - self._ran_unasked_at < _PROMPT else _QUIET
            self._ran_unasked_at = None

    def device_ran(self, stalled: bool) -> None:
        if not self._runtime.waiting:
            self._ran_unasked_at = monotonic()
        if stalled:
            self._retry_at, self._retry = monotonic() + self._retry, min(self._retry * 2, _LAST_RETRY)
        else:
            self._retry, self._hopeless_since = _FIRST_RETRY, None

    def time_for_host(self, stepping: bool) -> float | None:
        """Seconds until the device's next turn; None if only a call can bring that about.

        Someone who is `stepping` a wave waits for the device just as a host thread would.
        """
        runtime = self._runtime
        if not runtime.queues.busy:
            return None
        if runtime.waiting or stepping:
            return max(self._retry_at - monotonic(), 0) if self._retry_at else 0
        if runtime.mappings.live or runtime.queues.reaching_host:
            return max(self._called_at + self._quiet - monotonic(), self._retry_at - monotonic(), 0)
        return None

    def is_hang(self) -> bool:
        """Whether nothing that the host could still do would end the stall that the device is in."""
        grace = self._grace()
        if grace is None:
            self._hopeless_since = None
            return False
        self._hopeless_since = self._hopeless_since or monotonic()
        return monotonic() - self._hopeless_since >= grace

    def _grace(self) -> float | None:
        runtime = self._runtime
        if not runtime.waiting or runtime.helper.running:
            return None
        grace = 0.0
        if any(call.wait and call.wait.until is not None for call in runtime.waiting):
            if runtime.mappings.live or runtime.polls < 2:
                return None
            grace = _POLLERS_GRACE
        known = [call.channel.thread for call in runtime.waiting]
        known += [runtime.helper.channel.thread] if runtime.helper.channel else []
        others = self._process.other_threads(known)
        if not all(map(self._process.waits_for_its_own, others)):
            return None
        return max(grace, _SLEEPERS_GRACE) if others else grace
