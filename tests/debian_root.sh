# shellcheck shell=bash
# For the trials in minimal Debian roots. SUITE is Debian's release, by default this machine's.
suite=${SUITE:-$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)}
PATH+=:/usr/sbin:/sbin

# Makes a root in a folder, unless it is there from the last time. Further words go to debootstrap.
# That mounts file systems, which in a namespace of its own cannot outlast it.
provide_root() {
    [[ ! -d $1 ]] || return 0
    rm -rf --one-file-system "$1.partial"
    unshare --mount debootstrap --variant=minbase "${@:2}" "$suite" "$1.partial" >"$1.log"
    mv "$1.partial" "$1"
}
