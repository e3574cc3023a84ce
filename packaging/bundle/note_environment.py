"""Runs before PyInstaller's own start-up scripts, which delete VIRTUAL_ENV and add to PATH."""

import os
import sys

vars(sys)["given_environment"] = dict(os.environ)
