# What the build scripts share.
# SPDX-License-Identifier: GPL-3.0-or-later WITH GCC-exception-3.1
# shellcheck shell=bash disable=SC2034

project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
supported_gcc=(12 13 14 15 16)
# What add-to-gcc adds.  Each part needs only those before it.
gcc_parts=(runtime library gdb tests tool)

die() {
  echo "$*" >&2
  exit 1
}

# Set scratch to a directory that lasts as long as the script.
make_scratch() {
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  chmod 755 "$scratch"
}

# Run a command with its output in the file $1, whose end is shown on failure.
logged() {
  local log=$1
  shift
  "$@" > "$log" 2>&1 && return
  tail -n 40 "$log" >&2
  die "That failed; all of its output is in $log."
}

require_supported_gcc() {
  local version
  version=$(cat "$1/gcc/BASE-VER" 2> /dev/null) || version="of unknown version"
  [[ " ${supported_gcc[*]} " == *" ${version%%.*} "* ]] ||
    die "This is GCC $version, and libgompd supports ${supported_gcc[0]} to" \
      "${supported_gcc[-1]}.  Use one of those (Debian: gcc-12-source)."
}

# Copy into the directory $2 the paths that follow, from the GCC tree or tarball $1.
copy_from_gcc() {
  local paths=("${@:3}")
  if [ -d "$1" ]; then
    tar -C "$1" -c "${paths[@]}" | tar -C "$2" -x
  else
    tar -C "$2" -xf "$1" --strip-components=1 --no-same-owner --wildcards \
      --no-wildcards-match-slash "${paths[@]/#/*/}"
  fi
}

# Judge libgomp's test summary $1, since its makefiles succeed where no test ran.
require_passes() {
  grep -q '^PASS: ompd\.' "$1" || die "No OMPD test ran."
  ! grep -E '^(FAIL|UNRESOLVED|ERROR)' "$1"
}

# Install those of the named Debian packages that are missing.
install_packages() {
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q)
  command -v apt-get > /dev/null ||
    die "This script knows only Debian's packages.  See docs/building.md."
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2> /dev/null |
      grep -cx installed)" != 0 ] || missing+=("$package")
  done
  [ ${#missing[@]} != 0 ] || return 0
  if [ $EUID != 0 ]; then
    command -v sudo > /dev/null ||
      die "There is no sudo.  Have root run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing ${missing[*]}"
  "${apt[@]}" update > /dev/null || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" > /dev/null ||
    die "That failed.  Have root run: apt-get install ${missing[*]}"
}
