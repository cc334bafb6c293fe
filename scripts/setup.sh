# Set-up steps shared by the scripts in this folder, which set $root and then source this file.
# Each step returns at once when its work is already done, and none ever removes a package.

venv=$root/.venv

have() { command -v "$1" >/dev/null; }
fail() { echo "$*" >&2; exit 1; }
is_debian() { grep -qsx 'ID=debian' /etc/os-release; }

as_root() {
    [ "$(id -u)" = 0 ] || set -- sudo "$@"
    echo "Running: $*"
    "$@" >/dev/null # dpkg prints several lines for each package; errors still show
}

# apt_install PACKAGE...
apt_install() {
    is_debian || fail "Install your system's equivalent of these Debian packages, then try again: $*"
    [ "$(id -u)" = 0 ] || have sudo || fail "There is no sudo. As root, run: apt-get install $*"
    # One broken third-party source fails the update, yet Debian's own packages still install.
    as_root apt-get update -qq || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" ||
        fail "apt-get could not install: $*"
}

# system_packages FILE: the Debian packages that FILE lists.
system_packages() {
    missing=
    while read -r package program; do
        case $package in '' | '#'*) continue ;; esac
        if [ -n "$program" ] && have "$program"; then continue; fi
        dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
    done <"$1"
    if [ -z "$missing" ]; then
        return
    elif is_debian; then
        apt_install $missing
    else
        echo "Some tests need your system's equivalent of these Debian packages:$missing"
    fi
}

create_venv() {
    for python in python3 python3.11 python3.12 python3.13 python3.14; do
        if have $python && $python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            $python -m venv --without-pip "$venv"
            return
        fi
    done
    fail "webhand needs Python 3.11 or later, and there is none on PATH."
}

# pip_install ARG...: with uv if it is there, since it is much faster. Each gets the other's index as a default.
pip_install() (
    if have uv; then
        [ -z "${PIP_INDEX_URL-}" ] || export UV_DEFAULT_INDEX="${UV_DEFAULT_INDEX:-${UV_INDEX_URL:-$PIP_INDEX_URL}}"
        [ -z "${PIP_EXTRA_INDEX_URL-}" ] || export UV_INDEX="${UV_INDEX:-$PIP_EXTRA_INDEX_URL}"
        exec uv pip install --quiet --compile-bytecode --python "$venv/bin/python" --no-deps "$@"
    fi
    index=${PIP_INDEX_URL:-${UV_DEFAULT_INDEX:-${UV_INDEX_URL-}}}
    [ -z "$index" ] || export PIP_INDEX_URL="$index"
    [ -z "${UV_EXTRA_INDEX_URL-}" ] || export PIP_EXTRA_INDEX_URL="${PIP_EXTRA_INDEX_URL:-$UV_EXTRA_INDEX_URL}"
    if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
        # Debian ships ensurepip apart from Python.
        "$venv/bin/python" -c 'import ensurepip' 2>/dev/null ||
            apt_install "$("$venv/bin/python" -c 'import sys; print("python%d.%d-venv" % sys.version_info[:2])')"
        "$venv/bin/python" -m ensurepip >/dev/null
    fi
    exec "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps "$@"
)

# python_packages NAME: those locked in requirements/NAME.txt, and the project itself, into .venv.
python_packages() {
    lock=$root/requirements/$1.txt
    stamp=$venv/.installed-$1
    wanted=$(cksum "$lock" "$root/pyproject.toml")
    [ -x "$venv/bin/python" ] || create_venv
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    echo "Installing requirements/$1.txt into $venv"
    pip_install --require-hashes --requirement "$lock"
    pip_install --editable "$root"
    "$venv/bin/python" -m compileall -q "$root/src"  # where Python may not write bytecode, each start would compile
    echo "$wanted" >"$stamp"
}

# browser: Chromium, unless there is a browser. Its path is kept, which spares later runs a start of Python.
browser() {
    [ -z "${WEBHAND_BROWSER-}" ] && [ ! -x "$(cat "$venv/.browser" 2>/dev/null)" ] || return 0
    "$venv/bin/python" -P -c '
import sys
from webhand.cdp.executable import installed_browser
from webhand.cdp.install import install_browser
from webhand.errors import BrowserError

try:
    print(installed_browser(headless=True) or install_browser(lambda line: print(line, file=sys.stderr)))
except BrowserError as error:
    sys.exit(str(error))
' >"$venv/.browser"
}
