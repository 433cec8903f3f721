"""What each refusal of an API means for a run."""

import re
import time
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz

import httpx2

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.text import one_line
from forge_tui.providers import HistoryRefused, ModelUnavailable, ThinkingRefused, TransientModelError

CONNECT_SECONDS = 10
CONNECTION_LIMITS = httpx2.Limits(
    keepalive_expiry=120
)  # The default of 5 s would cost a TLS handshake after most test runs.
NEEDS_TOOLS = "Choose a model that can. vLLM also needs --enable-auto-tool-choice, and llama.cpp --jinja."
# An error inside a stream has a type but no status of its own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "overloaded_error": 529,
}
# The APIs have no codes for most of these, so its words are matched.
_NO_CREDIT = re.compile(r"spend[ _]limit|credit balance|usage limit|quota.*exhausted|insufficient_quota", re.I)
_THINKING = re.compile(
    r"different conversation|thinking.*(block|signature)|signature.*thinking|encrypted content", re.I
)
_HISTORY = re.compile(r"too long|context (window|length|limit|size)|^messages\.\d", re.I)
_MODEL = re.compile(r"retention|\bmodel\b", re.I)
_NO_TOOLS = re.compile(r"not support tools|support tool use|enable-auto-tool-choice|requires --jinja", re.I)
_CHOOSE_MODEL = "Name a model that you can use under `tier_models` in your prefs, then resume."


@dataclass
class ApiEndpoint:
    """The two settings are those that a person would have to correct."""

    host: str
    key: str
    key_setting: str
    address_setting: str
    has_answered: bool = False

    @property
    def _check_address(self) -> str:
        return f"Check your network, and {self.address_setting} if you set it, then resume."

    def quoted(self, text: str) -> str:
        """Another program's words as one sentence. Gateways echo the key in theirs."""
        return one_line(text.replace(self.key, "[key]") if self.key else text, 400).rstrip(".") + "."

    def unreachable(self, why: str) -> ForgeError:
        """An address that has never answered is more likely wrong than busy, so nobody is kept waiting for it."""
        message = f"{self.host} cannot be reached: {self.quoted(why)}"
        return TransientModelError(message) if self.has_answered else Pause("environment", message, self._check_address)

    def web_page(self) -> Pause:
        return Pause("environment", f"{self.host} answered with a web page, not as a model.", self._check_address)

    def explain(self, status: int, kind: str, code: str, said: str, retry_after: str, model: str) -> ForgeError:
        """`kind`, `code` and `said` are the error's type, code and message."""
        status, said = _STATUS_OF_TYPE.get(kind, 500) if status == 200 else status, self.quoted(said)
        if status == 401:
            next_step = f"Fix {self.key_setting}, then resume."
            return Pause("environment", f"The API did not accept the key: {said}", next_step)
        if status == 402 or kind == "billing_error" or _NO_CREDIT.search(f"{code} {said}"):
            next_step = "Add credit or raise the limit with your provider, then resume."
            return Pause("environment", f"The API account cannot spend any more: {said}", next_step)
        if _NO_TOOLS.search(said):
            return ModelUnavailable(f"The model `{model}` cannot call tools: {said}", NEEDS_TOOLS)
        if status in (408, 409, 429) or status >= 500:
            reason = {429: "The API's rate limit was reached.", 529: "The API is overloaded."}.get(status)
            return TransientModelError(reason or f"The API failed ({status}): {said}", _seconds(retry_after))
        if _THINKING.search(said):
            return ThinkingRefused(f"The API refused the model's earlier thinking: {said}")
        if status == 413 or _HISTORY.search(said):
            return HistoryRefused(f"The API refused the conversation: {said}")
        if kind in ("not_found_error", "permission_error") or _MODEL.search(said):
            return ModelUnavailable(f"The model `{model}` is not available: {said}", _CHOOSE_MODEL)
        if status == 400:
            return Pause("agent_error", f"The API refused the request: {said}", "Put that right, then resume.")
        return Pause("environment", f"The endpoint answered {status}: {said}", self._check_address)


def _seconds(retry_after: str) -> float | None:
    """The header holds either seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else None
