"""A session file is a tree: going back to an earlier entry leaves a branch behind."""

from dataclasses import replace
from typing import NamedTuple

from parsers.draft import Item
from parsers.files.json_values import Json, string
from parsers.model import Message


class _Entry(NamedTuple):
    parent: int | None
    """Its parent's place among the entries."""
    items: range
    """The places of the conversation's items that it made."""


class Tree:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._places: dict[str, int] = {}
        self._is_linked = False
        """An entry has named its parent since the last header, so one that names none is a fresh start."""
        self._has_forked = False

    def start_session(self) -> None:
        """Sessions that were joined into one file follow one another."""
        self._is_linked = False

    def add(self, entry: Json, items: range) -> None:
        parent = self._parent_of(entry)
        self._has_forked = self._has_forked or parent != self._latest()
        self._places[string(entry.get("id"))] = len(self._entries)
        self._entries.append(_Entry(parent, items))

    def marked(self, items: list[Item]) -> list[Item]:
        """The items, with those marked that do not lead to the last of them."""
        if not self._has_forked:
            return items
        active = self._active_branch()
        marked = list(items)
        for place, entry in enumerate(self._entries):
            if place not in active:
                for index in entry.items:
                    marked[index] = _abandoned(items[index])
        return marked

    def _latest(self) -> int | None:
        return len(self._entries) - 1 if self._entries else None

    def _parent_of(self, entry: Json) -> int | None:
        parent_id = entry["parentId"]
        if parent_id is None and self._is_linked:
            return None
        if string(parent_id) and parent_id in self._places:
            self._is_linked = True
            return self._places[parent_id]
        return self._latest()  # A parent whose line was lost shows no fork.

    def _active_branch(self) -> set[int]:
        active = set()
        place = max((place for place, entry in enumerate(self._entries) if entry.items), default=None)
        while place is not None:
            active.add(place)
            place = self._entries[place].parent
        return active


def _abandoned(item: Item) -> Item:
    if isinstance(item, Message):
        return item._replace(abandoned=True)
    return replace(item, abandoned=True)
