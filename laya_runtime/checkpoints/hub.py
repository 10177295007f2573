"""Find a checkpoint or an embedder: on disk, in the Hugging Face cache, or by downloading it."""

import os
import re
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

from laya_runtime.checkpoints.catalog import BUNDLE, EMBEDDERS, PUBLISHED, STARTER, STARTER_FOLDER, canonical
from laya_runtime.checkpoints.download import FILES, Source, download, plan
from laya_runtime.errors import CheckpointError, DownloadError

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")


def locate(
    model: str | os.PathLike[str],
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    token: str | None = None,
    local_files_only: bool = False,
) -> Path:
    """Return the checkpoint's folder. The network is touched only when there is no complete copy here."""
    if model in EMBEDDERS:
        raise CheckpointError(
            f"{model} is an embedder, which answers no questions. "
            f"Give a checkpoint: {', '.join(PUBLISHED)} or {STARTER}."
        )
    return _cached_or_fetched(model, revision, subfolder, token, local_files_only)


def locate_embedder(
    name: str, *, revision: str | None = None, token: str | None = None, local_files_only: bool = False
) -> Path:
    """Return an embedder's folder, downloading it if need be."""
    if name == STARTER:
        return STARTER_FOLDER
    return _cached_or_fetched(name, embedder_source(name, revision).revision, None, token, local_files_only)


def embedder_source(name: str, revision: str | None = None) -> Source:
    if name not in EMBEDDERS:
        raise CheckpointError(f"No embedder {name!r}. Use {', '.join(EMBEDDERS)} or {STARTER}.")
    return source(name, revision)


def _cached_or_fetched(
    model: str | os.PathLike[str],
    revision: str | None,
    subfolder: str | None,
    token: str | None,
    local_files_only: bool,
) -> Path:
    _commits_by_repo.cache_clear()  # An outdated list must not cause a download.
    if found := cached(model, revision=revision, subfolder=subfolder):
        return found
    wanted = source(os.fspath(model), revision, subfolder)
    if local_files_only:
        options = f" --revision {revision}" if revision else ""
        options += f" --subfolder {subfolder}" if subfolder else ""
        raise DownloadError(
            f"{model} is not downloaded, and local_files_only is set. "
            f"Get it with: laya-tui pull {model}{options}"
        )
    return download(plan(wanted, token), token)


def source(model: str, revision: str | None = None, subfolder: str | None = None) -> Source:
    """Say where a name or Hub id is downloaded from. The official repositories are pinned."""
    if embedder := EMBEDDERS.get(model):
        return Source(embedder.repo, revision or embedder.revision, is_embedder=True)
    name = canonical(model)
    repo = PUBLISHED[name].repo if name in PUBLISHED else model
    if not _HUB_ID.fullmatch(repo):
        raise CheckpointError(
            f"No model {model!r}. Give a checkpoint folder, a Hub id (owner/name), "
            f"or one of {', '.join(PUBLISHED)}, {STARTER}."
        )
    pinned = next((entry.revision for entry in PUBLISHED.values() if entry.repo == repo.lower()), None)
    revision = _asked_revision(revision)
    if revision == "reviewed":  # This is the official package's word for the pinned revision.
        if pinned is None:
            raise CheckpointError(f"{repo} has no reviewed revision. Give a commit, branch or tag instead.")
        revision = pinned
    return Source(repo, revision or pinned or "main", _inside(subfolder))


def cached(
    model: str | os.PathLike[str],
    *,
    revision: str | None = None,
    subfolder: str | None = None,
    only_commits: bool = False,
) -> Path | None:
    """Return the checkpoint's folder if it needs no download.

    The wanted revision comes first. When no `revision` is given, any other cached one will do after it.
    `only_commits` accepts just the copies that cannot be out of date: a folder, or the very commit wanted.
    An embedder is found only at the wanted revision, as the vectors of two revisions cannot be compared.
    """
    if isinstance(model, str) and model in EMBEDDERS:
        wanted = source(model, revision)
        return _complete_folder(wanted) if _is_in_cache(wanted.repo) else None
    if folder := _local_folder(model):
        folder /= _inside(subfolder)
        if missing := _missing(folder):
            raise CheckpointError(f"{folder} is not a Laya checkpoint: it lacks {', '.join(missing)}.")
        return folder

    revision = _asked_revision(revision)
    copies = [copy for copy in _copies(os.fspath(model), revision, subfolder) if _is_in_cache(copy.repo)]
    if only_commits:
        copies = [copy for copy in copies if _COMMIT.fullmatch(copy.revision)]
    for copy in copies:
        if folder := _complete_folder(copy):
            return folder
    if revision or only_commits:
        return None
    for copy in copies:
        for other in ("main", *_commits_by_repo(_cache_folder()).get(copy.repo, ())):
            if folder := _complete_folder(replace(copy, revision=other)):
                return folder
    return None


def stand_in(name: str) -> tuple[str, str | None]:
    """Name the checkpoint that an app runs in place of a routed one, with a notice if the two differ."""
    if name not in PUBLISHED or cached(name):
        return name, None
    how = f"Get it with: laya-tui pull {name}"
    if cached("multilingual"):
        return "multilingual", f"{name} is not downloaded, so multilingual answers. {how}"
    return STARTER, f"The small English starter answers, not Laya's weights: {name} is not downloaded. {how}"


def _asked_revision(revision: str | None) -> str | None:
    """The variable is for checkpoints alone. An embedder's revision is recorded with its vectors."""
    return (revision or os.environ.get("LAYA_REVISION", "")).strip() or None


def _inside(subfolder: str | None) -> str:
    path = PureWindowsPath(subfolder or "")  # It splits on both kinds of slash.
    if path.anchor or ".." in path.parts:
        raise CheckpointError(f"The subfolder {subfolder!r} points outside the checkpoint.")
    return "/".join(path.parts)


def _local_folder(model: str | os.PathLike[str]) -> Path | None:
    """A path object is always a folder. A string is one if it exists and is not a checkpoint's name."""
    # Here and in `_missing`, `os.path` is used because it never raises, whatever the user typed.
    folder = os.path.expanduser(model)  # noqa: PTH111
    if not isinstance(model, str):
        return Path(folder)
    if name := canonical(model):
        return STARTER_FOLDER if name == STARTER else None
    return Path(folder) if os.path.isdir(folder) else None  # noqa: PTH112


def _missing(folder: Path, files: tuple[str, ...] = FILES) -> list[str]:
    return [name for name in files if not os.path.isfile(folder / name)]  # noqa: PTH113


def _copies(model: str, revision: str | None, subfolder: str | None) -> list[Source]:
    """List the places that hold this checkpoint, best first. A published one has several."""
    name = canonical(model)
    copies = [source(model, revision, subfolder)]
    if name in PUBLISHED and not revision and not subfolder:
        if name != "english":
            copies.append(source(BUNDLE, None, name))
        copies.append(source(PUBLISHED[name].converted_repo))
    return copies


def _cache_folder() -> str:
    from huggingface_hub import constants

    return str(constants.HF_HUB_CACHE)


def _is_in_cache(repo: str) -> bool:
    """This one look spares a user who has downloaded nothing the slow import of the Hub's client."""
    return os.path.isdir(Path(_cache_folder(), f"models--{repo.replace('/', '--')}"))  # noqa: PTH112


def _complete_folder(copy: Source) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(copy.repo, copy.path_of(copy.files[0]), revision=copy.revision)
    if isinstance(config, str) and not _missing(Path(config).parent, copy.files):
        return Path(config).parent
    return None


@cache
def _commits_by_repo(cache_folder: str) -> dict[str, list[str]]:
    """List each cached model's commits, newest first.

    The scan reads the whole cache, and an app asks at every keystroke, so the result is remembered.
    """
    from huggingface_hub import scan_cache_dir

    try:
        models = [repo for repo in scan_cache_dir(cache_folder).repos if repo.repo_type == "model"]
    except OSError:  # Some other model in a shared cache may be unreadable.
        return {}
    commits = {}
    for repo in models:
        newest_first = sorted(repo.revisions, key=lambda revision: revision.last_modified, reverse=True)
        commits[repo.repo_id] = [revision.commit_hash for revision in newest_first]
    return commits
