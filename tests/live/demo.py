"""A real `controlroom demo` on a free port."""

import os
import re
from pathlib import Path

from tests.live.installation import Installation
from tests.live.server import Server


class Demo(Server):
    """Keyword arguments go into its environment. `installation` stands for the user's own, which it must not touch."""

    def __init__(self, folder, **env):
        super().__init__(Installation(folder, postgresql=""), TMPDIR=os.fspath(folder), **env)
        self.command[self.command.index("serve")] = "demo"

    def _printed(self, label):
        return re.search(rf"{label}: +(.+)", self.log)[1]

    @property
    def data_folder(self):
        return Path(self._printed("Data folder"))

    @property
    def database(self):
        return self.data_folder / "controlroom.sqlite3"

    def sign_in(self, page, name=None, password=None):
        page.goto("/")
        page.get_by_label("Name").fill(name or self._printed("Name"))
        page.get_by_label("Password").fill(password or self._printed("Password"))
        page.get_by_role("button", name="Sign in").click()
        page.locator(".topbar").wait_for()
