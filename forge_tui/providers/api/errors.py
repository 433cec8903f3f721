"""What each refusal of an API, and each failed connection, means for a run."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Self

import httpx2
import msgspec

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.http import connection_advice, is_certificate_error
from forge_tui.base.network import proxy_for
from forge_tui.base.text import one_line
from forge_tui.journal.events import Json
from forge_tui.providers import HistoryRefused, ModelUnavailable, ThinkingRefused, TransientModelError

NEEDS_TOOLS = "Choose a model that can. vLLM also needs --enable-auto-tool-choice, and llama.cpp --jinja."
_CHOOSE_MODEL = "Name a model that you can use under `tier_models` in your prefs, then resume."
_CHANGE_REQUEST = "Change what it names with your provider, or name another model under `tier_models`, then resume."
# An error inside a stream has a type or a code, but no status of its own.
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "api_error": 500,
    "server_error": 500,
    "overloaded_error": 529,
}
_BUSY = {429: "The API's rate limit was reached.", 529: "The API is overloaded."}
# The APIs have no codes for most of these, so their words are matched.
_PASSING_CODE = re.compile(
    r"server|internal|overload|unavailable|time.?out|rate.?limit|slow_down|upstream|stream", re.I
)
_BAD_KEY = re.compile(r"api.key.(not.valid|invalid|expired)|(invalid|a valid).api.key", re.I)
_NO_CREDIT = re.compile(r"spend[ _]limit|credit balance|usage limit|quota.*exhausted|insufficient_quota", re.I)
_THINKING = re.compile(
    r"different conversation|thinking.*(block|signature)|signature.*thinking|encrypted.content", re.I
)
_TOO_LONG = re.compile(r"too long|context.?(window|length|limit|size)|exceeds the maximum number of tokens", re.I)
_ONE_MESSAGE = re.compile(r"messages\.\d")
_IMAGE = re.compile(r"(?<![a-z])(image|vision|multi-?modal)", re.I)
_MODEL = re.compile(r"retention|\bmodel\b", re.I)
_NO_TOOLS = re.compile(r"not support tools|support tool use|enable-auto-tool-choice|requires --jinja", re.I)


class ApiRefusal(Exception):
    """An API's error, read from any of the shapes that servers give it."""

    def __init__(self, status: int, body: object, retry_after: str = "") -> None:
        error = _error_object(body)
        details = error.get("details")
        self.kind = str(error.get("type") or "")
        self.code = str((details.get("error_code") if isinstance(details, dict) else "") or error.get("code") or "")
        self.status = status or self._implied_status()
        self.said = _words_of(error) or self.code or httpx2.codes.get_reason_phrase(self.status)
        self.param = str(error.get("param") or "")
        self.retry_after = _seconds(retry_after)

    @classmethod
    def of_response(cls, response: httpx2.Response) -> Self:
        """Reads a response whose status is an error."""
        headers, text = response.headers, ""
        if "html" not in headers.get("content-type", ""):
            with suppress(httpx2.ResponseNotRead):
                text = response.text
        return cls(response.status_code, text, headers.get("retry-after", ""))

    @classmethod
    def in_stream(cls, body: object) -> Self:
        """Reads an error that came in a response whose status was 200."""
        return cls(0, body)

    def _implied_status(self) -> int:
        if re.fullmatch(r"[45]\d\d", self.code):
            return int(self.code)
        if status := _STATUS_OF_TYPE.get(self.kind) or _STATUS_OF_TYPE.get(self.code):
            return status
        return 400 if self.code and not _PASSING_CODE.search(self.code) else 500

    def mentions(self, pattern: re.Pattern[str]) -> bool:
        return bool(pattern.search(f"{self.code} {self.param} {self.said}"))

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or self.mentions(_TOO_LONG)

    def may_be_about_images(self, model: str) -> bool:
        """Whether it speaks of images, other than in the model's name, or of too many bytes."""
        return self.status == 413 or bool(_IMAGE.search(f"{self.code} {self.said}".replace(model, "")))

    @property
    def is_about_earlier_thinking(self) -> bool:
        return self.mentions(_THINKING)


def _error_object(body: object) -> Json:
    """Returns the object that describes the error, from within any text, list or `error` key around it."""
    match body:
        case str():
            with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
                return _error_object(msgspec.json.decode(body, type=Json | list[Json]))
            return {"message": body}
        case [first, *_]:
            return _error_object(first)
        case {"error": dict() | list() as inner} | {"errors": inner} if inner:
            return _error_object(inner)
        case dict():
            return body
    return {}


def _words_of(error: Json) -> str:
    """Returns an error's message. OpenRouter's has its cause apart, in the words of the provider behind it."""
    words = error.get("message") or error.get("detail") or error.get("error") or error.get("msg") or ""
    metadata = error.get("metadata")
    if isinstance(metadata, dict) and metadata.get("raw"):
        return f"{words}: {_words_of(_error_object(metadata['raw']))}"
    return str(words).strip()


def _seconds(retry_after: str) -> float | None:
    """Returns the wait that a `retry-after` header asks for. It holds either seconds or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return max(0, mktime_tz(date) - time.time()) if date else None


@dataclass
class ApiEndpoint:
    """Words an API's failures as errors with a next step. The two settings are those that a person would correct."""

    url: httpx2.URL
    key: str
    key_setting: str
    address_setting: str
    has_answered: bool = False

    @property
    def host(self) -> str:
        return self.url.netloc.decode()

    @property
    def _check_address(self) -> str:
        proxy = proxy_for(str(self.url))
        return f"Check {self.address_setting}{f' and the proxy in {proxy.variable}' if proxy else ''}, then resume."

    def quoted(self, text: str) -> str:
        """Returns another program's words as one sentence, without the key, which gateways echo."""
        return one_line(text.replace(self.key, "[key]") if self.key else text, 400).rstrip(".") + "."

    def web_page_error(self) -> Pause:
        return Pause("environment", f"{self.host} answered with a web page, not as a model.", self._check_address)

    def connection_error(self, error: BaseException, stall_seconds: float) -> ForgeError:
        """Returns the error for a connection that could not be made, fell silent or was lost.

        An address that has never answered is more likely wrong than busy, so nobody is kept waiting for it.
        """
        next_step = f"{connection_advice(error, str(self.url), self.address_setting)}, then resume."
        if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
            message = f"{self.host} cannot be reached: {self.quoted(str(error) or 'it did not answer')}"
            if is_certificate_error(error) or not self.has_answered:
                return Pause("environment", message, next_step)
            return TransientModelError(message, next_step)
        if isinstance(error, httpx2.TimeoutException):
            return TransientModelError(f"The model was silent for {stall_seconds:g} s.")
        return TransientModelError("The connection to the model was lost.", next_step)

    def explain(self, refusal: ApiRefusal, model: str) -> ForgeError:
        """Returns the error that tells the loop what to do about a refusal."""
        status, said = refusal.status, self.quoted(refusal.said)
        if status == 401 or (status == 400 and refusal.mentions(_BAD_KEY)):
            next_step = f"Fix {self.key_setting}, then resume."
            return Pause("environment", f"The API did not accept the key: {said}", next_step)
        if status == 402 or refusal.kind == "billing_error" or refusal.mentions(_NO_CREDIT):
            next_step = "Add credit or raise the limit with your provider, then resume."
            return Pause("environment", f"The API account cannot spend any more: {said}", next_step)
        if refusal.mentions(_NO_TOOLS):
            return ModelUnavailable(f"The model `{model}` cannot call tools: {said}", NEEDS_TOOLS)
        if status in (408, 409, 429) or status >= 500:
            message = _busy_message(status, said)
            if status in (502, 503, 504) and proxy_for(str(self.url)):  # The proxy may be the one that answers.
                return TransientModelError(message, self._check_address, retry_after=refusal.retry_after)
            return TransientModelError(message, retry_after=refusal.retry_after)
        if refusal.is_about_earlier_thinking:
            return ThinkingRefused(f"The API refused the model's earlier thinking: {said}")
        if refusal.is_too_long or _ONE_MESSAGE.match(said):
            return HistoryRefused(f"The API refused the conversation: {said}")
        if status == 403 and not refusal.mentions(_MODEL):
            why = f" ({one_line(refusal.code)})" if refusal.code else ""
            next_step = f"Ask your provider to allow it, or change {self.key_setting}, then resume."
            return ModelUnavailable(f"{self.host} forbids the request{why}: {said}", next_step)
        if refusal.kind == "not_found_error" or refusal.mentions(_MODEL):
            return ModelUnavailable(f"The model `{model}` is not available: {said}", _CHOOSE_MODEL)
        if status in (400, 422):
            return Pause("agent_error", f"The API refused the request: {said}", _CHANGE_REQUEST)
        return Pause("environment", f"The endpoint answered {status}: {said}", self._check_address)


def _busy_message(status: int, said: str) -> str:
    if status not in _BUSY:
        return f"The API failed ({status}): {said}"
    adds_nothing = said.lower() in _BUSY[status].lower()
    return _BUSY[status] if adds_nothing else f"{_BUSY[status]} It says: {said}"
