import subprocess
import sys

import pytest
from PySide6.QtGui import QImageReader


@pytest.mark.parametrize(("name", "sizes"), [("a.png", {512}), ("a.ico", {16, 32, 256}), ("a.icns", {32, 256, 1024})])
def test_an_icon_file_holds_the_picture_in_its_sizes(qapp, tmp_path, name, sizes):
    subprocess.run([sys.executable, "-m", "mcp_desk.ui.kit.icon_files", tmp_path / name], check=True)
    reader, images = QImageReader(str(tmp_path / name)), []
    for number in range(reader.imageCount()):
        reader.jumpToImage(number)
        images.append(reader.read())
    assert sizes <= {image.width() for image in images}
    for image in images:
        assert image.pixelColor(0, 0).alpha() == 0
        assert image.pixelColor(image.width() // 6, image.width() // 2).blue() > 180
