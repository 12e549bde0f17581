"""The limit on threads holds inside its block, and is lifted afterwards."""

import subprocess
import sys

SCRIPT = """
from threadpoolctl import threadpool_info, threadpool_limits
from graphomics.threads import one_thread

def counts():
    return {pool["num_threads"] for pool in threadpool_info()}

threadpool_limits(2)
print(one_thread()(counts)(), one_thread(when=False)(counts)())
try:
    with one_thread():
        raise KeyError
except KeyError:
    print(counts())
"""


def test_every_pool_is_limited_and_then_restored():
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT], text=True)
    assert printed.split() == ["{1}", "{2}", "{2}"]
