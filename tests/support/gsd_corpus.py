"""Compares what `status --json` says with a corpus folder's `expected.json`."""


def facts(report):
    """Every statement in a report, by where it stands. That an entry exists is one, and so is each value."""
    found = {("counts", name): value for name, value in report["counts"].items()}

    def add(entries, place, levels):
        for entry in entries or []:
            here = (*place, entry["id"])
            found.update({(*here, "exists"): True, (*here, "title"): entry["title"], (*here, "done"): entry["done"]})
            if levels and entry[levels[0]] is None:
                found[(*here, "unknown")] = None
            elif levels:
                add(entry[levels[0]], here, levels[1:])

    add(report["milestones"], (), ("slices", "tasks"))
    return found


def compare(expected, actual):
    """The number of facts, and those that differ. An entry that should not be there counts against us too."""
    wanted, found = facts(expected), facts(actual)
    for place in found.keys() - wanted.keys():
        if place[-1] == "exists" and (*place[:-2], "unknown") not in wanted:
            wanted[place] = False
    known = {place: value for place, value in wanted.items() if value is not None}
    return len(known), [(place, value, found.get(place)) for place, value in known.items() if found.get(place) != value]
