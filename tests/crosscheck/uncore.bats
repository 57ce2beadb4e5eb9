#!/usr/bin/env bats
# Linux's uncore drivers find the PMUs that pmuscope finds, and count known reads on them.
# shellcheck disable=SC2154 # bats sets output
load common

READS=300000 # that each counting case makes from DRAM
SLACK=30000  # for perf and for starting the program

# same_pmus CASE RUN-ARGUMENT...: the case printed the names and cpumasks of pmuscope's report.
same_pmus() {
	local theirs ours
	result "$1"
	theirs=$(sort <<<"$output")
	boot 0 "${@:2}" tests=uncore.scope
	ours=$(value '.tables.pmus[] | select(.name | test("^(amd|uncore)_")) | "\(.name) \(.cpumask)"' | sort)
	[[ $ours && $ours == "$theirs" ]] || fail "pmuscope has:"$'\n'"$ours"$'\n'"Linux has:"$'\n'"$theirs"
}

# total CPU PMU: the sum of what `perf stat -A` printed for that CPU and the PMUs named so.
total() {
	awk -F';' -v cpu="CPU$1" -v pmu="^$2" '$1 == cpu && $4 ~ pmu { sum += $2; seen++ }
		END { if (seen) print sum }' <<<"$output"
}

# reads_on CASE PMU HOME-CPU OTHER-CPU...: the reads show on the first CPU's counters alone.
reads_on() {
	local cpu
	result "$1"
	between "$READS" $((READS + SLACK)) "$(total "$3" "$2")" "$1: $2 on CPU $3"
	for cpu in "${@:4}"; do
		between 0 "$SLACK" "$(total "$cpu" "$2")" "$1: $2 on CPU $cpu"
	done
}

@test "uncore on zen4-2s: the same PMUs and cpumasks, counts by node, and the same heir" {
	linux zen4-2s uncore_pmus,umc_first,umc_last,df_zen4,uncore_after_offline
	same_pmus uncore_pmus --sim zen4-2s
	reads_on umc_first amd_umc 0 3
	reads_on umc_first amd_l3 0 2 3 4
	reads_on umc_last amd_umc 3 0
	reads_on umc_last amd_l3 4 0 2 3
	reads_on df_zen4 amd_df 0 3
	result uncore_after_offline
	contains "$output" $'amd_df 0,4\n'
	boot 0 --sim zen4-2s cpus=0-2,4 tests=uncore.scope
	holds '[.tables.pmus[] | select(.name == "amd_df" or .name == "amd_umc_3").cpumask] == ["0,4", "4"]'
}

@test "uncore on zen4-2s-uneven: UMCs numbered alike over sparse masks that differ" {
	linux zen4-2s-uneven uncore_pmus,umc_first,umc_last
	same_pmus uncore_pmus --sim zen4-2s-uneven
	reads_on umc_first amd_umc 0 2
	reads_on umc_last amd_umc 2 0
}

@test "uncore on zen1: a fabric PMU for each node of a socket, and the old L3 masks" {
	linux zen1 uncore_pmus,df_zen1
	same_pmus uncore_pmus --sim zen1
	reads_on df_zen1 amd_l3 4 0 2 3
	between "$READS" $((READS + SLACK)) $(($(total 0 amd_df) + $(total 3 amd_df))) "transfers"
}

@test "uncore on alderlake: Intel's CBo, ARB and clock at the same addresses" {
	linux alderlake intel_uncore,client_uncore
	same_pmus intel_uncore --sim alderlake
	reads_on client_uncore uncore_arb 0
}

# The power controllers, which list the CHAs, are on buses that QEMU's firmware tables leave out.
@test "uncore on skylake-sp: the same CHAs, and reads counted on their home socket" {
	LINUX_OPTIONS=pci=lastbus=127 linux skylake-sp intel_uncore,server_uncore
	same_pmus intel_uncore --sim skylake-sp
	reads_on server_uncore uncore_cha 0 2
}
