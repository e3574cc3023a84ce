name: Bundle

on:
  push:
    tags: ["v*"]
  pull_request:
    paths: ["packaging/**", "pyproject.toml", ".github/workflows/bundle.yml"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  bundle:
    strategy:
      fail-fast: false
      matrix:
        # A Linux bundle runs only where the C library is at least as new as the build's.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - name: Install Qt's system libraries and a display
        if: runner.os == 'Linux'
        run: >-
          sudo apt-get update && sudo apt-get install -y --no-install-recommends
          libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon0 fonts-dejavu-core
          libx11-xcb1 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-randr0 libxcb-render-util0
          libxcb-shape0 libxcb-sync1 libxcb-util1 libxcb-xfixes0 libxkbcommon-x11-0
          libwayland-client0 libwayland-cursor0 xvfb xauth xdotool
      - name: Build
        run: python packaging/build.py
      - name: Run the main story
        run: ${{ runner.os == 'Linux' && 'xvfb-run -a' || '' }} python packaging/smoke.py --online
      - uses: actions/upload-artifact@v4
        with:
          name: mcp-desk-${{ matrix.os }}
          path: dist/mcp-desk-*
          if-no-files-found: error
