"""One live run, followed for the chat until it rests."""

from msgspec import DecodeError

from forge_tui.base.errors import ForgeError
from forge_tui.client.connection import EngineConnection
from forge_tui.client.state_stream import stream_states
from forge_tui.journal.orders import GiveAnswer, Refused, Reroute
from forge_tui.journal.questions import Answer, Question
from forge_tui.journal.state import RunState
from forge_tui.telegram import messages
from forge_tui.telegram.chat import PairedChat, ShownQuestion


class TelegramRunFollower:
    """`state` is the run as it last was, and has no id if it is yet to start."""

    def __init__(self, chat: PairedChat, link: EngineConnection, state: RunState) -> None:
        self.link, self.state = link, state
        self._chat = chat
        self._route = state.route.route if state.route else ""
        self._wanted_route = ""
        self._open: list[Question] = []
        self._has_news = False

    async def follow(self, since: float) -> None:
        try:
            async for news in stream_states(self.link, since):
                if not self._take(news):
                    return
        except (DecodeError, KeyError):
            raise ForgeError("An engine of another version is running.", "Start `forge-tui telegram` again.") from None
        finally:
            self.link.close()
        self.state.status = "paused"
        self._tell(f"{messages.run_name(self.state)} The engine stopped unexpectedly. Its work is kept; try /resume.")

    def reroute(self, route: str) -> None:
        if route == self._route:
            raise ForgeError(f"It is on the {route} route already.")
        self._wanted_route = route
        self.link.send(Reroute(route))

    def _take(self, news: RunState | Refused) -> bool:
        """Whether to go on following."""
        if isinstance(news, Refused):
            self._chat.say(f"{news.message} {news.next_step}")
            self._wanted_route = ""
            return self._has_news and self.state.status == "running"
        self.state, self._has_news = news, True
        if self._wanted_route not in ("", news.options.route):  # The pause on the way to that route is no ending.
            self._open.clear()
            return True
        self._wanted_route = ""
        if news.route and news.route.route != self._route:
            self._route = news.route.route
            self._tell(messages.route_note(news))
        for question in news.questions.values():
            if question not in self._open:
                self._chat.ask(ShownQuestion(question, self._give), *messages.question_message(question, news))
        self._open = list(news.questions.values())
        if news.status != "running":
            self._tell(messages.report_message(news))
        return news.status == "running"

    def _tell(self, text: str) -> None:
        """Of a chat or a draft, only the questions are of use away from the terminal."""
        if not self.state.is_talk and self.state.options.until != "routed":
            self._chat.say(text)

    def _give(self, question: Question, answer: Answer) -> bool:
        if is_open := self.state.status == "running" and self.state.questions.get(question.id) == question:
            self.link.send(GiveAnswer(question.id, answer))
        return is_open
