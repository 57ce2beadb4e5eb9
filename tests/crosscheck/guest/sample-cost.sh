# shellcheck shell=sh
# For tests/speed/sample-cost.sh. Each sample has an address and a time, as pmuscope's have.

cost_ibs_op() {
	record -e ibs_op// -c 20000 -R known miss 2000000
}

cost_ibs_spin() {
	record -e ibs_op// -c 20000 -R known spin 4000000
}

cost_pmc() {
	record -e cycles -c 20000 known spin 4000000
}

cost_lbr() {
	record -e cycles -c 20000 -b known spin 4000000
}
