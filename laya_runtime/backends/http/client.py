"""Send JSON to a server and read JSON back, with timeouts, retries and errors that give the reason.

Requests run on one event loop in a background thread, because there a request can be cancelled at once.
"""

import asyncio
import json
import os
import random
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar

import httpx2

from laya_runtime.backends.http.endpoint import Endpoint
from laya_runtime.errors import InputError, ServerError

T = TypeVar("T")

RETRIES = 3
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
MAX_REPLY_BYTES = 16_000_000
_CONNECT_SECONDS = 10
_CONNECTIONS = 12  # Laya's server turns away a seventeenth request
_PAUSE_SECONDS = 0.05
_REASON_CHARACTERS = 300
_RETRIED = (408, 429, 500, 502, 503, 504, 524, 529)
_REJECTED = (400, 413, 422)


class Rejected(ServerError, InputError):
    """The server found fault with the request itself, so a smaller or different one may succeed."""


def wait_for(work: Coroutine[Any, Any, T], pause: Callable[[], None] | None = None) -> T:
    """Run `work` in the background. If `pause` raises, or on ctrl+c, its requests are cancelled."""
    future = asyncio.run_coroutine_threadsafe(work, _event_loop(os.getpid()))
    try:
        while not wait([future], _PAUSE_SECONDS).done:
            if pause:
                pause()
        return future.result()
    finally:
        future.cancel()


async def exchange(endpoint: Endpoint, path: str, body: bytes | None, seconds: float) -> Any:
    """POST `body`, or GET if there is none. A request that has used up its `seconds` is not repeated."""
    attempt = 0
    while True:
        delay = FIRST_WAIT_SECONDS * 2**attempt * random.uniform(0.75, 1)
        try:
            async with asyncio.timeout(seconds):
                response, content = await _send(endpoint, path, body)
        except TimeoutError:
            raise ServerError(f"{endpoint} gave no answer in {seconds:.0f} s.") from None
        except httpx2.ConnectTimeout:
            raise ServerError(f"{endpoint} cannot be reached: the connection timed out.") from None
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            failure = _connection_failure(endpoint, error)
        else:
            if response.is_success:
                return _parsed(endpoint, content)
            failure = _status_failure(endpoint, response, content)
            if response.status_code not in _RETRIED:
                raise failure
            delay = retry_after(response.headers) or delay
        if delay > LONGEST_WAIT_SECONDS:
            raise ServerError(f"{failure} It asks for a wait of {delay:,.0f} s.", failure.status)
        if attempt == RETRIES:
            raise failure
        await asyncio.sleep(delay)
        attempt += 1


def retry_after(headers: httpx2.Headers) -> float | None:
    """The seconds that the server asks us to wait."""
    milliseconds, seconds_or_date = headers.get("retry-after-ms", ""), headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(milliseconds) / 1000)
    with suppress(ValueError):
        return max(0.0, float(seconds_or_date))
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(seconds_or_date).timestamp() - time.time())
    return None


def shown(endpoint: Endpoint, text: str) -> str:
    """A server's words as one short line, without the key, which some servers repeat."""
    if key := endpoint.key():
        text = text.replace(key, "[key]")
    line = " ".join(text.split())[:_REASON_CHARACTERS]
    return "".join(character for character in line if character.isprintable())


async def _send(endpoint: Endpoint, path: str, body: bytes | None) -> tuple[httpx2.Response, bytearray]:
    headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "laya-tui"}
    if body is not None:
        headers["Content-Type"] = "application/json"
    if key := endpoint.key():
        if not (key.isascii() and key.isprintable()):
            raise ServerError(f"{endpoint.key_variable} holds a character that no key has. Set it again.")
        headers["Authorization"] = f"Bearer {key}"
    http = connections(os.getpid(), endpoint.on_this_machine)
    method, content = "GET" if body is None else "POST", bytearray()
    async with http.stream(method, endpoint.url + path, content=body, headers=headers) as response:
        async for chunk in response.aiter_bytes():
            content += chunk
            if len(content) > MAX_REPLY_BYTES:
                raise ServerError(f"{endpoint} sent a reply of over {MAX_REPLY_BYTES / 1e6:.0f} MB.")
    return response, content


@cache
def connections(process_id: int, on_this_machine: bool) -> httpx2.AsyncClient:
    """The kept connections. A proxy is never used for this machine, since text would leave through it."""
    try:
        return httpx2.AsyncClient(
            follow_redirects=False,
            trust_env=not on_this_machine,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=_CONNECTIONS),
        )
    except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
        problem = type(error).__name__  # its message may hold the proxy's password
        raise ServerError(f"The environment's proxy or certificates cannot be used ({problem}).") from None


_starting = threading.Lock()


def _event_loop(process_id: int) -> asyncio.AbstractEventLoop:
    """A forked process inherits no threads and must share no sockets, so it gets a loop of its own."""
    with _starting:
        return _started_loop(process_id)


@cache
def _started_loop(process_id: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="laya-http", daemon=True).start()
    return loop


def _parsed(endpoint: Endpoint, content: bytearray) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise ServerError(f"{endpoint} sent a reply that is not JSON. Is it a System One server?") from None


def _connection_failure(endpoint: Endpoint, error: Exception) -> ServerError:
    cause = shown(endpoint, str(error)).removesuffix(".") or type(error).__name__
    if isinstance(error, httpx2.ConnectError | httpx2.InvalidURL):
        return ServerError(f"{endpoint} cannot be reached ({cause}). Is the server running?")
    return ServerError(f"The connection to {endpoint} was cut ({cause}).")


def _status_failure(endpoint: Endpoint, response: httpx2.Response, content: bytearray) -> ServerError:
    status = response.status_code
    reason = shown(endpoint, _reason(content) or response.reason_phrase).removesuffix(".")
    message = f"{endpoint} answered {status}: {reason}." if reason else f"{endpoint} answered {status}."
    if status in (401, 403):
        message += f" {'Check' if endpoint.key() else 'Put'} the key in {endpoint.key_variable}."
    elif status in (404, 405):
        message += f" Check the model's name, and that {response.url} exists."
    elif response.is_redirect:
        target = shown(endpoint, response.headers.get("location", "")).partition("?")[0]
        message += f" Redirects are not followed. If you trust {target}, give that as the endpoint."
    return Rejected(message, status) if status in _REJECTED else ServerError(message, status)


def _reason(content: bytearray) -> str:
    """Servers put it under `detail` or `error`, as text, an object with a message, or a list of those."""
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        text = content.decode(errors="replace")
        return "" if text.lstrip().startswith("<") else text  # a proxy's HTML page says nothing more
    found = (body.get("detail") or body.get("error") or body) if isinstance(body, dict) else body
    return "; ".join(map(_one_reason, found if isinstance(found, list) else [found]))


def _one_reason(reason: Any) -> str:
    if not isinstance(reason, dict):
        return reason if isinstance(reason, str) else ""
    text = str(reason.get("message") or reason.get("msg") or reason.get("error_type") or "")
    place = reason.get("loc")
    return f"{'.'.join(map(str, place))}: {text}" if isinstance(place, list) else text
