# shellcheck shell=bash
# For the steps in this folder, each of which does nothing the second time.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

refresh_lists() {
  [[ -n ${lists_are_fresh:-} ]] || as_root apt-get -qq -o DPkg::Lock::Timeout=600 update
  lists_are_fresh=1
}

# install_packages PACKAGE...
install_packages() {
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -cx installed || true)
  ((installed == $#)) && return
  refresh_lists
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "$@"
}

# unpack_packages FOLDER PACKAGE...
# Unpacks into $ATOMBURN_CACHE/FOLDER, for packages that must not start services or touch /boot.
unpack_packages() {
  local folder=$ATOMBURN_CACHE/$1 package
  shift
  [[ -d $folder ]] && return
  refresh_lists
  rm -rf "$folder.part"
  mkdir -p "$folder.part"
  (cd "$folder.part" && apt-get -qq -o APT::Sandbox::User=root download "$@")
  for package in "$folder.part"/*.deb; do
    dpkg-deb -x "$package" "$folder.part"
    rm "$package"
  done
  mv "$folder.part" "$folder"
}
