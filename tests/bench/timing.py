import statistics
import time


def median_seconds(action, times):
    """In CPU time."""

    def timed():
        start = time.process_time()
        action()
        return time.process_time() - start

    return statistics.median(timed() for _ in range(times))
