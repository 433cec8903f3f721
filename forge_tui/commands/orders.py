"""From a command and its arguments to the order that an engine is given."""

from pathlib import Path

from msgspec import structs

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo, find_repo
from forge_tui.base.task_id import TaskId
from forge_tui.commands.spec import Arguments, Command
from forge_tui.context.agent_files.expansion import expand_slash_file
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.lookup import matching_nodes, only_node
from forge_tui.gsd.tree.model import PlanNode, ProjectPlan
from forge_tui.gsd.tree.schedule import next_unit, ready_path
from forge_tui.journal.events import Options
from forge_tui.journal.open_milestones import open_milestones, release_milestone, root_with_pending_records
from forge_tui.journal.orders import Order, Replan, Reroute, ResumeRun, StartRun
from forge_tui.journal.store import RunStore
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.skills import load_skill
from forge_tui.prove.subject import working_change


def order_for(command: Command, arguments: Arguments, folder: Path) -> Order | str:
    """Returns the order for a command, or words that say why there is nothing to run. It reads the disk."""
    options = run_options(arguments)
    match command.name:
        case "run" | "task":
            text = _expanded(arguments["request"].strip(), options, folder)
            names_item = command.name == "task" and len(text.split()) == 1 and text.upper().startswith("I-")
            return StartRun("task", text, structs.replace(options, item=text if names_item else None))
        case "chat":
            return StartRun("chat", _expanded(arguments["prompt"], options, folder), options)
        case "ask":
            return StartRun("ask", _expanded(arguments["question"], options, folder), options)
        case "review":
            return _review_order(arguments, options, find_repo(folder))
        case "skill" | "codebase":
            return _skill_order(arguments.get("name", "codebase"), arguments, options, find_repo(folder))
        case "new-milestone":
            return StartRun("milestone", arguments["idea"], structs.replace(options, until="planned"))
        case "reroute":
            return Reroute(arguments["route"])
        case "resume":
            return ResumeRun(_run_to_resume(find_repo(folder), arguments["run"]), options=options)
        case "replan":
            return Replan(_run_to_resume(find_repo(folder), None), arguments["advice"], options)
    return _milestone_order(command.name, arguments, options, find_repo(folder))


def run_options(arguments: Arguments) -> Options:
    return Options(
        route=arguments.get("route"),
        checks=list(arguments.get("check", ())) or None,
        approve=arguments.get("approve"),
        ship=arguments.get("ship"),
        budget=arguments.get("budget"),
        model=arguments.get("model"),
        discuss=arguments.get("discuss") or None,
        trust=arguments.get("trust") or None,
        headless=arguments.get("headless") or None,
        overrule=arguments.get("overrule") or None,
    )


def _run_to_resume(repo: Repo, name: str | None) -> str:
    store = RunStore(repo)
    return store.find(name) if name else store.latest_own()


def _review_order(arguments: Arguments, options: Options, repo: Repo) -> StartRun | str:
    subject = working_change(repo, arguments["base"])
    if not subject.files:
        return f"Nothing differs from {subject.base_name}. To review the last commit, give --base HEAD~1."
    request = (arguments["purpose"] or "").strip() or f"Review the change against {subject.base_name}"
    return StartRun("review", request, structs.replace(options, base=subject.base))


def _expanded(words: str, options: Options, folder: Path) -> str:
    """Returns the words, with the text of the command file or the skill that they begin with."""
    if not words.startswith("/"):
        return words
    return expand_slash_file(find_repo(folder).root, words, trust=bool(options.trust)) or words


def _skill_order(name: str, arguments: Arguments, options: Options, repo: Repo) -> StartRun:
    options = structs.replace(options, skill=load_skill(Contracts(repo.root), name).name)
    about = (arguments["about"] or "").strip() or "this repository"
    if arguments["fix"]:
        return StartRun(
            "task", f"Fix what the {options.skill} skill finds in {about}", structs.replace(options, route="small")
        )
    if options.checks or options.ship:
        raise ForgeError("Without --fix a skill changes nothing, so there is nothing to check or ship.", "Add --fix.")
    return StartRun("ask", f"Apply the {options.skill} skill to {about}", options)


def _milestone_order(name: str, arguments: Arguments, options: Options, repo: Repo) -> Order | str:
    """Returns the order for `auto`, `next` or `discuss`. A run that has the milestone is carried on."""
    for node in read_project(repo.root).milestones:
        if node.done:
            release_milestone(repo, node.key)
    claims, project = open_milestones(repo), read_project(root_with_pending_records(repo))
    wanted = arguments["milestone"] or next(iter(claims), None)
    if name == "discuss" and wanted and (found := _find_slice(project, wanted)):
        about = structs.replace(options, milestone=TaskId.parse(found.key).root, slice=found.id)
        return StartRun("discuss", found.title or found.id, about)
    # Planning may have begun and left no file yet.
    is_unwritten = wanted in claims and not any(node.key == wanted for node in project.milestones)
    milestone = PlanNode("milestone", wanted, wanted) if wanted and is_unwritten else _find_milestone(project, wanted)
    if not milestone:
        return 'No milestone has work left. Plan one: forge-tui new-milestone "your idea"'
    title = milestone.title or milestone.id
    if name == "discuss":
        return StartRun("discuss", title, structs.replace(options, milestone=milestone.key))
    if arguments.get("dry_run") or (milestone.done and milestone.key not in claims):
        return _next_in_words(milestone)
    options = structs.replace(options, until="next" if name == "next" else "done")
    if milestone.key in claims:
        # A person can take over what was begun headless.
        return ResumeRun(claims[milestone.key], options=structs.replace(options, headless=bool(options.headless)))
    return StartRun("milestone", title, structs.replace(options, milestone=milestone.key))


def _find_milestone(project: ProjectPlan, name: str | None) -> PlanNode | None:
    if not name:
        return next(iter(project.active), None)
    return only_node([node for node in matching_nodes(project, name) if node.kind == "milestone"], name)


def _find_slice(project: ProjectPlan, name: str) -> PlanNode | None:
    """Returns the slice that `name` means, unless it means a milestone or nothing."""
    matches = matching_nodes(project, name)
    slices = [node for node in matches if node.kind == "slice"]
    if not slices or any(node.kind == "milestone" for node in matches):
        return None
    return only_node(slices, name)


def _next_in_words(milestone: PlanNode) -> str:
    path = ready_path(milestone)
    if milestone.done or not (unit := next_unit(path)):
        return f"{path[-1].key} is {path[-1].status}."
    return f"{unit} {path[-1].key}: {path[-1].title}".removesuffix(": ")
