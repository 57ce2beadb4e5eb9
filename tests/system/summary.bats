#!/usr/bin/env bats
# The report that people read first: one screen of text, and a page that opens.
# shellcheck disable=SC2154,SC2016 # variables of bats, logs.bash and awk
load common
load logs

fits_a_screen() {
	number "$(wc -l <<<"$output")" '<=' 50 "the lines of: $output"
	number "$(LC_ALL=C.UTF-8 wc -L <<<"$output")" '<=' 100 "the columns of: $output"
}

@test "a passing run fits a screen and ends with its verdict, however many reasons it has to skip" {
	local long
	long=$(printf 'a long reason, %.0s' {1..9})
	{
		echo "begin options=\"samples=5 $(printf 'vmm.word=%s ' {1..20})\""
		echo 'machine platform="hardware" cpu="Some CPU"'
		for test in {nmi,irq,smi,msr,pmc,pmi,pebs,ibs,lbr,hybrid,uncore}.{a,b,c}; do
			echo "result name=\"$test\" verdict=\"skip\" reason=\"$test: $long\""
		done
		echo "note test=\"ibs.d\" kind=\"erratum\" text=\"1197: ${long}the last words\""
		echo 'result name="ibs.d" verdict="pass"'
		echo end
	} | seal >many.log
	for log in "$BATS_TEST_DIRNAME"/fixtures/release-1/{emulated,ibs,counters,branch,uncore}.log many.log; do
		expect 0 pmuscope report "$log"
		fits_a_screen
		matches "${lines[-1]}" '^PASS: [0-9]+ passed'
	done
	contains "$output" 'the last words'
	contains "$output" 'again: pmuscope image -o again.iso tests=ibs.d samples=5'
}

@test "a failure is shown whole, with a command that repeats it alone" {
	expect 1 pmuscope run --fault ibs-op-linear --seed 5 --delay 900 --noisy --disturb smi:5:900000 tests=nmi.latch,ibs.op.address --log run.log
	contains "$output" "$(pmuscope report run.log --format json | jq -r '.tests[1].reason')"
	read -ra again < <(sed -z 's/\\\n//g' <<<"$output" | sed -n 's/^ *again: //p')
	expect 1 "${again[@]}" --format json
	holds '[.tests[] | .name, .verdict] == ["ibs.op.address", "fail"]'
	holds '.machine.simulator == "zen4 seed=5 noisy ibs-op-linear delay=900 disturb=smi:5:900000"'
	expect 1 pmuscope run --fault pmc-dead --guest tests=pmc.counters
	contains "$output" "again: pmuscope run --sim skylake --guest --fault pmc-dead tests=pmc.counters"
}

@test "text from a log stays text in the command" {
	edited -e 's/^result name="nmi.latch" .*/result name="a;reboot" verdict="fail"/' >nasty.log
	expect 3 pmuscope report nasty.log
	contains "$output" "'tests=a;reboot'"
}

@test "what the user asked for is in the summary, and a glob gives one family" {
	expect 0 pmuscope report "$FIXTURE"
	has_line "$output" 'workload_chase  *40'
	lacks "$output" 'Table samples'
	for glob in --show=nmi 'nmi.*'; do
		expect 0 pmuscope report "$FIXTURE" "$glob"
		contains "$output" 'nmi.self.return: from'
		lacks "$output" 'Table profile'
	done
	expect 2 pmuscope report "$FIXTURE" --show ibs
}

@test "HTML opens on the summary, and stays under 5 MB with every pair or with long rows" {
	awk 'BEGIN {
		print "begin"; print "machine platform=\"hardware\" tsc_hz=1000000000"
		for (n = 0; n < 10000; n++) {
			print "measure name=\"nmi.cross\" case=\"" n "\" cpu=" int(n / 100) " peer=" n % 100 \
				" target=\"spin\" unit=\"tsc\" count=2 min=1 p50=" (n == 4321 ? 999 : 2) " p99=2 p999=2 max=2"
			print "histogram of=" 2 + 2 * n " low=[1,2] high=[1,2] count=[1,1]"
		}
		print "result name=\"uncore.last\" verdict=\"pass\""; print "end" }' | seal >pairs.log
	pmuscope report pairs.log --full --format html >pairs.html
	number "$(wc -c <pairs.html)" '<' 5000000
	equal "$(grep -c '<title>43 to 21: 999' pairs.html)" 1 "the matches in pairs.html"
	equal "$(grep -c uncore.last pairs.html)" 1 "the matches in pairs.html"
	equal "$(grep -c '<details open\|stops at 5 MB' pairs.html)" 0
	awk -v text="$(printf '<%.0s' {1..1000})" 'BEGIN { print "begin"
		for (n = 0; n < 3000; n++) print "row table=\"t" n % 20 "\" text=\"" text "\""; print "end" }' | seal >rows.log
	pmuscope report rows.log --format html >rows.html
	number "$(wc -c <rows.html)" '<' 5000000
	equal "$(grep -c 'stops at 5 MB' rows.html)" 1 "the matches in rows.html"
}
