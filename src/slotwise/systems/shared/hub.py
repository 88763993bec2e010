"""Fetching a saved model from the Hugging Face hub, by `owner/name` or `owner/name@revision`."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from slotwise.errors import SlotwiseError

HUB_ID = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)(?:@(?P<revision>\w[\w./-]*))?")


def fetch_model(hub_id: str, manifest: str, unneeded: Callable[[Path], Sequence[str]]) -> Path:
    """Fetch a model into the hub's cache, and return its folder.

    Its `manifest` comes first. Given the folder with that, `unneeded` names the files to leave out, or refuses the
    model before its weights come. The rest is taken from the same commit, however its branch moves meanwhile.
    """
    from huggingface_hub import errors, hf_hub_download, snapshot_download

    repository, _, revision = hub_id.partition("@")
    try:
        folder = Path(hf_hub_download(repository, manifest, revision=revision or None)).parent
        return Path(snapshot_download(repository, revision=folder.name, ignore_patterns=list(unneeded(folder))))
    except SlotwiseError:
        raise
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
