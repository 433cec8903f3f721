"""Preferences by their dotted names: what each takes, and which of them a repository may set unasked."""

from typing import Any, NamedTuple

import msgspec
from msgspec.structs import fields

from forge_tui.base.formats.lenient_convert import convert_leniently
from forge_tui.base.text import did_you_mean
from forge_tui.prefs.schema import Address, Domain, Prefs


class PrefKey(NamedTuple):
    """A preference's type and default."""

    kind: Any
    default: Any


# Sections whose keys the user names. A later file replaces each of them whole.
MAPS = {"routing": PrefKey(Domain, {}), "endpoints": PrefKey(Address, "")}
KEYS = {
    f"{section.name}.{leaf.encode_name}": PrefKey(leaf.type, getattr(section.type(), leaf.name))
    for section in fields(Prefs)
    if section.name not in MAPS
    for leaf in fields(section.type)
}
DENY = "permissions.deny"
SERVERS = "mcp.servers"
# Each file adds to these, so that none can lift another's deny rules, or drop its servers or hooks.
ADDED_UP = {DENY, SERVERS, *(name for name in KEYS if name.startswith("hooks.") and KEYS[name].default == [])}
_APPROVE = "permissions.approve"
ALIASES = {"verify.timeout_ms": "verification.command_timeout_ms", "notifications": "ui.notifications"}
ALIASES |= {name.removeprefix("phases."): name for name in KEYS if name.startswith("phases.")}
# Forge Agent's keys that mean nothing here. A name covers everything below it.
UNUSED = (
    *("accounts", "app", "auto_commit", "auto_push", "checker_memory", "compact_after", "context_monitor", "effort"),
    *("evidence", "file_audit", "forge_isolation", "ids", "main_branch", "maintenance", "memory", "merge_strategy"),
    *("milestone_cleanup", "multi_run", "node_path", "plan_check", "plan_gate"),
    *("reassess_after_slice", "repo_path", "resources", "scope_reduction", "sidecars"),
    *("symbol_check", "task_cleanup", "thinking"),
    *("token_budget.coding_standards", "token_budget.ledger_snapshot", "verifier", "verify.mode"),
    "parallelism.cross_run_overlap",
    *("review.mode", "review.style", "review.trigger", "review.adaptive_dialectic_lines", "review.rounds"),
    *("review.fix_conceded", "review.ask_in_auto", "review.engine"),
    *("workers.sidecar_on_failure", "workers.require_worktree"),
)
SECTIONS = {name.partition(".")[0] for name in (*KEYS, *ALIASES) if "." in name} | set(MAPS)
_HARMLESS = {DENY, "verification.command_timeout_ms", "retry.base_backoff_ms", "retry.max_backoff_ms"}
_CAPS = {
    "budget.task_usd",
    "budget.milestone_usd",
    "parallelism.max_concurrent",
    "repair.budget",
    "retry.max_transient_retries",
    "token_budget.auto_memory",
}
# A mistake in these costs only comfort. Any other key may restrict, so one that is added to the schema does too.
_COMFORTS = ("ui", "phases", "preview", "retry.base_backoff_ms", "retry.max_backoff_ms")
_GUARD_SECTIONS = ("permissions", "budget")
_GUARD_WORDS = {"permissions": "permissions", "deny": DENY, "approve": _APPROVE}
_GUARD_WORDS |= {"task_usd": "budget.task_usd", "milestone_usd": "budget.milestone_usd"}
_MISSPELT_RATIO = 0.8
_APPROVAL_MODES = ("ask", "safe", "all")


def key_of(name: str) -> PrefKey | None:
    section, _, leaf = name.partition(".")
    return KEYS.get(name) or (MAPS.get(section) if leaf and "." not in leaf else None)


def is_unused(name: str) -> bool:
    return name in UNUSED or name.partition(".")[0] in UNUSED


def may_restrict(name: str) -> bool:
    """Whether losing this key or section could let a run do or spend more than the user meant."""
    return name not in _COMFORTS and name.partition(".")[0] not in _COMFORTS


def likely_restriction(name: str, value: Any) -> str:
    """Returns the restricting key or section that an unknown one may stand for or enclose, or else nothing."""
    section, _, leaf = name.rpartition(".")
    if guard := _GUARD_WORDS.get(leaf) or _guard_inside(value):
        return guard
    if is_unused(name) or leaf.strip("_$/#") in ("", "comment"):  # How plain JSON is annotated.
        return ""
    from difflib import get_close_matches  # Only needed once something has gone wrong.

    known = [*KEYS, *SECTIONS, *ALIASES, *UNUSED]
    siblings = {other.rpartition(".")[2]: other for other in known if other.rpartition(".")[0] == section}
    # A guard's section holds nothing but restrictions, so any key that is unknown there was meant as one.
    cutoff = 0 if section in _GUARD_SECTIONS else _MISSPELT_RATIO
    nearest = [siblings[word] for word in get_close_matches(leaf, siblings, n=1, cutoff=cutoff)]
    nearest += [other for other in known if other.rpartition(".")[2] == leaf]  # In the wrong section.
    if section not in SECTIONS:  # A dotted name at the top.
        nearest += get_close_matches(name, known, n=1, cutoff=_MISSPELT_RATIO)
    meant = ALIASES.get(nearest[0], nearest[0]) if nearest else ""
    return meant if may_restrict(meant) and not is_unused(meant) else ""


def _guard_inside(value: Any) -> str:
    """Returns the restricting key that a value holds, if any.

    A misplaced brace can put a whole section inside another.
    """
    for word, inner in value.items() if isinstance(value, dict) else ():
        if guard := _GUARD_WORDS.get(word.lower()) or _guard_inside(inner):
            return guard
    return ""


def suggestion(name: str) -> str:
    """Returns advice for an unknown key, also for one that is spelt right but sits in the wrong section."""
    misplaced = [known for known in KEYS if known.partition(".")[2] == name.rpartition(".")[2]]
    if misplaced:
        return f"Did you mean `{misplaced[0]}`?"
    return did_you_mean(name, [*KEYS, *SECTIONS, *UNUSED]) or "`forge-tui prefs` lists the keys."


def validate_value(name: str, value: Any) -> Any:
    """Returns `value` as the key's type, where null is the default. Raises `ValueError`, saying what the key takes."""
    key = key_of(name) or KEYS[name]
    if value is None:
        return key.default
    if name == "ui.notifications":  # Forge Agent's is a switch.
        value = {"on": "bell", "true": "bell", "false": "off"}.get(str(value).lower(), value)
    try:
        return convert_leniently(value, key.kind)
    except ValueError as error:
        raise ValueError(f"`{name}` takes {describe_schema(msgspec.json.schema(key.kind))}") from error


def describe_schema(schema: dict[str, Any]) -> str:
    """Returns a key's JSON Schema in words."""
    if "enum" in schema:
        return "one of " + ", ".join(f"`{choice}`" for choice in schema["enum"])
    if "enum" in schema.get("items", ()) or "maximum" in schema.get("items", ()):
        return "a list, each " + describe_schema(schema["items"])
    if "anyOf" in schema:
        return " or ".join(describe_schema(choice) for choice in schema["anyOf"] if choice["type"] != "null")
    if "enum" in schema.get("propertyNames", ()):
        keys = ", ".join(f"`{key}`" for key in schema["propertyNames"]["enum"])
        return f"an object of {keys}, each {describe_schema(schema['additionalProperties'])}"
    if schema["type"] == "object":
        return "an object"
    if schema["type"] == "boolean":
        return "`true` or `false`"
    noun = {"string": "text", "array": "a list of texts", "integer": "a whole number", "number": "a number"}
    bounds = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "up to"}
    limits = [f"{words} {schema[bound]:,.0f}" for bound, words in bounds.items() if bound in schema]
    return " ".join([noun[schema["type"]], *limits])


def needs_trust(name: str, value: Any, users_own: Any) -> bool:
    """Whether a repository's value does nothing until it is trusted.

    Only tightening is free, so a key that is added to the schema needs trust until it is listed here.
    """
    if name in _HARMLESS or name.startswith(("ui.", "phases.")) or value == users_own:
        return False
    if name in _CAPS:
        return value is None or bool(value > (users_own or 0))
    if name == _APPROVE:
        return _APPROVAL_MODES.index(value) > _APPROVAL_MODES.index(users_own)
    return True
