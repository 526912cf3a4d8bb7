"""Sorts the differences between two interfaces into additions and breaks."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from interface import Defect, Interface, structs_in

MAY_RISE = ("macro GPUPRIM_VERSION_MINOR", "macro GPUPRIM_PLUGIN_VERSION")
SEEN_BY_PLUGINS = re.compile(r"constant GPUPRIM_(OPERATION|NODE|BUILTIN|SET|MEMORY)_")


@dataclass
class Changes:
    additions: list[str] = field(default_factory=list)
    broken_facts: list[str] = field(default_factory=list)
    broken_types: str = ""
    """The report of abidiff."""

    @property
    def breaks(self):
        return self.broken_facts + ([self.broken_types] if self.broken_types else [])


def _numbers(value):
    return [int(number) for number in re.findall(r"\d+", value)]


def _room_to_grow(old, struct):
    """The byte from which new fields may follow, or None if the struct does not start with its size."""
    is_sized = old.facts.get(f"field {struct}.size") == "8 bytes at 0"
    return _numbers(old.facts[f"struct {struct}"])[0] if is_sized else None


def _is_addition(old, key, value):
    kind, name = key.split(" ", 1)
    if key in old.facts:
        may_rise = key in MAY_RISE or (kind == "struct" and _room_to_grow(old, name) is not None)
        return may_rise and _numbers(value) > _numbers(old.facts[key])
    struct = name.partition(".")[0]
    if kind == "field" and f"struct {struct}" in old.facts:
        end = _room_to_grow(old, struct)
        return end is not None and _numbers(value)[1] >= end
    return True


def _without_new_fields(old, new):
    """The new types as an old program sees them. abidiff's own rule for a grown struct hides its other changes too."""
    root = ElementTree.fromstring(new.types)
    for name, struct in structs_in(root).items():
        if (end := _room_to_grow(old, name)) is None:
            continue
        for member in struct.findall("data-member"):
            if int(member.get("layout-offset-in-bits")) >= 8 * end:
                struct.remove(member)
        struct.set("size-in-bits", str(min(8 * end, int(struct.get("size-in-bits")))))
    return ElementTree.tostring(root, encoding="unicode")


def _abidiff(old, new, work):
    files = work / "old.abi", work / "new.abi"
    files[0].write_text(old.types)
    files[1].write_text(_without_new_fields(old, new))
    # What abidiff calls harmless, such as a renamed field or a lost const, still breaks source code.
    options = "--no-default-suppression", "--no-added-syms", "--harmless"
    done = subprocess.run(["abidiff", *options, *files], capture_output=True, text=True)
    if done.returncode not in (0, 4, 12):
        raise Defect(f"abidiff failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout if done.returncode else ""


def unbuilt_libraries(old, new):
    return [key for key in old.facts if re.fullmatch(r"library \w+", key) and key not in new.facts]


def compare(old: Interface, new: Interface, work: Path) -> Changes:
    """Leaves out the libraries that `new` was described without."""
    changes = Changes(broken_types=_abidiff(old, new, work))
    unbuilt = unbuilt_libraries(old, new)
    for key, value in old.facts.items():
        if key not in new.facts and key.partition(" exports ")[0] not in unbuilt:
            changes.broken_facts.append(f"{key}: gone, was {value}")
    for key, value in new.facts.items():
        if value != old.facts.get(key):
            text = f"{key}: {value}" + (f", was {old.facts[key]}" if key in old.facts else "")
            (changes.additions if _is_addition(old, key, value) else changes.broken_facts).append(text)
    return changes


def unraised_versions(old: Interface, new: Interface, released: str, released_plugin_version: str) -> list[str]:
    """What the additions in `new` still need, given the versions of the latest frozen headers."""
    added = [key for key in new.facts if key not in old.facts]
    needs = []
    if added and new.version == released:
        needs.append(f"raise GPUPRIM_VERSION_MINOR, since {released} is frozen")
    if any(map(SEEN_BY_PLUGINS.match, added)) and new.facts[MAY_RISE[1]] == released_plugin_version:
        needs.append("raise GPUPRIM_PLUGIN_VERSION, since older plugins do not know the new numbers")
    for key in added:
        if " exports " in key and not new.facts[key].endswith(f"_{new.version}"):
            needs.append(f"put {key.split()[-1]} in a version node for {new.version}, not in {new.facts[key]}")
    return needs
