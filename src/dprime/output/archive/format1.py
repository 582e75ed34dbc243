"""Format 1, which mirrored the classes of its day, to the records of format 2."""

import re
from typing import Any

from dprime.data.study import BIAS, CONDITION
from dprime.tasks.registry import task_for

Entry = dict[str, Any]

_RENAMED = {
    "undecided": ("open_reading", {"sheet": "table", "not_detection": "reason"}),
    "sheet": ("source_table", {"frame": "rows", "parts": "files", "counts": "count_columns"}),
    "data": ("data", {"undecided": "open_reading"}),
}


def migrated(document: dict[str, Any]) -> dict[str, Any]:
    """Entries keep their places. A record that format 1 lacked stands inside the one that holds it."""
    objects: list[Entry] = document["objects"]

    def fields_at(reference: dict[str, int]) -> dict[str, Any]:
        return objects[reference["object"]]["fields"]

    for entry in objects:
        name, renamed = _RENAMED.get(entry["class"], (entry["class"], {}))
        fields = {renamed.get(key, key): value for key, value in entry.get("fields", {}).items()}
        entry |= {"class": name, "fields": fields}
        if name == "account":
            roles = fields["roles"]["dict"]
            roles |= {column: role.removeprefix("the ") for column, role in roles.items()}
        elif name == "data":
            fields["task"] = _task(fields.pop("categories"), fields_at(fields["account"]))
        elif name == "report_layout":
            entry |= _study(fields)
        elif name == "report":
            data, settings = fields_at(fields["data"]), fields_at(fields["settings"])
            data["study"] = objects[fields.pop("layout")["object"]]
            labels = {
                column["dict"]["name"]: column["dict"].get("labels", [])
                for column in fields_at(data["rows"])["columns"]
            }
            for factor in data["study"]["fields"]["factors"]:
                factor["fields"]["levels"] = labels[factor["fields"]["column"]]
            if settings["yes_from"] and (answers := data["task"]["fields"]["answer_labels"]):
                settings["yes_from"] = answers[settings["yes_from"] - 1]  # it was a position
    return document


def _task(categories: list[str], account: dict[str, Any]) -> Entry:
    scale = account["scale"]
    if all(numbered := [re.fullmatch(r"[a-z_]+(\d+)", label) for label in scale]):  # columns such as r1
        scale = [match[1] for match in numbered if match]
    fields = {
        "kind": task_for(categories).name,
        "categories": categories,
        "answer_labels": scale if 2 * len(scale) == len(categories) else [],
        "has_confidence": "confidence" in account["roles"]["dict"].values(),
    }
    return {"class": "task", "fields": fields}


def _study(layout: dict[str, Any]) -> Entry:
    roles = dict.fromkeys(layout["conditions"], CONDITION) | dict.fromkeys(layout["biases"], BIAS)
    factors = [
        {
            "column": column,
            "role": role,
            "levels": [],
            "within_participants": column in layout["within"],
            "within_items": False,
        }
        for column, role in roles.items()
    ]
    fields = {name: layout[name] for name in ("participant", "participants")}
    return {
        "class": "study",
        "fields": fields | {"factors": [{"class": "factor", "fields": own} for own in factors]},
    }
