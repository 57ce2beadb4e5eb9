# shellcheck shell=sh

branch_stacks() {
	sample brstack -b -e cycles:u -c 100003 branchy chain 1000000
}

indirect_calls() {
	sample brstack -j ind_call,u,save_type -e cycles:u -c 100003 branchy chain 500000
}

# Linux hands the rest of a period from a parent to its child and back. The period is shorter than
# a turn, so each turn has a sample, in whatever order the two run.
call_graph() {
	sample pid,ip,sym "$@" --call-graph lbr -e cycles:u -c 33013 branchy nests 30
}

call_graph_of_all() {
	call_graph -a
}

# Kernel addresses are in the upper half, so each task switch here meets the FROM quirk.
kernel_call_stacks() {
	sample brstack -j stack,u,k -e cycles -c 100003 branchy nests 100
}
