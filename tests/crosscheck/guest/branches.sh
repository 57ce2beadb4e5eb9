# shellcheck shell=sh

branch_stacks() {
	sample brstack -b -e cycles:u -c 100003 branchy chain 1000000
}

indirect_calls() {
	sample brstack -j ind_call,u,save_type -e cycles:u -c 100003 branchy chain 500000
}

call_graph() {
	sample ip,sym --call-graph lbr -e cycles:u -c 100003 branchy nests 100
}

call_graph_of_all() {
	sample ip,sym -a --call-graph lbr -e cycles:u -c 100003 branchy nests 100
}

# Kernel addresses are in the upper half, so each task switch here meets the FROM quirk.
kernel_call_stacks() {
	sample brstack -j stack,u,k -e cycles -c 100003 branchy nests 100
}
