# Virtual environments, and the checks of the repository's Python.

# new_venv FOLDER
new_venv() {
    local python=python3
    if has apt-get; then
        need_packages python3-venv
        python=/usr/bin/python3
    fi
    "$python" -m venv --clear "$1"
}

# need_venv NAME REQUIREMENT...: prints the folder of a virtual environment that has those packages.
need_venv() {
    local folder="$DRIVER_CACHE/$1" wanted="${*:2}"
    if [[ ! -x $folder/bin/python || $(cat "$folder/requirements" 2>/dev/null) != "$wanted" ]]; then
        say "Installing $wanted with pip into $folder"
        new_venv "$folder" >&2 && "$folder/bin/pip" install --quiet "${@:2}" >&2 || exit
        echo "$wanted" >"$folder/requirements"
    fi
    echo "$folder"
}

# pyproject.toml has the tools' settings. numpy is there for its types.
lint_python() {
    local tools
    tools=$(need_venv python-lints ruff==0.17.8 mypy==2.5.0 numpy==2.2.6) || exit
    "$tools/bin/ruff" format --quiet --check
    "$tools/bin/ruff" check --quiet
    "$tools/bin/mypy" --no-error-summary
}
