#!/usr/bin/env python3
"""Writes what the program knows into docs/reference: commands, routes, and the defaults of rules
and policy keys. What a rule or key means is written by hand, in its row; one with no row is an
error."""

import argparse
import difflib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
REFERENCE = ROOT / "docs/reference"
LEAST_ROLES = {
    "vet": "none",
    "read": "agent",
    "build": "agent",
    "review": "reviewer",
    "admin": "admin",
}
# `policy show` leaves these out until a policy sets them.
KEYS_WITH_NO_DEFAULT = {
    "conda.channel",
    "debian.mirror",
    "debian.security_mirror",
    "debian.snapshot_mirror",
    "feeds.source",
    "forge",
    "images.registry",
    "npm.bind",
    "npm.registry",
    "pypi.bind",
    "pypi.index",
    "scripts.grant",
    "scripts.mirror",
}
# A row of a table whose first cell names rules or keys, and whose second is their default.
ROW = re.compile(r"^\| (?P<names>`[^|]+`) \|(?P<default>[^|]*)\|(?P<meaning>.+)\|$", re.MULTILINE)


class MismatchError(Exception):
    """A page and the program disagree in a way that only a writer can mend."""


def output_of(program: Path, *arguments: str) -> str:
    with tempfile.TemporaryDirectory() as home:
        command = [str(program), "--home", home, *arguments]
        return subprocess.check_output(command, env={}, text=True)


def plain_text(roff: str) -> str:
    text = re.sub(r"\\f[BIR]|\\&", "", roff)
    for escape, character in (("\\-", "-"), ("\\(aq", "'"), ("\\(ga", "`"), ("\\e", "\\")):
        text = text.replace(escape, character)
    return text


def option_lines(section: str) -> Iterator[str]:
    for item in section.split(".TP\n")[1:]:
        name, text = plain_text(item).splitlines()[:2]
        yield f"- `{name}`: {text}"


def commands_text(man_page: str) -> str:
    sections = dict(part.split("\n", 1) for part in man_page.split("\n.SH ")[1:])
    blocks = ["These options go with any command:", "\n".join(option_lines(sections["OPTIONS"]))]
    for command in sections["COMMANDS"].split(".SS ")[1:]:
        usage, summary = plain_text(command).splitlines()[:2]
        name = " ".join(takewhile(str.islower, usage.split()[1:]))
        blocks += [f"### {name}", f"`{usage}`: {summary}", "\n".join(option_lines(command))]
    return "\n\n".join(filter(None, blocks))


def routes_text() -> str:
    (file,) = (ROOT / "src").rglob("openapi.json")
    rows = ["| Route | Least role | Does |", "|---|---|---|"]
    for path, operations in json.loads(file.read_text())["paths"].items():
        for method, operation in operations.items():
            if method != "parameters":
                role = LEAST_ROLES[operation["x-permission"]]
                rows.append(f"| `{method.upper()} {path}` | {role} | {operation['summary']} |")
    return "\n".join(rows)


def with_region(page: str, text: str) -> str:
    start, end = "<!-- scripts/generate_reference.py writes from here -->", "<!-- to here -->"
    if start not in page or end not in page:
        raise MismatchError(f"it needs the lines {start} and {end}")
    return f"{page.partition(start)[0]}{start}\n\n{text}\n\n{end}{page.partition(end)[2]}"


def with_defaults(page: str, defaults: dict[str, str]) -> str:
    """Fills in each row's default. No policy can set a fixed rule, so its row is left alone."""
    undescribed = set(defaults)

    def filled(row: re.Match[str]) -> str:
        names = re.findall(r"`(.+?)`", row["names"])
        undescribed.difference_update(names)
        if "fixed" in row["default"]:
            return row[0]
        if unknown := [name for name in names if name not in defaults]:
            raise MismatchError(f"the program does not know {', '.join(unknown)}")
        values = {defaults[name] for name in names}
        if len(values) > 1:
            raise MismatchError(f"{row['names']} differ in their defaults, so split their row")
        default = f" {values.pop()}".rstrip()
        return f"| {row['names']} |{default} |{row['meaning']}|"

    page = ROW.sub(filled, page)
    if undescribed:
        raise MismatchError(f"add a row for {', '.join(sorted(undescribed))}")
    return page


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing; fail if a page would")
    parser.add_argument("--program", type=Path, default=ROOT / "build/tidegate")
    options = parser.parse_args()

    policy = json.loads(output_of(options.program, "policy", "show", "--json"))["policy"]
    del policy["version"]
    rules = policy.pop("rules")
    keys = dict.fromkeys(KEYS_WITH_NO_DEFAULT, "")
    for table, settings in policy.items():
        for key, value in settings.items():
            keys[f"{table}.{key}"] = "" if value in ("", []) else f"`{json.dumps(value)}`"

    status = 0
    for name in ("commands.md", "api.md", "rules.md", "policy.md"):
        before = (REFERENCE / name).read_text()
        try:
            if name == "commands.md":
                after = with_region(before, commands_text(output_of(options.program, "manual")))
            elif name == "api.md":
                after = with_region(before, routes_text())
            else:
                after = with_defaults(before, rules if name == "rules.md" else keys)
        except MismatchError as error:
            print(f"docs/reference/{name}: {error}")
            status = 1
            continue
        if not options.check:
            (REFERENCE / name).write_text(after)
        elif after != before:
            print(f"docs/reference/{name} is out of date; run scripts/generate_reference.py")
            sys.stdout.writelines(
                difflib.unified_diff(before.splitlines(True), after.splitlines(True), n=0)
            )
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
