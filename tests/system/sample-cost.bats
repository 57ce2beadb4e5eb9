#!/usr/bin/env bats
# The registers that a sample reads, and the cheaper modes. `make bench` judges the instructions.
# shellcheck disable=SC2016,SC2154 # jq has its own variables, and bats sets stderr
load common

# accesses NUMBER SOURCE MACHINE OPTION...: the median sample makes that many MSR accesses.
accesses() {
	boot 0 --sim "$3" --cpus 1 --sim-stats stats.json period=4999 samples=30 "${@:4}"
	equal "$(jq --arg source "$2" '.[$source].msr_accesses' stats.json)" "$1" "the MSR accesses of $3 ${*:4}"
	holds '.tables.sampling[0] | .samples >= 30 and (.total / .period - .samples | fabs) <= 1'
}

@test "a lone counter reads no status, and with no_pause it writes no global control" {
	accesses 4 pmc skylake events=cycles workload=spin
	accesses 2 pmc skylake events=cpu/cycles,no_pause/ workload=spin
	accesses 4 pmc zen4 events=cycles workload=spin apic=x2apic
	accesses 2 pmc zen4 events=cpu/cycles,no_pause/ workload=spin
	holds '.tables.profile[0] | .symbol == "workload_spin" and .percent > 80'
}

@test "the other short paths make no access that they can spare" {
	accesses 4 pmc haswell events=cycles workload=spin
	accesses 4 pmc lunarlake events=cpu_core/cycles/ workload=spin
	accesses 101 pmc skylake events=cycles workload=branches branches=any
	accesses 6 ibs-op zen6 events=ibs_op/ip_only/ workload=chase
	accesses 8 ibs-op zen6 events=ibs_op// workload=spin
}

@test "ip_only reads an op's address and flags, and nothing of its memory access" {
	accesses 4 ibs-op zen4 events=ibs_op/ip_only/ workload=chase raw=on
	holds 'all(.tables.samples[]; .exact and .address == null) and .tables.profile[0].symbol == "workload_chase"'
}

@test "no_flags with no_cycles leaves LBR_INFO unread, and reports neither" {
	accesses 69 pmc skylake events=cycles workload=branches branches=any,no_flags,no_cycles
	holds '.tables.branches | length > 2 and all(.[]; .mispredicted == null and .cycles == null)'
}

@test "architectural records come by XSAVES, or by the MSRs where CPUID lacks it" {
	local pairs='[.tables.branches[:4][] | [.from, .to]] | sort' by_xsaves
	accesses 4 pmc sapphirerapids events=cycles workload=branches branches=any
	by_xsaves=$(value "$pairs")
	pmuscope-sim --dump sapphirerapids | sed -E '/^ *0x0000000d 0x01:/s/ecx=0x[0-9a-f]+/ecx=0x00000000/' >plain.cpuid
	accesses 100 pmc plain.cpuid events=cycles workload=branches branches=any
	equal "$(value "$pairs")" "$by_xsaves" "the hottest branches"
	catches lbr-xsaves-short lbr.xsaves
}

@test "a period as long as a step of the mixed workload still samples each part by its share" {
	boot 0 --sim zen4 --cpus 1 events=ibs_op// period=20000 samples=200
	holds '.tables.profile[0] | .symbol == "workload_spin" and .percent > 30 and .percent < 50'
}

@test "a cheaper mode is refused where it means nothing" {
	boot 2 --sim zen4 --cpus 1 events=cpu/cycles,ip_only/
	contains "$stderr" "ip_only is for ibs_op"
	boot 2 --sim zen4 --cpus 1 events=cpu/cycles,no_pause/
	contains "$stderr" "no_pause needs a core counter with a period"
}

@test "the probe of the branch records leaves firmware's bits in IA32_DEBUGCTL" {
	boot 0 --sim skylake --noisy --cpus 1 'tests=lbr.restore,*debugctl'
	contains "$output" "left 0x2000 in IA32_DEBUGCTL"
}
