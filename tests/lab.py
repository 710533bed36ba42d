"""A JupyterLab of our own, driven through Playwright."""

import itertools
import json
import os
import secrets
import shutil
import subprocess
import sys

import httpx
import nbformat
from conftest import free_port, require, require_program
from frontends import eventually

_SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "@jupyterlab/notebook-extension/tracker": {"windowingMode": "none"},
}


class Lab:
    def __init__(self, folder):
        self.folder, self._numbers = folder, itertools.count()

    def __enter__(self):
        require_program("chromium")
        try:
            from playwright.sync_api import expect, sync_playwright
        except ImportError:
            require(False, "playwright")
        self._expect = expect
        for plugin, settings in _SETTINGS.items():
            file = self.folder / f".settings/{plugin}.jupyterlab-settings"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(settings))
        port, self._token = free_port(), secrets.token_hex()
        self._url = f"http://127.0.0.1:{port}"
        options = [
            "--no-browser",
            "--allow-root",
            "--expose-app-in-browser",
            f"--port={port}",
            "--ip=127.0.0.1",
        ]
        options += ["--LabApp.extension_manager=readonly", "--ServerApp.port_retries=0"]
        env = {
            "JUPYTER_TOKEN": self._token,
            "JUPYTERLAB_SETTINGS_DIR": str(self.folder / ".settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(self.folder / ".workspaces"),
        }
        self._server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options], cwd=self.folder, env=os.environ | env
        )
        assert eventually(self._is_up, 120)
        self._playwright = sync_playwright().start()
        self._browser = self._playwright.chromium.launch(executable_path=shutil.which("chromium"))
        self.page = self._browser.new_page(viewport={"width": 1250, "height": 2000})
        return self

    def __exit__(self, *error):
        self._browser.close()
        self._playwright.stop()
        self._server.terminate()
        self._server.wait()

    def _is_up(self):
        try:
            return httpx.get(f"{self._url}/api").is_success
        except httpx.TransportError:
            return False

    def open(self, *sources):
        name = f"{next(self._numbers)}.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = list(map(nbformat.v4.new_code_cell, sources))
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), self.folder / name)
        self.page.goto(f"{self._url}/lab/tree/{name}?reset&token={self._token}")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        status = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
        self.page.wait_for_function(f"{status} === 'idle'", timeout=120_000)

    def close_notebook(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")

    def output(self, number):
        return self.page.locator(".jp-Cell").nth(number).locator(".jp-Cell-outputArea")

    def command(self, name):
        self.page.evaluate("name => { jupyterapp.commands.execute(name) }", name)

    def select(self, number):
        self.page.locator(".jp-Cell").nth(number).locator(".jp-InputPrompt").click()

    def write(self, source):
        cell = "jupyterapp.shell.currentWidget.content.activeCell"
        self.page.evaluate(f"source => {cell}.model.sharedModel.setSource(source)", source)

    def run(self, number):
        self.select(number)
        self.page.keyboard.press("Control+Enter")
        return self.output(number)

    def shows(self, locator, *texts, seconds=30):
        for text in texts:
            self._expect(locator).to_contain_text(text, timeout=seconds * 1000, use_inner_text=True)

    def restart_and_reload(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.context.save()")
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.page.reload()
        self.wait_for_kernel()
