#!/usr/bin/env bash
# What the scripts need before they can work. The `need_` functions run in the checkout's root.

say() { echo "${0##*/}: $*" >&2; }
fail() { say "$@" && exit 1; }
have() { command -v "$1" >/dev/null; }

apt_install() {
  have apt-get || return
  local run=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  ((EUID == 0)) || run=(sudo "${run[@]}")
  "${run[@]}" update && "${run[@]}" install --yes --no-install-recommends "$@"
}

# Makes target/NAME a Python environment with what a requirements file names.
need_venv() {
  local venv=target/$1 requirements=$2
  cmp -s "$requirements" "$venv/requirements.txt" && return
  say "installing $requirements"
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
  cp "$requirements" "$venv/requirements.txt"
}

# Installs a folder's npm packages: the console's, unless another is named.
# shellcheck disable=SC2120
need_node_modules() {
  local folder=${1-console}
  local installed=$folder/node_modules/.installed-lock.json
  cmp -s "$folder/package-lock.json" "$installed" && return
  have npm || fail "the console needs Node.js 20.19 or later, with npm."
  npm --prefix "$folder" ci --no-audit --no-fund --loglevel error
  cp "$folder/package-lock.json" "$installed"
}

# Names Mailpit, the SMTP server that email is tested against, in ERRAND_TEST_MAILPIT.
need_mailpit() {
  local own=$PWD/target/mailpit
  [[ -z ${ERRAND_TEST_MAILPIT-} ]] || return 0
  if ! have mailpit && [[ ! -x $own/bin/mailpit ]]; then
    say "installing Mailpit"
    if have micromamba; then
      micromamba create --yes --quiet --prefix "$own" --channel conda-forge mailpit
    elif have brew; then
      brew install mailpit
    else
      say "with neither micromamba nor Homebrew to install Mailpit, the tests of SMTP are skipped"
      return 0
    fi >&2
  fi
  ERRAND_TEST_MAILPIT=$(command -v mailpit || echo "$own/bin/mailpit")
  export ERRAND_TEST_MAILPIT
}

# Names promtool, which checks the metrics as Prometheus reads them, in ERRAND_TEST_PROMTOOL.
need_promtool() {
  local own=$PWD/target/promtool
  [[ -z ${ERRAND_TEST_PROMTOOL-} ]] || return 0
  if ! have promtool && [[ ! -x $own/usr/bin/promtool ]]; then
    mkdir -p "$own"
    # Installing the package would also start a server.
    if ! (cd "$own" && apt-get download --quiet prometheus && dpkg-deb --extract prometheus_*.deb .) >&2; then
      say "with no promtool, the metrics are not checked by Prometheus's own parser"
      return 0
    fi
  fi
  ERRAND_TEST_PROMTOOL=$(command -v promtool || echo "$own/usr/bin/promtool")
  export ERRAND_TEST_PROMTOOL
}

# Where cargo leaves the debug binary.
debug_binary() {
  cargo metadata --format-version 1 --no-deps | sed -E 's|.*"target_directory":"([^"]*)".*|\1/debug/errand|'
}

# Builds the debug binary and names it in ERRAND_BIN, unless that names one already.
need_errand() {
  [[ -z ${ERRAND_BIN-} ]] || return 0
  cargo build --workspace --locked
  ERRAND_BIN=$(debug_binary)
  export ERRAND_BIN
}
