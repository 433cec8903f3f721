"""A lock that the system holds for an open file, so that it ends with the process."""

import fcntl


def try_lock(descriptor: int) -> bool:
    """Takes the lock if it is free, and returns whether it was. Closing the file gives it back."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
