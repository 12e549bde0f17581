"""Run the named benchmarks, or all of them, one after another: ``python -m benchmarks``."""

import subprocess
import sys
from pathlib import Path

modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
runnable = [each.stem for each in modules if '== "__main__"' in each.read_text("utf-8")]
for name in sys.argv[1:] or runnable:
    print(f"== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
