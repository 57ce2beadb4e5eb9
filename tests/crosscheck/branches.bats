#!/usr/bin/env bats
# Linux's branch-record drivers, on code whose branches are known.
load common

# Prints the chain's branches with these names, as FROM/TO and a space each.
branches() {
	for name; do
		printf '0x%s/0x%s ' "$(address branchy "${name}_from")" "$(address branchy "${name}_to")"
	done
}

# stacks CASE SAMPLES LEAST MOST BRANCH...: all but a few of so many samples have from LEAST to MOST
# entries, which are an unbroken run of these branches, newest first and over and over.
stacks() {
	local name=$1 samples=$2 least=$3 most=$4 turn turns=' ' right=0 entries
	shift 4
	result "$name"
	turn=$(branches "$@")
	for _ in $(seq "$most"); do turns+=$turn; done
	while read -ra entries; do
		((least <= ${#entries[@]} && ${#entries[@]} <= most)) &&
			[[ $turns == *" ${entries[*]} "* ]] && right=$((right + 1))
	done < <(sed -E 's|(0x[0-9a-f]+/0x[0-9a-f]+)[^ ]*|\1|g' <<<"$output")
	between $((samples - 2)) $((samples + 1)) "$right" "$name: stacks that are right"
}

# chain CASE SAMPLES LEAST MOST
chain() {
	stacks "$@" cond jmp outer_ret inner_ret ind_call call
}

indirect_calls() {
	stacks indirect_calls 35 "$1" "$2" ind_call
	between 33 36 "$(matching '^( +[^ ]+/IND_CALL)+ *$')" "stacks whose every type is right"
}

# Linux 7 loses the call stacks of a process that follows its own fork on a CPU, unless perf records
# the whole system. docs/coverage.md has the evidence that the cause is in Linux.
CALL_GRAPH=call_graph
[ "$LINUX" != 7 ] || CALL_GRAPH=call_graph_of_all

# Two processes take turns, so Linux saves and restores each one's call stack.
call_graphs() {
	local parent child
	result "$CALL_GRAPH"
	output=$(awk -v RS= '$3 == "spin_and_yield" { for (i = 1; i <= NF; i += 2) printf "%s ", $i; print "" }' <<<"$output")
	# A recording of the whole system also has, at the bottom, the calls that perf made before its exec.
	parent=$(matching ' spin_and_yield parent_3 parent_2 parent_1 main .*_start (\[unknown\] )*$')
	child=$(matching ' spin_and_yield child_2 child_1 ')
	between 29 35 "$parent" "samples with the parent's calls"
	between 29 35 "$child" "samples with the child's calls"
	between 2 2 "$(cut -d ' ' -f 1,3 <<<"$output" | sort -u | wc -l)" "pairs of a process and its caller"
	between 0 0 $(($(matching ' spin_and_yield ') - parent - child)) "samples with other calls"
}

@test "LBR on haswell: branches, a filter, call graphs, and restoring kernel addresses" {
	linux haswell "branch_stacks,indirect_calls,$CALL_GRAPH,kernel_call_stacks" --cpus 1
	chain branch_stacks 70 16 16
	indirect_calls 16 16
	call_graphs
	result kernel_call_stacks
	between 40 200 "$(matching '^ *0xffffffff8[0-9a-f]{7}/0xffffffff8')" "stacks with kernel calls"
}

@test "LBR on skylake: branches, their cycles and a filter" {
	linux skylake branch_stacks,indirect_calls --cpus 1
	chain branch_stacks 70 32 32
	between 68 71 "$(matching " $(branches cond | tr -d ' ')/P/-/-/2/")" "stacks that time the loop's branch"
	indirect_calls 32 32
}

@test "architectural LBR on sapphirerapids, read by XSAVES: branches, types and call graphs" {
	linux sapphirerapids "branch_stacks,indirect_calls,$CALL_GRAPH" --cpus 1
	chain branch_stacks 70 32 32
	indirect_calls 32 32
	call_graphs
	result dmesg
	contains "$output" "XSAVE Architectural LBR"
}

# Linux drops the entries of erratum 1452, of which a stack has one or two.
@test "LbrExtV2 on zen4: branches and a filter" {
	linux zen4 branch_stacks,indirect_calls --cpus 1
	chain branch_stacks 70 14 15
	indirect_calls 14 15
}
