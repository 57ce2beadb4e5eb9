#!/usr/bin/env bats
# `pmuscope report`: logs as they really arrive, and every format.
# shellcheck disable=SC2154,SC2016 # variables of bats, logs.bash and jq
load common
load logs

FORMATS=(text json tap junit csv html)

# json STATUS LOG [FLAG...]
json() {
	expect "$1" pmuscope report --format json "${@:2}"
}

# Standard input gives the same report as the fixture, with no complaint.
reads_as_clean() {
	cat >variant.log
	differ variant.log "$FIXTURE"
	json 0 variant.log
	equal "$stderr" ""
	equal "$output" "$(pmuscope report --format json "$FIXTURE")"
}

xpath() {
	xmllint --xpath "$@" - <<<"$output"
}

@test "a log of format 1 opens whole" {
	json 0 "$FIXTURE"
	holds '.format == 1 and .complete and .missing == [] and .summary.nmis == 218'
	holds '.machine | .platform == "simulator" and .cpus_online == 2 and .microcode == "0x51"'
	holds '[.tests[].verdict] == ["pass", "pass", "pass", "pass", "skip"]'
	holds '.tables | map_values(length) ==
		{pmus: 3, sampling: 1, profile: 1, data_sources: 1, samples: 40, symbols: 10}'
	holds '[.measurements[].p50] == [1926, 1335, 1409, 1335, 7, 35]'
	holds '.measurements[0] | .p50_ns == 1926.031 and .histogram.count == [40] and
		.batches.p99 == [1926, 1926, 1926, 1926] and .smi == null'

	# Each field of the log is in the JSON, but for those that only give a record its place.
	grep -oE ' \w+=("[^"]*"|[^ ]+)' "$FIXTURE" | grep -vE '^ (table|of|tests)=' |
		sed -E '/^ \w+=[[0]/s/0x\w+/"&"/g; s/^ (\w+)=/"\1":/' | sort -u >fields
	number "$(wc -l <fields)" '>' 200
	while read -r field; do
		[[ $output == *"$field"* ]] || fail "lost: $field"
	done <fields
}

@test "line ends do not matter" {
	tr -d '\r' <"$FIXTURE" | reads_as_clean
	tr -d '\n' <"$FIXTURE" | reads_as_clean
	sed 's/$/\r/' "$FIXTURE" | reads_as_clean
	head -c -2 "$FIXTURE" | reads_as_clean
	sed 's/\r$/   /' "$FIXTURE" | reads_as_clean
}

@test "ANSI escapes and NULs do not matter, even inside records" {
	sed 's/^/\x1b[0m\x1b[24;01H/; s/ name=/ \x1b[1;37mname=/; s/\r/\x1b[K\r/' "$FIXTURE" | reads_as_clean
	sed 's/^/\x00\x00/; s/=/=\x00/' "$FIXTURE" | reads_as_clean
}

@test "firmware and GRUB noise does not matter" {
	{
		printf '\e[2J\e[01;01H\xdb\xb1\xff Press <F2> for set-up: Xeon @ 2.1GHz\r\n'
		printf 'WARNING: no console will be available to OS\r\nerror: no suitable video mode found.'
		tail -n +2 "$FIXTURE" | sed '20i [SOL Session operational.  Use ~? for help]'
		printf 'Debian GNU/Linux 12 lab ttyS0\r\nroot@lab:~# '
	} | reads_as_clean
}

@test "a timestamp before each line does not matter, even on wrapped lines" {
	sed 's/^/[2025-03-01 12:00:00.123] /' "$FIXTURE" | reads_as_clean
	fold -w 80 "$FIXTURE" | reads_as_clean
	fold -w 80 "$FIXTURE" | sed 's/^/Mar 01 12:00:00 /' | reads_as_clean
}

@test "a log that Windows saved as UTF-16, or whose lines came twice, is the same log" {
	iconv -t UTF-16 "$FIXTURE" | reads_as_clean
	sed p "$FIXTURE" | reads_as_clean
}

@test "a log may come on standard input" {
	json 0 - <"$FIXTURE"
	holds '.complete'
}

@test "of several runs the last is reported, and --run picks another" {
	{
		up_to 'start name="nmi.self"'
		cat "$FIXTURE"
		edited 's/microcode=0x51/microcode=0x52/'
	} >three.log
	json 0 three.log
	holds '.machine.microcode == "0x52"'
	contains "$stderr" 'holds 3 runs'
	json 0 three.log --run 2
	holds '.machine.microcode == "0x51"'
	json 3 three.log --run 1
	holds '.running == "nmi.self"'
	json 2 three.log --run 4
}

@test "a changed digit loses its record, and never becomes a number" {
	sed 's/ p50=1409 / p50=1408 /' "$FIXTURE" >changed.log
	json 3 changed.log
	holds '.complete == false and .missing == [{first: 16, last: 16, test: "nmi.cross"}]'
	holds '[.measurements[].p50] == [1926, 1335, 1335, 7, 35]'
	contains "$stderr" 'missing or damaged records: 16 (in nmi.cross)'
}

@test "a lost burst costs only the records that it touched, in every format" {
	sed -z 's/23 start.*verdict="pass" \*9f87//' "$FIXTURE" >burst.log
	json 3 burst.log
	holds '.missing == [{first: 23, last: 24, test: null}] and (.tests | length) == 4'
	holds '(.measurements | length) == 6 and (.tables.samples | length) == 40'
	for format in "${FORMATS[@]}"; do
		expect 3 pmuscope report burst.log --format "$format"
		contains "$stderr" 'records: 23-24'
		[[ $format =~ json|csv ]] || contains "$output" 'records: 23-24'
	done
}

@test "a test whose result was lost does not pass" {
	grep -v 'result name="nmi.self"' "$FIXTURE" >lost.log
	json 3 lost.log
	holds 'all(.tests[]; .name != "nmi.self") and [.unfinished[].name] == ["nmi.self"]'
	expect 3 pmuscope report lost.log --format tap
	contains "$output" 'not ok 3 - nmi.self'
}

@test "a log without its beginning or its end is exit 3" {
	tail -n +8 "$FIXTURE" >late.log
	json 3 late.log
	holds '.missing[0].first == 0 and (.measurements[0] | .p50 == 1926 and .p50_ns == null)'
	head -c -20 "$FIXTURE" >early.log
	json 3 early.log
	contains "$stderr" 'the log stops at record 89, after lbr.from-quirk'
}

@test "a panic is exit 3, with its text and the test" {
	edited '/^result name="nmi.self"/{s/.*/panic text="#DF at somewhere"/;q}' >panic.log
	expect 3 pmuscope report panic.log
	contains "$output" 'the kernel panicked while nmi.self was running: #DF at somewhere'
}

@test "an empty, foreign, absent or newer file is exit 2" {
	: >empty.log
	edited 's/^begin format=1/begin format=2/' >newer.log
	gzip <"$FIXTURE" >packed.log
	for each in 'empty.log:is empty' "$ROOT/LICENSE:not a pmuscope log" 'packed.log:compressed' \
		"$BUILD/pmuscope.elf:not a pmuscope log" "$BUILD/pmuscope.iso:not a pmuscope log" \
		'absent.log:No such file' '.:Is a directory' 'newer.log:in format 2'; do
		expect 2 pmuscope report "${each%:*}"
		contains "$stderr" "${each##*:}"
		equal "$output" ""
	done
}

@test "a log whose lines were all cut short says so" {
	cut -c 1-28 "$FIXTURE" >cut.log
	expect 3 pmuscope report cut.log
	contains "$stderr" 'all 91 records are damaged'
}

@test "unknown fields and tables are kept, and unknown records passed over" {
	edited -e 's/^plan.*/novelty a=1/' -e 's/table="profile"/table="novel" big=18446744073709551615/' \
		>novel.log
	json 0 novel.log
	holds '.tables.novel[0].symbol == "workload_chase"'
	contains "$output" '"big":18446744073709551615'
}

@test "with no TSC rate, times are in ticks and the report says so" {
	edited 's/tsc_hz=[0-9]+/tsc_hz=null/' >ticks.log
	expect 0 pmuscope report ticks.log
	contains "$output" 'in ticks only'
	lacks "$output" ' ns '
}

@test "every format names the platform, and a failed check is exit 1 in each" {
	edited 's/^(result name="nmi.latch") .*/\1 verdict="fail" reason="two were latched"/' >failed.log
	for format in "${FORMATS[@]}"; do
		expect 1 pmuscope report failed.log --format "$format"
		contains "$output" simulator
		[[ $format == csv ]] || contains "$output" 'two were latched'
	done
	expect 1 pmuscope report failed.log --format junit
	equal "$(xpath 'concat(//testsuite/@tests, //testsuite/@failures, //testsuite/@skipped)')" 511
	equal "$(xpath 'string(//testcase[failure]/@name)')" nmi.latch
	# What Ant's schema requires.
	equal "$(xpath 'count(//testsuite[@package and @id and @timestamp and @hostname and @time]
		/*[last() - 1][self::system-out]/following-sibling::system-err)')" 1 "complete suites"
	equal "$(xpath 'count(//testcase[not(@time) or system-out] | //failure[not(@type)])')" 0 "cases against the schema"
	equal "$(xpath 'string(//property[@name="microcode"]/@value)')" 0x51
	expect 1 pmuscope report failed.log --format tap
	equal "$(grep -v '^#' <<<"$output")" "TAP version 13
1..5
ok 1 - nmi.cross
not ok 2 - nmi.latch
ok 3 - nmi.self
ok 4 - pmc.events
ok 5 - lbr.from-quirk # SKIP only LBR format 4 (Haswell, Broadwell) has the quirk"
}

@test "text gives ticks and nanoseconds, and shortens raw samples unless --full" {
	edited 's/tsc_hz=[0-9]+/tsc_hz=2000000000/' >fast.log
	expect 0 pmuscope report fast.log --show '*'
	grep -A1 -E 'ticks( +35){5}' <<<"$output" | grep -Eq 'ns( +17\.5){5}'
	contains "$output" 'and 35 more'
	expect 0 pmuscope report fast.log --full
	number "$(grep -c '0xbff' <<<"$output")" '==' 40
}

@test "CSV has a row for each measurement" {
	expect 0 pmuscope report "$FIXTURE" --format csv
	holds -Rs 'rtrimstr("\n") | split("\n") | map(split(",")) | (map(length) | unique | length) == 1 and
		length == 7 and ([.[0], .[5]] | transpose | map({(.[0]): .[1]}) | add |
		.name == "nmi.self" and .p99 == "7" and .p99_ns == "7.000" and .smi == "")'
}

@test "HTML has two plots for each measurement, CPU maps and verdicts, and fetches nothing" {
	GNUTERM=absent expect 0 pmuscope report "$FIXTURE" --format html
	number "$(grep -o '>Histogram: ' <<<"$output" | wc -l)" '==' 6
	number "$(grep -o '>Tail: ' <<<"$output" | wc -l)" '==' 6
	contains "$output" '<title>0 to 1: 1926'
	contains "$output" 'only LBR format 4'
	run ! grep -Eiw '<script|<link|src|url|https?|nan|inf' <<<"$output"
}

@test "text from a log stays text in every format" {
	local nasty='=1+1,<script>\&%22]]> %5C # SKIP'
	edited -e "s/(cpu|symbol|case|reason|from|unit|target)=\"[^\"]*\"/\\1=\"$nasty\"/g" \
		-e "s/\"nmi.latch\"/\"$nasty\"/; s/\"profile\"/\"$nasty\"/" \
		-e 's/^plan.*/note kind="warning" text="%1B[2J%0Aok 9"/' >nasty.log
	nasty='=1+1,<script>&"]]> \ # SKIP'
	json 0 nasty.log
	holds --arg text "$nasty" '.machine.cpu == $text and .tests[1].name == $text and .tables[$text]'
	expect 0 pmuscope report nasty.log --format junit
	equal "$(xpath 'string(//skipped/@message)')" "$nasty"
	expect 0 pmuscope report nasty.log --format html
	lacks "$output" '<script'
	contains "$output" '&lt;script&gt;&amp;'
	expect 0 pmuscope report nasty.log --format csv
	contains "$output" "nmi.self,\"'=1+1,<script>&\"\"]]>"
	expect 0 pmuscope report nasty.log --format tap
	contains "$output" 'ok 2 - =1+1,<script>&"]]> \\ \# SKIP'
	lacks "$output" $'\nok 9'
	expect 0 pmuscope report nasty.log
	lacks "$output" $'\e'
}

@test "a log past a limit is refused, and the limit named" {
	truncate -s 1025M huge.log
	expect 2 pmuscope report huge.log
	contains "$stderr" 'limit of 1 GiB'
	expect 2 pmuscope report /dev/zero
	contains "$stderr" 'line longer than the limit of 16 MiB'
	expect 2 pmuscope report - < <(yes "$(printf 'begin\nend\n' | seal)")
	contains "$stderr" 'limit of 500000 runs'
	expect 2 pmuscope report - < <(yes row | seal)
	contains "$stderr" 'limit of 10000000 records'
}

@test "a line just within the limit is noise, and an overlong record is damage" {
	{
		head -c $((16 << 20)) /dev/zero | tr '\0' x
		tail -c +2 "$FIXTURE"
	} | reads_as_clean
	edited "s/^plan.*/& padding=\"$(printf '%04096d' 0)\"/" >long.log
	json 3 long.log
	holds '.missing == [{first: 8, last: 8, test: null}]'
}

@test "output that cannot be written is an error" {
	expect 2 bash -c 'pmuscope report "$1" >/dev/full' - "$FIXTURE"
	contains "$stderr" 'No space left'
}
