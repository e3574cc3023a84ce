# PyInstaller's recipe for all three systems. packaging/build.py runs it.
import os
import re
import subprocess
import sys

sys.path.insert(0, SPECPATH)
import contents

from mcp_desk import __version__

MACOS, WINDOWS = sys.platform == "darwin", sys.platform == "win32"
# These would import Qt and more at every start. PySide finds its plugins by itself, and frozen.py does the rest.
SLOW_HOOKS = {"pyi_rth_pyside6", "pyi_rth_multiprocessing", "pyi_rth_inspect"}
UNUSED = re.compile(r"translations[/\\]|plugins[/\\](tls|networkinformation)|opengl32sw")
# Linux's other libraries come from the user's system: an older copy would not suit its fonts, keymaps and drivers.
NOT_ON_EVERY_DESKTOP = [f"lib{name}*" for name in ("ssl", "crypto", "sqlite3", "ffi", "bz2", "lzma", "mpdec", "xcb-")]

icon = os.path.join(workpath, "mcp-desk" + (".icns" if MACOS else ".ico" if WINDOWS else ".png"))
subprocess.run([sys.executable, "-Pm", "mcp_desk.ui.kit.icon_files", icon], check=True)
os.chmod(icon, 0o644)

desk = Analysis(
    ["start_desk.py"],
    hiddenimports=[
        *contents.standard_library(),
        *(module for each in contents.distributions() for module in contents.modules_of(each)),
    ],
    datas=[
        *(file for each in contents.distributions() for file in contents.files_of(each)),
        *contents.files_of("pip", code=True),  # it reads its own files, and starts one of them
    ],
    hookspath=[os.path.join(SPECPATH, "hooks")],
    excludes=contents.LEFT_OUT,
    module_collection_mode={"mcp_desk.toolbox": "py"},  # it tells its own lines in a traceback by their files
)
launcher = Analysis(
    ["start_launcher.py"],
    hiddenimports=["mcp_desk.launcher.kin", "mcp_desk.launcher.revealing"],
    excludes=[*contents.LEFT_OUT, "PySide6", "mcp"],
)
if sys.platform == "linux":
    for analysis in (desk, launcher):
        analysis.exclude_system_libraries(NOT_ON_EVERY_DESKTOP)


def programs(analysis, consoles, slow_hooks):
    modules = PYZ(analysis.pure)
    first = next(at for at, (_, _, kind) in enumerate(modules.dependencies) if kind == "PYSOURCE")
    modules.dependencies.insert(first, ("note_environment", os.path.join(SPECPATH, "note_environment.py"), "PYSOURCE"))
    scripts = [script for script in analysis.scripts if script[0] not in slow_hooks]
    return [
        EXE(modules, scripts, name=name, console=console, icon=icon if WINDOWS else None, exclude_binaries=True)
        for name, console in consoles.items()
    ]


window = {"mcp-desk-window": False} if MACOS or WINDOWS else {}
files = [*desk.binaries, *desk.datas, *launcher.binaries, *launcher.datas]
folder = COLLECT(
    *programs(desk, {**window, "mcp-desk": True}, SLOW_HOOKS),
    *programs(launcher, {"mcp-desk-run": not WINDOWS}, {*SLOW_HOOKS, "pyi_rth_pkgutil"}),
    [file for file in files if not UNUSED.search(file[0])],
    [(os.path.basename(icon), icon, "DATA")],
    name="mcp-desk",
)

if MACOS:
    BUNDLE(
        folder,
        name="MCP Desk.app",
        icon=icon,
        version=__version__,
        bundle_identifier="app.mcp-desk",
        info_plist={
            "CFBundleExecutable": "mcp-desk-window",
            "LSBackgroundOnly": False,
            "LSApplicationCategoryType": "public.app-category.developer-tools",
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "MCP bundle",
                    "CFBundleTypeExtensions": ["mcpb"],
                    "CFBundleTypeRole": "Viewer",
                    "LSHandlerRank": "Alternate",  # Claude Desktop stays the default
                }
            ],
        },
    )
