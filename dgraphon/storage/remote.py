"""Object stores, through fsspec: failures that are short and hold no secret."""

import contextlib
import itertools
import os
import re
import sys
import textwrap
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from dgraphon.errors import ClusterError, InputError
from dgraphon.storage.halting import proceed

T = TypeVar("T")
R = TypeVar("R")
REQUESTS = 8
_SECRETS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_SECRET_OPTION = re.compile(
    "key|secret|token|pass|credential|auth|header|cookie|session|connection_string", re.IGNORECASE
)
# Values of such options that only say where to look for a credential.
_NAMED_METHODS = (True, "anon", "cache", "cloud", "google_default")
_MISTAKES = ImportError, ValueError, TypeError, NotImplementedError, FileNotFoundError


def redact(text: str) -> str:
    """Drop passwords and signed queries from every URL in a text."""
    return re.sub(r"(://[^\s?]*)\?\S*", r"\1", re.sub(r"(?<=://)[^/\s]*@", "", text))


def secret_in(url: str, options: Mapping[str, Any]) -> str | None:
    """What to call a credential that the URL or the options hold, at any depth, if there is one."""
    if re.search(r"://[^/]*:[^/]*@|\?", url):
        return "a password or signature in a URL"
    for name, value in options.items():
        if value and _SECRET_OPTION.search(str(name)) and value not in _NAMED_METHODS:
            return f"{name!r} in storage_options"
        inner = value if isinstance(value, Mapping) else {}
        if found := secret_in(value if isinstance(value, str) else "", inner):
            return found
    return None


@contextlib.contextmanager
def file_system(url: str, options: Mapping[str, Any], changing: bool) -> Iterator[tuple[Any, str]]:
    """The file system of a URL, and the path in it. Only a missing file raises as itself."""
    import fsspec

    shown = redact(url)
    # fsspec would expand these when it deletes, and so reach other people's files.
    if changing and re.search(r"[*?\[]", url):
        raise InputError(f"Cannot write to {shown}: a URL to write to holds none of * ? [.")
    # A cached listing would hide files that other workers have written since.
    defaults: dict[str, Any] = {"use_listings_cache": False}
    if url.startswith("s3"):
        defaults["max_concurrency"] = 1  # or each read would first ask for the file's size
    try:
        yield fsspec.core.url_to_fs(url, **{**defaults, **options})
    except Exception as error:
        if isinstance(error, FileNotFoundError) and _s3_code(error) != "NoSuchBucket":
            raise
        text = _without_secrets(error, url, options) or type(error).__name__
        no_key = _boto("NoCredentialsError", "PartialCredentialsError", "CredentialRetrievalError")
        if isinstance(error, (PermissionError, *no_key)):
            raise InputError(
                f"Access to {shown} was refused: {text}. Check the credentials in the environment."
            ) from None
        if isinstance(error, (*_MISTAKES, *_boto("ParamValidationError"))):
            raise InputError(f"Cannot use {shown}: {text}.") from None
        raise ClusterError(f"The store at {shown} failed: {text}.") from None


def download(system: Any, path: str, span: range | None) -> bytes:
    """A file's bytes, or those that it has of `span`."""
    if span is None:
        return bytes(system.cat_file(path))
    try:
        return bytes(system.cat_file(path, start=span.start, end=span.stop))
    except OSError as error:
        if _s3_code(error) != "InvalidRange":
            raise
        return b""


def _boto(*names: str) -> list[type]:
    """These exceptions of botocore, if it is in use."""
    module = sys.modules.get("botocore.exceptions")
    return [getattr(module, name) for name in names] if module else []


def _s3_code(error: Exception) -> str | None:
    response = getattr(error.__cause__, "response", None)
    return response.get("Error", {}).get("Code") if isinstance(response, dict) else None


def _without_secrets(error: Exception, url: str, options: Mapping[str, Any]) -> str:
    # botocore quotes the URLs that it names, which would hide their end from `redact`.
    text = str(error).replace('"', "").rstrip(".")
    given = (options.get(name) for name in ("key", "secret", "token", "password"))
    for secret in (*re.findall(r"://([^/]*@)", url), *given, *map(os.environ.get, _SECRETS)):
        if secret and isinstance(secret, str):
            text = text.replace(secret, "***")
    return textwrap.shorten(redact(text), 200, placeholder=" …")


def overlapping(function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, with several requests under way. `Executor.map` would hold every answer at once."""
    rest = iter(items)
    with ThreadPoolExecutor(REQUESTS) as pool:
        ahead = deque(pool.submit(function, item) for item in itertools.islice(rest, REQUESTS))
        while ahead:
            proceed()
            yield ahead.popleft().result()
            ahead.extend(pool.submit(function, item) for item in itertools.islice(rest, 1))
