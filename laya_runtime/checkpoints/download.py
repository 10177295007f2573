"""Fetch a checkpoint or an embedder into the Hugging Face cache, and say plainly why that failed."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from laya_runtime.errors import DownloadError

FILES = (
    "rl_agent_config.json",
    "encoder/config.json",
    "tokenizer/tokenizer_config.json",
    "tokenizer/tokenizer.json",
    "model.safetensors",
)
EMBEDDER_FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors")
_TIMEOUT_SECONDS = 10
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
_STATUS_ADVICE = {
    401: "it does not exist, or it is private (401). Check the name, or set HF_TOKEN",
    403: "access is refused (403). Check your token, the model's terms, and any proxy in between",
    404: "the repository, revision or file was not found (404). Check the name, revision and subfolder",
    429: "the Hub is limiting requests (429). Wait a few minutes or set HF_TOKEN, then try again",
}


class Cancelled(DownloadError):
    """A progress callback raises this to stop its download."""


@dataclass(frozen=True)
class Source:
    repo: str
    revision: str
    subfolder: str = ""
    is_embedder: bool = False

    @property
    def files(self) -> tuple[str, ...]:
        return EMBEDDER_FILES if self.is_embedder else FILES

    def path_of(self, name: str) -> str:
        """Return a checkpoint file's path in the repository."""
        return str(PurePosixPath(self.subfolder, name))


@dataclass(frozen=True)
class RemoteFile:
    path: str
    size: int
    etag: str


@dataclass(frozen=True)
class Plan:
    """The files to fetch. They all come from one commit, even if the source's branch moves meanwhile."""

    source: Source
    commit: str
    files: tuple[RemoteFile, ...]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


_being_written: set[RemoteFile] = set()


def plan(source: Source, token: str | None = None) -> Plan:
    """Ask for the commit and sizes. Unlike a download this does not retry, so no network fails at once."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    commit, files = source.revision, []
    with _explained(source):
        for path in map(source.path_of, source.files):
            url = hf_hub_url(source.repo, path, revision=commit)
            metadata = get_hf_file_metadata(url, token=token, timeout=_TIMEOUT_SECONDS)
            commit = metadata.commit_hash or commit
            files.append(RemoteFile(path, metadata.size or 0, metadata.etag or ""))
    return Plan(source, commit, tuple(files))


def download(plan: Plan, token: str | None = None, progress: Callable[[int], None] | None = None) -> Path:
    """Fetch the files that the cache lacks, and return the checkpoint's folder.

    `progress` is called with the bytes done so far. Without it, huggingface_hub draws its own bars.
    """
    from huggingface_hub import hf_hub_download

    fetch = partial(hf_hub_download, plan.source.repo, token=token)
    done = 0
    with _explained(plan.source):
        for file in plan.files:
            bar = _progress_bar(progress, done, file) if progress else None
            try:
                fetch(file.path, revision=plan.commit, tqdm_class=bar)
            finally:
                _being_written.discard(file)
            done += file.size
            if progress:
                progress(done)
        # Asking by the branch's name points it at the new commit. That comes last, so that a broken update
        # leaves the old copy in use.
        config = fetch(plan.files[0].path, revision=plan.source.revision)
    _remove_partial_copies(plan.files)  # A process that was killed may have left some.
    return Path(config).parent


def abandon() -> None:
    """Remove what this process is downloading, for a program that may exit without waiting for the thread."""
    if files := tuple(_being_written):
        _remove_partial_copies(files)


def _remove_partial_copies(files: tuple[RemoteFile, ...]) -> None:
    from huggingface_hub import constants, scan_cache_dir

    etags = {file.etag for file in files}
    with suppress(OSError):  # The next complete download tries again.
        for partial_copy in scan_cache_dir(constants.HF_HUB_CACHE).incomplete_files:
            if partial_copy.file_path.name.partition(".")[0] in etags:
                partial_copy.file_path.unlink(missing_ok=True)


def _progress_bar(progress: Callable[[int], None], bytes_before: int, file: RemoteFile) -> Any:
    """Make a tqdm class that draws nothing and calls `progress`, as huggingface_hub reports only to those."""
    from tqdm import tqdm

    class Silent(tqdm):  # type: ignore[misc]
        def __init__(self, **options: Any) -> None:
            super().__init__(total=options.get("total"), initial=options.get("initial", 0), disable=True)
            _being_written.add(file)  # Only the process that holds the file's lock gets a bar.

        def update(self, n: float = 1) -> None:
            self.n += n
            progress(bytes_before + int(self.n))

    return Silent


@contextmanager
def _explained(source: Source) -> Iterator[None]:
    """Turn whatever the Hub's client raises into an error that names the cause and the way out."""
    from huggingface_hub import constants, errors

    try:
        yield
    except Cancelled:
        raise
    # `errors.HTTPError` is the base class of whichever HTTP client this huggingface_hub is built on.
    except (OSError, ValueError, errors.HTTPError) as error:  # type: ignore[attr-defined]
        response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
        if response is not None:
            status = response.status_code
            cause = _STATUS_ADVICE.get(status, f"the Hub answered {status}. Try again later")
        elif isinstance(error, errors.OfflineModeIsEnabled):
            cause = "HF_HUB_OFFLINE is set. Unset it and try again"
        elif isinstance(error, OSError) and error.errno in _DISK_ERRORS:
            cause = f"{error.strerror} in {constants.HF_HUB_CACHE}. Put that right, or set HF_HUB_CACHE"
        elif isinstance(error, ValueError):
            cause = str(error).rstrip(".")
        else:
            cause = f"the connection to {constants.ENDPOINT} failed ({error}). Check the network and retry"
        kind = "embedder" if source.is_embedder else "model"
        raise DownloadError(
            f"Cannot download {source.repo}: {cause}. The `starter` {kind} works offline: --{kind} starter."
        ) from error
