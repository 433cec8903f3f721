"""Every preference, with its default and its meaning. Names follow Forge Agent's where it has one."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field


class Verification(Struct, frozen=True):
    preference_commands: Annotated[list[str], Meta(description="The project's checks, instead of detected ones.")] = []
    audit_command: Annotated[str, Meta(description="An audit to run beside the checks.")] = ""
    command_timeout_ms: Annotated[int, Meta(gt=0, description="The time limit of one check.")] = 1_800_000
    known_failures: Annotated[
        list[str],
        Meta(description="Old failures that leave no doubt: test ids, patterns with `*`, or names of checks."),
    ] = []


class Repair(Struct, frozen=True):
    budget: Annotated[
        Annotated[int, Meta(ge=0)] | None, Meta(description="Repairs for each task, instead of the route's.")
    ] = None


class Retry(Struct, frozen=True):
    max_transient_retries: Annotated[int, Meta(ge=0, description="Retries of one model request.")] = 6
    base_backoff_ms: Annotated[int, Meta(ge=0, description="The first wait before a retry; it doubles.")] = 2000
    max_backoff_ms: Annotated[int, Meta(ge=0, description="The longest wait before a retry.")] = 60_000
    stall_timeout_ms: Annotated[
        Annotated[int, Meta(gt=0, le=86_400_000)] | None,
        Meta(description="How long a model may be silent before a retry, instead of the `loop` contract's 90 s."),
    ] = None


_Model = Annotated[str, Meta(min_length=1)]
_Models = Annotated[
    _Model | Annotated[list[_Model], Meta(min_length=1)],
    Meta(description="The model of this tier, or a list to fall back through."),
]


class TierModels(Struct, frozen=True):
    light: _Models = "claude-haiku-5-5"
    standard: _Models = "claude-sonnet-5-6"
    heavy: _Models = field(default_factory=lambda: ["claude-opus-5-6", "claude-opus-5-5"])
    max: _Models = "claude-fable-5-2"


Tier = Literal["light", "standard", "heavy", "max"]
Phase = Literal["executor", "planner"]
Domain = Annotated[
    dict[Phase, dict[Literal[Tier, "fallback"], str | list[str] | None]],
    Meta(description="For `executor` and `planner`: a chain of models for each tier, and a `fallback`."),
]
Address = Annotated[str, Meta(description="The address of a Chat Completions server, for models named `NAME/model`.")]
_Worker = Annotated[str, Meta(description="`claude` for the tier's model, or `codex`, `claude-cli` or a model.")]


class Workers(Struct, frozen=True):
    default: Annotated[
        Literal["api", "claude", "codex"], Meta(description="A CLI of yours that does all the work, with no API key.")
    ] = "api"
    execute_task: _Worker = field(default="claude", name="execute-task")
    plan_slice: _Worker = field(default="claude", name="plan-slice")
    codex_model: Annotated[str, Meta(description="The model of `codex`, instead of its own default.")] = ""
    timeout: Annotated[float, Meta(gt=0, le=1e6, description="The seconds that one run of a CLI may take.")] = 1800


_Reviewer = Annotated[str, Meta(description="`claude` for the tier's model, or `auto`, a CLI or a model.")]
_ReviewerModel = Annotated[str, Meta(description="Its model, instead of the usual one.")]


class Review(Struct, frozen=True):
    challenger: _Reviewer = "claude"
    challenger_model: _ReviewerModel = ""
    advocate: _Reviewer = "claude"
    advocate_model: _ReviewerModel = ""


class TokenBudget(Struct, frozen=True):
    auto_memory: Annotated[int, Meta(ge=0, description="Tokens of memories in a task's brief; 0 for none.")] = 2000


class BudgetPrefs(Struct, frozen=True):
    task_usd: Annotated[float, Meta(gt=0, le=1e6, description="The spend cap of a loose task or a chat.")] = 5.0
    milestone_usd: Annotated[float, Meta(gt=0, le=1e6, description="The spend cap of a milestone or an epic.")] = 25.0


class Parallelism(Struct, frozen=True):
    max_concurrent: Annotated[int, Meta(ge=1, le=8, description="Tasks that are worked on at once.")] = 3


class Permissions(Struct, frozen=True):
    approve: Annotated[Literal["ask", "safe", "all"], Meta(description="The approval mode.")] = "safe"
    allow: Annotated[list[str], Meta(description="Commands that run without asking, such as `git fetch *`.")] = []
    deny: Annotated[list[str], Meta(description="Commands that never run. Deny beats allow.")] = []


class Shipping(Struct, frozen=True):
    pull_request: Annotated[bool, Meta(description="Ship as with `--ship pr`, unless a run says otherwise.")] = False
    remote: Annotated[str, Meta(min_length=1, description="The remote that pull requests go to.")] = "origin"


_Port = Annotated[int, Meta(ge=1, le=65_535)]


class SandboxPrefs(Struct, frozen=True):
    ports: Annotated[list[_Port], Meta(description="Ports on `localhost` to forward into the sandbox.")] = []
    sockets: Annotated[list[str], Meta(description="Unix sockets that commands may connect to.")] = []
    variables: Annotated[list[str], Meta(description="Secret variables to pass on to commands, by name.")] = []


class WorktreePrefs(Struct, frozen=True):
    copy: Annotated[list[str], Meta(description="Ignored files to copy into each worktree, as globs.")] = []
    setup: Annotated[str, Meta(description="A command that prepares each worktree.")] = ""


class PreviewPrefs(Struct, frozen=True):
    command: Annotated[str, Meta(description="What starts the dev server, instead of the detected command.")] = ""


class Mcp(Struct, frozen=True):
    servers: Annotated[dict[str, Any], Meta(description="MCP servers by name, written as in `.mcp.json`.")] = {}
    start_timeout_ms: Annotated[int, Meta(gt=0, le=600_000, description="The time that a server has to start.")] = (
        20_000
    )
    call_timeout_ms: Annotated[int, Meta(gt=0, le=86_400_000, description="The time limit of one call.")] = 120_000


class HookPrefs(Struct, frozen=True):
    unit_finished: Annotated[list[str], Meta(description="Commands to run when an agent hands in a result.")] = []
    approval_needed: Annotated[list[str], Meta(description="Commands to run when a run asks you something.")] = []
    shipped: Annotated[list[str], Meta(description="Commands to run when a task or a slice ships.")] = []
    paused: Annotated[list[str], Meta(description="Commands to run when a run pauses or fails.")] = []
    timeout_ms: Annotated[int, Meta(gt=0, le=86_400_000, description="The time limit of one hook.")] = 30_000


class Phases(Struct, frozen=True):
    skip_discuss: Annotated[bool, Meta(description="Ask no questions before a roadmap.")] = False
    skip_research: Annotated[bool, Meta(description="Plan slices without research.")] = False
    skip_slice_research: Annotated[bool, Meta(description="Plan slices without research.")] = False


HeaderField = Literal[
    "project", "branch", "progress", "status", "run", "model", "context", "elapsed", "cost", "sandbox"
]


class Ui(Struct, frozen=True):
    theme: Annotated[str, Meta(description="A theme of ours, or one of your own.")] = "ember"
    header: Annotated[list[HeaderField], Meta(description="The header's fields, in order.")] = field(
        default_factory=lambda: ["project", "branch", "progress", "status", "model", "cost", "sandbox"]
    )
    diff: Annotated[
        Literal["auto", "unified", "split"], Meta(description="`auto` is side by side where the pane is wide.")
    ] = "auto"
    notifications: Annotated[
        Literal["bell", "desktop", "off"], Meta(description="How a run calls you. `desktop` rings the bell too.")
    ] = "bell"
    mouse: Annotated[bool, Meta(description="Off leaves the mouse to the terminal, for its own selection.")] = True


class Prefs(Struct, frozen=True):
    verification: Verification = field(default_factory=Verification)
    repair: Repair = field(default_factory=Repair)
    retry: Retry = field(default_factory=Retry)
    tier_models: TierModels = field(default_factory=TierModels)
    routing: dict[str, Domain] = {}
    endpoints: dict[str, Address] = {}
    workers: Workers = field(default_factory=Workers)
    review: Review = field(default_factory=Review)
    token_budget: TokenBudget = field(default_factory=TokenBudget)
    budget: BudgetPrefs = field(default_factory=BudgetPrefs)
    parallelism: Parallelism = field(default_factory=Parallelism)
    permissions: Permissions = field(default_factory=Permissions)
    shipping: Shipping = field(default_factory=Shipping)
    sandbox: SandboxPrefs = field(default_factory=SandboxPrefs)
    worktree: WorktreePrefs = field(default_factory=WorktreePrefs)
    preview: PreviewPrefs = field(default_factory=PreviewPrefs)
    mcp: Mcp = field(default_factory=Mcp)
    hooks: HookPrefs = field(default_factory=HookPrefs)
    phases: Phases = field(default_factory=Phases)
    ui: Ui = field(default_factory=Ui)

    @property
    def chosen_worker(self) -> str:
        """What does the usual work, unless that is Claude over the API."""
        standard = self.tier_models.standard
        first = standard if isinstance(standard, str) else standard[0]
        if self.workers.default != "api":
            return self.workers.default
        return first if "/" in first or first.startswith(("gpt", "codex", "claude-cli")) else ""
