import shutil
import subprocess
import sys
import tarfile
import zipfile

from tests.support import ROOT


def build(kind, source, into):
    code = f"import sys, setuptools.build_meta as backend; backend.build_{kind}(sys.argv[1])"
    done = subprocess.run([sys.executable, "-c", code, into], cwd=source, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return next(into.iterdir())


def test_a_wheel_built_from_the_sdist_holds_the_whole_app_and_nothing_else(tmp_path):
    source = tmp_path / "source"
    for folder in ("mcp_desk", "resources", "packaging"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {
        f"{inside}/{path.relative_to(source / folder).as_posix()}"
        for folder, inside in (("mcp_desk", "mcp_desk"), ("resources", "mcp_desk/resources"))
        for path in (source / folder).rglob("*")
        if path.is_file()
    }
    with tarfile.open(build("sdist", source, tmp_path / "sdist")) as sdist:
        sdist.extraction_filter = getattr(tarfile, "data_filter", None)
        sdist.extractall(tmp_path / "unpacked")
    with zipfile.ZipFile(build("wheel", next((tmp_path / "unpacked").iterdir()), tmp_path / "wheel")) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == expected
