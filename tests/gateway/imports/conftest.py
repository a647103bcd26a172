import json

import pytest

from office import Office


class Clerk(Office):
    def file(self, content, name="list.csv"):
        path = self.folder.parent / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def load(self, kind, content, options=""):
        """Import a file, or a text whose lines are parted by ` / `."""
        path = self.file(content.replace(" / ", "\n")) if isinstance(content, str) else content
        report = json.loads(self.run(f"import {kind} {path} {options} --json"))
        report["skipped"] = {line["row"]: line["reason"] for line in report["skipped"]}
        report["tally"] = report["added"], report["updated"], report["unchanged"]
        assert report["rows"] == sum(report["tally"]) + len(report["skipped"])
        return report

    def refuses(self, kind, text, options=""):
        path = self.file(text.replace(" / ", "\n"))
        return self.refusal(f"import {kind} {path} {options}")

    def lines(self, kind):
        return self.run(f"export {kind}").splitlines()[1:]

    def figures(self, options=""):
        return json.loads(self.run(f"status {options} --json"))


@pytest.fixture
def new_clerk(tmp_path):
    return lambda name="ship", init="": Clerk(tmp_path / name, init)


@pytest.fixture
def clerk(new_clerk):
    return new_clerk()
