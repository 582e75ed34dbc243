"""A stock Firefox, driven over WebDriver BiDi. Playwright needs a build of its own."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
NO_FIREFOX = "no Firefox on PATH"
_PREFERENCES = {
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.shell.checkDefaultBrowser": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "fission.autostart": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # it has only the loopback address to visit
}
_FIND = """async (selector, text) => {
    for (let waited = 0; waited < 120000; waited += 20) {
        const shown = [...document.querySelectorAll(selector)].filter((e) => e.hidden || e.checkVisibility());
        const found = shown.find((e) => e.textContent.includes(text));
        if (found) return found.scrollIntoView({ block: "center" }) ?? found;
        await new Promise((resume) => setTimeout(resume, 20));
    }
    throw new Error(`No ${selector} with "${text}" in: ${document.body.innerText}`);
}"""
_CHOOSE = """(menu, text) => {
    menu.selectedIndex = [...menu.options].findIndex((option) => option.text.includes(text));
    menu.dispatchEvent(new Event("change"));
}"""


@contextmanager
def firefox(profile, downloads):
    profile.mkdir()
    preferences = _PREFERENCES | {"browser.download.dir": str(downloads)}
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [PROGRAM, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield FirefoxTab(socket)
        finally:
            process.kill()


class FirefoxTab:
    """`problems` collects the errors in the page's console."""

    def __init__(self, socket):
        self._socket, self._numbers, self.problems = socket, count(), []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._context = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def _send(self, method, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (answer := json.loads(self._socket.recv(180))).get("id") != number:
            if answer["params"]["level"] == "error":
                self.problems.append(answer["params"]["text"])
        assert answer["type"] == "success", answer
        return answer["result"]

    def _on_tab(self, method, **parameters):
        return self._send(method, context=self._context, **parameters)

    def _call(self, function, *arguments):
        arguments = [{"type": "string", "value": one} if isinstance(one, str) else one for one in arguments]
        outcome = self._send(
            "script.callFunction",
            functionDeclaration=function,
            arguments=arguments,
            target={"context": self._context},
            awaitPromise=True,
        )
        assert outcome["type"] == "success", outcome["exceptionDetails"]["text"]
        return outcome["result"]

    def open(self, address):
        self._on_tab("browsingContext.navigate", url=address, wait="complete")
        self.find("body:not(.loading)")

    def find(self, selector, text=""):
        """Waits for an element with this text in it."""
        return {"sharedId": self._call(_FIND, selector, text)["sharedId"]}

    def ask(self, selector, function):
        return self._call(function, self.find(selector)).get("value")

    def text(self, selector):
        return self.ask(selector, "(element) => element.textContent")

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.find(selector, text)}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        moves = [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *press]
        self._on_tab("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": moves}])

    def choose(self, menu, text):
        self._call(_CHOOSE, self.find(menu), text)

    def choose_files(self, selector, paths):
        self._on_tab("input.setFiles", element=self.find(selector), files=list(map(str, paths)))

    def travel(self, steps):
        """Back if negative, and else Forward."""
        self._on_tab("browsingContext.traverseHistory", delta=steps)
