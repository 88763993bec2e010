# Sourced by the scripts beside it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# prepare FOLDER PIP_ARGUMENT...
# Make a virtual environment in the clone. Once it is made, nothing is fetched until pyproject.toml changes.
prepare() {
  local folder=$root/$1 python=${PYTHON:-python3}
  shift
  cmp -s "$root/pyproject.toml" "$folder/installed.toml" && return
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "slotwise needs Python 3.11 or newer. Name one like this: PYTHON=python3.12 $0" >&2
    exit 1
  fi
  echo "Installing into $folder. This happens once." >&2
  "$python" -m venv "$folder"
  (cd "$root" && "$folder/bin/python" -m pip install "$@" </dev/null >&2)
  cp "$root/pyproject.toml" "$folder/installed.toml"
}
