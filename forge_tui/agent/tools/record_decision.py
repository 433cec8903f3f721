"""The `record_decision` tool."""

from forge_tui.agent.tools.tool import CallContext, Tool, ToolResult
from forge_tui.base.errors import ForgeError
from forge_tui.base.threads import in_thread
from forge_tui.gsd.ids import format_timestamp
from forge_tui.gsd.markdown.writing import escape_inline, render_document
from forge_tui.gsd.stores.decisions import Decision
from forge_tui.gsd.stores.files import require_writable
from forge_tui.gsd.stores.records import decision_record, write_records
from forge_tui.journal.questions import Proposal


class RecordDecision(Tool):
    """Proposes a decision for `.gsd/decisions/`.

    Later planners take it as the person's word, so they are asked in every approval mode.
    """

    name = "record_decision"
    effect = "asks"
    question: str
    choice: str
    rationale: str = ""

    async def use(self, context: CallContext) -> ToolResult:
        run, root = context.tool_context.run, context.tool_context.repo.root
        question, choice, rationale = map(escape_inline, (self.question, self.choice, self.rationale))
        if not (question and choice):
            raise ForgeError("A decision needs both a question and a choice.")
        await in_thread(require_writable, root)
        shown = render_document(question, {"Choice": choice, "Why": rationale})
        answer = await run.ask(
            Proposal("A decision for the record", shown, task=context.tool_context.task.id, id=context.key)
        )
        if answer.choice != "approve":
            return ToolResult(f"The user did not want this recorded. {answer.text}".strip(), "rejected", failed=True)
        decision = Decision(format_timestamp()[:10], "project", question, choice, rationale, "yes")
        await in_thread(write_records, root, await in_thread(decision_record, root, f"ask-{run.state.id}", [decision]))
        return ToolResult("Recorded in .gsd/decisions/, uncommitted.", "recorded")
