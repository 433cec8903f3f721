"""One live run, followed for the chat until it rests."""

from contextlib import closing

from forge_tui.base.errors import ForgeError
from forge_tui.client.run_client import Change, EngineLost, RunClient
from forge_tui.journal.orders import GiveAnswer, Refused, Reroute
from forge_tui.journal.questions import Answer, Question
from forge_tui.journal.state import RunState
from forge_tui.telegram import messages
from forge_tui.telegram.chat import PairedChat, ShownQuestion


class TelegramRunFollower:
    """Tells the chat of one run's route, questions and ending."""

    def __init__(self, chat: PairedChat, client: RunClient, known: RunState) -> None:
        """`known` is the run as it was before the client connected. It has no id if the run is yet to start."""
        self.client = client
        self._chat, self._known = chat, known
        self._route = known.route.route if known.route else ""
        self._wanted_route = ""
        self._asked: list[Question] = []

    @property
    def state(self) -> RunState:
        return self.client.state or self._known

    async def follow(self) -> None:
        """Returns once the run is at rest, or its engine is gone."""
        with closing(self.client):
            async for changes in self.client.changes():
                self._take(changes)
                if not (self.client.is_live or self._wanted_route):
                    return

    def reroute(self, route: str) -> None:
        if route == self._route:
            raise ForgeError(f"It is on the {route} route already.")
        self._wanted_route = route
        self.client.send(Reroute(route))

    def _take(self, changes: list[Change]) -> None:
        if isinstance(changes[-1], EngineLost):
            self._tell_of_loss(changes[-1])
            return
        refusals = [change for change in changes if isinstance(change, Refused)]
        for refusal in refusals:
            self._chat.say(f"{refusal.message} {refusal.next_step}")
            self._wanted_route = ""
        if len(refusals) < len(changes) and not self.client.is_starting:
            self._tell_news(self.state)

    def _tell_news(self, state: RunState) -> None:
        if self._wanted_route not in ("", state.options.route):  # The pause on the way to that route is no ending.
            self._asked.clear()
            return
        self._wanted_route = ""
        if state.route and state.route.route != self._route:
            self._route = state.route.route
            self._tell(messages.route_note(state))
        for question in state.questions.values():
            if question not in self._asked:
                self._chat.ask(ShownQuestion(question, self._give), *messages.question_message(question, state))
        self._asked = list(state.questions.values())
        if state.status != "running":
            self._tell(messages.report_message(state))

    def _tell_of_loss(self, lost: EngineLost) -> None:
        if lost.cause == "unreadable":
            raise ForgeError("An engine of another version is running.", "Start `forge-tui telegram` again.")
        if lost.cause == "unreachable" and self.client.is_attached:
            return  # The run ended just as it was found.
        self._tell(f"{messages.run_name(self.state)} {lost.problem} Its work is kept; try /resume.")

    def _tell(self, text: str) -> None:
        """Says it in the chat, unless the run is a chat or a draft. Of those, only the questions are of use there."""
        if not self.state.is_talk and self.state.options.until != "routed":
            self._chat.say(text)

    def _give(self, question: Question, answer: Answer) -> bool:
        """Sends the answer, and returns whether the question was still open."""
        is_open = self.client.is_running and self.state.questions.get(question.id) == question
        if is_open:
            self.client.send(GiveAnswer(question.id, answer))
        return is_open
