import subprocess
import sys

import nbformat
import pytest

from tools import address, chapters, course, pairs, site

OFFLINE = "class OfflineError(OSError): ...\nraise OfflineError"


def chapter(root, *cells, name="one"):
    script = root / "notebooks" / "part" / f"{name}.py"
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text("".join(f"# %%\n{cell}\n\n" for cell in cells))
    return script


def nbval(*notebooks):
    command = [sys.executable, "-m", "pytest", "-p", "tools.checks", "-p", "no:cacheprovider"]
    options = ["--nbval", "--nbval-current-env", "-v", "--rootdir", notebooks[0].parent, *notebooks]
    return subprocess.run([*command, *options], cwd=pairs.ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("code", "message"), [("1 / 0", "ZeroDivisionError"), ("while True: pass", "timed out")]
)
def test_a_failing_chapter_stops_the_build_with_its_name_and_error(tmp_path, capsys, code, message):
    with pytest.raises(SystemExit, match=r"notebooks/part/one\.py"):
        chapters.run_all([chapter(tmp_path, code)], tmp_path, tmp_path, timeout=5)
    assert message in capsys.readouterr().out


def test_a_chapter_without_data_keeps_its_outputs_unless_data_are_required(
    tmp_path, capsys, monkeypatch
):
    script = chapter(tmp_path, OFFLINE)
    script.with_suffix(".ipynb").write_text("stored")
    monkeypatch.delenv("GRAPHOMICS_REQUIRE_DATA", raising=False)
    chapters.run_all([script], tmp_path, tmp_path)
    assert "stored outputs:\n  notebooks/part/one.py" in capsys.readouterr().out
    assert script.with_suffix(".ipynb").read_text() == "stored"
    monkeypatch.setenv("GRAPHOMICS_REQUIRE_DATA", "1")
    with pytest.raises(SystemExit):
        chapters.run_all([script], tmp_path, tmp_path)


def test_nbval_allows_a_stated_tolerance_and_nothing_more(tmp_path, monkeypatch):
    cells = [
        "import os\nfrom graphomics.teaching import say\nx = float(os.environ['X'])",
        "say('{x:.2f}', x=x, within=0.03)",
        "say('{x:.2f}', x=x, within=0.01)",
        "print(x)",
        "say('{x} edited', x=0.25, within=1)",
        f"if x > 0.5: exec({OFFLINE!r})",
        "print('after')",
    ]
    script = chapter(tmp_path, *cells)
    monkeypatch.setenv("X", "0.50")
    text = nbformat.writes(chapters.execute(script)).replace("0.25 edited", "0.75 edited")
    script.with_suffix(".ipynb").write_text(text)
    monkeypatch.setenv("X", "0.52")
    monkeypatch.delenv("GRAPHOMICS_REQUIRE_DATA", raising=False)
    lines = nbval(script.with_suffix(".ipynb")).stdout.splitlines()
    outcomes = [line.split()[2] for line in lines if "::Cell" in line and line.endswith("%]")]
    assert outcomes == ["PASSED"] * 2 + ["FAILED"] * 3 + ["SKIPPED"] * 2


def test_a_warning_fails_the_site(tmp_path):
    (tmp_path / "_toc.yml").write_text("format: jb-book\nroot: index\n")
    (tmp_path / "index.md").write_text("# Title\n\n[broken](missing.md)\n")
    with pytest.raises(SystemExit, match="missing"):
        site.build(tmp_path, tmp_path / "out")


def test_the_address_reaches_the_setup_cell_only_when_set(monkeypatch):
    monkeypatch.delenv("GRAPHOMICS_REPOSITORY", raising=False)
    assert address.filled(pairs.SETUP) == pairs.SETUP
    monkeypatch.setenv("GRAPHOMICS_REPOSITORY", "https://example.org/book/")
    assert address.filled(pairs.SETUP).endswith("\ninstall('git+https://example.org/book@colab')")


def test_a_blanked_function_keeps_its_signature_and_answers_nothing():
    code = "def f(x):\n    # BEGIN SOLUTION\n    return x\n    # END SOLUTION"
    assert course.blanked(code) == "def f(x):\n    ...  # your code here"


@pytest.mark.parametrize(
    ("code", "tags"),
    [
        ("source(f, g)", ["remove-input"]),
        ("import numpy as np\nplots.style()", ["hide-input"]),
        ("assert a > b\nsay('{a}', a=a)", ["hide-input"]),
        ("lead = a - b\nclaim('paper', 'says', '{lead}', lead=lead)", ["hide-input"]),
        ("model = fit(x)\nsay('{score}', score=model.score)", []),
        ("source(f)\nresult = f(x)", []),
    ],
)
def test_the_site_folds_only_routine_code(code, tags):
    assert site.folding(code) == tags
