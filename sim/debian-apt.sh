#!/bin/bash
# Runs apt-get or apt-cache on one suite of this system's Debian mirror, whichever release the system
# is. Its lists go into ./apt, so it leaves the system's untouched and needs no root.
# Usage: debian-apt.sh SUITE apt-get|apt-cache ARGUMENT...
set -euo pipefail

KEYS=/usr/share/keyrings/debian-archive-keyring.gpg
state=$PWD/apt
options=(-o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
	-o "Dir::State::Lists=$state/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$state"
	-o APT::Sandbox::User=root -o Acquire::Languages=none)

if [[ ! -d $state ]]; then
	# shellcheck disable=SC2016 # apt's variable
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p) || true
	[[ $mirror ]] || {
		echo "apt knows no Debian mirror: this is not Debian, or it needs apt-get update" >&2
		exit 2
	}
	mkdir -p "$state/lists/partial"
	printf "%s [signed-by=$KEYS] %s %s main\n" deb "$mirror" "$1" deb-src "$mirror" "$1" >"$state/sources.list"
	apt-get -qq --error-on=any "${options[@]}" update >&2
fi
exec "$2" "${options[@]}" "${@:3}"
