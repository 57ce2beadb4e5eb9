#!/usr/bin/env bats
# A log that a terminal, a collector or a CI system has stored gives the report of the clean one.
# shellcheck disable=SC2154,SC2016 # variables of bats, logs.bash, awk and jq
load common
load logs

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	edited -e 's/cpu="[^"]*"/cpu="Xeon(R) CPU           X5670 <\&> it'\''s"/' \
		-e 's/options="[^"]*"/options=""/' | tr -d '\r' >clean.log
	pmuscope report --format json clean.log >clean.json
}

# as_clean WHAT: standard input gives the report of clean.log, with no complaint.
as_clean() {
	cat >"$1.log"
	differ "$1.log" clean.log
	pmuscope report --format json "$1.log" >"$1.json" 2>&1 || true
	same_file "$1.json" clean.json
}

trim() {
	sed 's/ *$//'
}

@test "wrapping at any width does not matter, even where blanks at the fold are lost" {
	for width in 24 40 61 72 79 80 81 100 120 132 200; do
		fold -w $width clean.log | trim | as_clean "trimmed-$width"
		fold -sw $width clean.log | as_clean "words-$width"
	done
	sed -i 's/^/[  1.5] /' clean.log
	fold -w 80 clean.log | trim | as_clean stamped-then-wrapped
}

@test "wrapping at words does not matter, nor does indenting or quoting the lines" {
	cp "$FIXTURE" clean.log
	pmuscope report --format json clean.log >clean.json
	for width in 60 72 80; do
		fold -sw $width clean.log | trim | as_clean "words-$width"
		fold -w $width clean.log | trim | sed 's/^ *//' | as_clean "both-ends-$width"
		fmt -sw $width clean.log | sed '/^@/!s/^/    /' | as_clean "hanging-$width"
		fold -w $width clean.log | trim | sed 's/^/> /' | as_clean "mail-$width"
	done
}

@test "each wrapped line may have a prefix, of any width" {
	fold -w 80 clean.log | trim >wrapped
	grep -n '' wrapped | as_clean numbered
	sed 's/^/Mar 01 12:00:00 lab serial-getty@ttyS0[77]: /' wrapped | as_clean journal
	fold -w 80 clean.log |
		awk '{ print "2025-03-01T12:00:00." NR * NR "Z stdout " (length($0) == 80 ? "P " : "F ") $0 }' | as_clean cri
	sed 's/^/\x1b[36mqemu  |\x1b[0m /' wrapped | as_clean compose
}

@test "JSON lines do not matter, whatever the key" {
	jq -Rc '{log: (. + "\r\n"), stream: "stdout", "@timestamp": 1}' clean.log |
		sed 's/</\\u003c/g; s/&/\\u0026/g' | tee docker | as_clean docker
	fold -w 80 clean.log | trim | jq -Rc '{_PID: "7", MESSAGE: .}' | as_clean journald
	jq -Rc '{MESSAGE: ("\u001b[0m" + . | explode), _PID: "7"}' clean.log | as_clean journald-bytes
	jq -R '{msg: "a line", payload: {console: .}}' clean.log | as_clean other-key
	jq -Rc '{log: .}' docker | as_clean twice
	jq -Rs '{job: 1, trace: .}' clean.log | as_clean one-string
	jq -Rc '{dt: "now", lvl: "target", msg: .}' clean.log | sed 's/^/- /' | as_clean lava
}

@test "a terminal recording does not matter, wherever it cuts the lines" {
	for size in 1 37 4096; do
		jq -Rsc --argjson size $size '{version: 2, width: 80}, (gsub("\n"; "\r\n") | . as $all |
			range(0; length; $size) | [. / 10, "o", $all[.:. + $size]], [0, "i", "x"])' clean.log |
			as_clean "asciinema-$size"
	done
}

@test "CSV, YAML, XML, logfmt, mail and journald's export do not matter" {
	jq -Rr '[1, ., "ttyS0"] | @csv' clean.log | as_clean csv
	sed "s/'/''/g; s/.*/- msg: '&'/" clean.log | as_clean yaml
	jq -Rr '"<span>\(@html)</span><br>"' clean.log | as_clean html
	sed 's/ cpu=/\xc2\xa0cpu=/' clean.log | as_clean no-break-spaces
	jq -Rr '"level=info msg=\(tojson)"' clean.log | as_clean logfmt
	sed -E 's/=/=3D/g; s/([^=]|=3D){60}/&=\n/g' clean.log | as_clean quoted-printable
	sed 's/.*/_PID=7\nMESSAGE\n\x51\x01\x00\x00\x00\x00\x00\x00&\r\n/' clean.log | as_clean export
}

@test "a wrapper never mends a changed digit, and one that cannot be undone is named as a cause" {
	sed 's/ p50=1409 / p50=1408 /' clean.log | fold -w 80 | trim | jq -Rc '{log: .}' >changed.log
	expect 3 pmuscope report --format json changed.log
	holds '.missing == [{first: 16, last: 16, test: "nmi.cross"}]'
	tr '"' '`' <clean.log >foreign.log
	expect 3 pmuscope report foreign.log
	contains "$stderr" "another program's format"
}
