"""Fetching a saved model from the Hugging Face hub, by `owner/name` or `owner/name@revision`."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from slotwise.errors import SlotwiseError

HUB_ID = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>\w[\w./-]*))?")


def fetch_file(hub_id: str, name: str) -> Path:
    """Fetch one file into the hub's cache, where its folder is named after the commit."""
    from huggingface_hub import hf_hub_download

    repository, _, revision = hub_id.partition("@")
    with _explaining(hub_id):
        return Path(hf_hub_download(repository, name, revision=revision or None))


def fetch_folder(hub_id: str, commit: str, without: Collection[str]) -> Path:
    from huggingface_hub import snapshot_download

    with _explaining(hub_id):
        return Path(snapshot_download(hub_id.partition("@")[0], revision=commit, ignore_patterns=list(without)))


@contextmanager
def _explaining(hub_id: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        yield
    except errors.RevisionNotFoundError as error:
        raise SlotwiseError(f"{hub_id}: the hub has no such revision. Give a branch, a tag or a commit.") from error
    except (errors.RepositoryNotFoundError, errors.RemoteEntryNotFoundError, errors.HFValidationError) as error:
        raise SlotwiseError(
            f"{hub_id} is neither a folder nor a slotwise model that the hub offers. "
            "Check the name, and log in if the model is private."
        ) from error
    # A cut download raises the HTTP library's own errors, or a RuntimeError from Xet, which share no base class.
    except Exception as error:
        raise SlotwiseError(
            f"{hub_id} is no folder, and could not be fetched from the hub ({type(error).__name__}). "
            "Check the name, the connection and the disk, and try again: the files that arrived are kept."
        ) from error
