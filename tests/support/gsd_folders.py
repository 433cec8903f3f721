"""Small `.gsd/` folders in both dialects."""

M1 = ".gsd/milestones/M001"
S2 = f"{M1}/slices/S02"
ROADMAP, PLAN = f"{M1}/M001-ROADMAP.md", f"{S2}/S02-PLAN.md"

_COMMON = {
    ROADMAP: """# M001: Bike workshop

## Slices

- [x] **S01: Book a repair** `risk:high` `depends:[]`
- [ ] **S02: Track parts** `risk:low` `depends:[S01]`
- [ ] **S03: Send invoices** `risk:medium` `depends:[S01-S02]`

## Boundary Map

### S01 → S02
""",
    PLAN: """# S02: Track parts

Ask Sam about the  old stock list.

## Tasks

- [x] **T01: List the stock** `est:30m`
- [ ] **T02: Warn when low** `est:1h`
- [ ] **T03: Reorder**
""",
}
_TASK_PLAN = "---\nid: T02\nmine: keep this  # and this\ndepends: [T01]\n---\n# T02: Warn when low\n\nBelow five.\n"
GSD2 = {**_COMMON, f"{S2}/tasks/T02-PLAN.md": _TASK_PLAN}
FORGE = {**_COMMON, f"{S2}/tasks/T02/T02-PLAN.md": _TASK_PLAN}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def contents(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def statuses(project):
    return {node.key: node.status for node in project.walk()}
