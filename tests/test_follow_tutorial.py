"""The script by which CI follows the tutorials must notice a page that has gone wrong."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "scripts" / "follow-tutorial"


@pytest.mark.parametrize(
    ("blocks", "complaint"),
    [
        ("```sh\nword=inn\nfalse  # slow\n```\n```sh\necho $word\n```\n<!-- prints: inn -->", None),
        ("```sh\nfalse\ntrue\n```", "line 2 failed at: false"),
        ("```sh\necho inn\n```\n```sh\necho boat\n```\n<!-- prints: inn -->", "line 5 failed at: grep"),
        ("```bash\ntrue\n```", "no ```sh block"),
    ],
)
def test_it_fails_where_the_page_does(tmp_path, blocks, complaint):
    (page := tmp_path / "page.md").write_text(f"# A page\n{blocks}\n")
    followed = subprocess.run([sys.executable, SCRIPT, page], capture_output=True, text=True)
    assert followed.returncode == (1 if complaint else 0)
    assert complaint in followed.stderr if complaint else not followed.stderr
