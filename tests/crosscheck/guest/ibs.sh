# shellcheck shell=sh

# The period, 100,000, comes from the raw MaxCnt.
ibs_total() {
	perf stat -x, -e ibs_op/config=0x186a/ known spin 10000000
}

ibs_op() {
	sample ip -e ibs_op// -c 100000 known spin 10000000
}

# A period of more than 20 bits.
ibs_op_wide() {
	sample ip -e ibs_op// -c 4000000 known spin 21000000
}

ibs_fetch() {
	sample ip -e ibs_fetch/rand_en=1/ -c 100000 known spin 10000000
}

ibs_hit() {
	sample addr,data_src,ip -d -e ibs_op/cnt_ctl=1/ -c 20000 known hit 1000000
}

ibs_miss() {
	sample addr,data_src,weight,ip -d -W -e ibs_op/cnt_ctl=1/ -c 20000 known miss 1000000
}

# A quarter of 1,600 tagged ops, by chance: 400 samples, give or take 17. Linux keeps the
# count's random bits only for ops; with cycles, the tag after a sample would be in step with the loop.
ibs_l3_filter() {
	sample ip -e ibs_op/cnt_ctl=1,l3missonly=1/ -c 10000 known miss 4000000
}

# The loads take 300 cycles.
ibs_slow_loads() { sample weight,ip -W -e ibs_op/ldlat=256/ -c 2000 known miss 200000; }
ibs_slower_loads() { sample weight,ip -W -e ibs_op/ldlat=512/ -c 2000 known miss 200000; }

# The loop is worth 100 samples, and always hits the L1.
ibs_slow_fetches() { sample ip -e ibs_fetch/fetchlat=128/ -c 20000 known spin 1000000; }

ibs_user() { sample ip -e ibs_op//u -c 20000 known spin 1000000; }
ibs_kernel() { sample ip -e ibs_op//k -c 20000 known spin 1000000; }

# Prints IbsOpData3 of each load or store, and the size of its page as Linux finds it in its tables.
ibs_page_sizes() {
	grep -qx 1 /sys/devices/ibs_op/caps/dtlb_pgsize &&
		record -e ibs_op/cnt_ctl=1/GH -c 1000 -R -d --data-page-size known hit 30000 &&
		perf script -D | awk '/^ibs_op_data3:/ { raw = $2 } /data page size: [0-9]/ { print raw, $NF }'
}
