#!/usr/bin/env bats
# `pmuscope identify` and `pmuscope decode` for IBS.
# shellcheck disable=SC2154 # bats sets output and stderr
load common

# A value of expected.tsv, as JSON gives it.
json_of() {
	case $1:$2 in
	*:- | *:\?) echo null ;;
	*:yes) echo true ;;
	*:no) echo false ;;
	family:* | model:*) echo $(($2)) ;;
	*) [[ $2 =~ ^[0-9]+$ ]] && echo "$2" || echo "\"$2\"" ;;
	esac
}

# agrees_with FOLDER: each row of standard input names a dump there, and what `identify` says of it.
agrees_with() {
	local keys values wanted
	read -ra keys
	while read -ra values; do
		wanted=
		for i in "${!keys[@]}"; do
			wanted+="${wanted:+,}\"${keys[i]}\":$(json_of "${keys[i]}" "${values[i]}")"
		done
		expect 0 pmuscope identify "$1/${values[0]}.cpuid" --format json
		# shellcheck disable=SC2016 # jq's variables
		holds --argjson wanted "{$wanted}" 'with_entries(select(.key | in($wanted))) == $wanted'
	done
}

@test "identify agrees with every column for every machine" {
	for name in genoa shimada naples haswell sapphirerapids; do make_dump $name; done
	agrees_with . <<-'END'
		name           family cpus packages amd_nodes ibs l3_domains umc_counters umc_mask gp_counters lbr_kind
		genoa          0x19   384  2        2         yes 24         48           0xfff    -           amd-v2
		shimada        0x1a   128  1        1         yes 8          32           0xb6d    -           amd-v2
		naples         0x17   64   1        4         no  8          0            -        -           none
		haswell        0x6    8    1        -         -   -          -            -        4           legacy
		sapphirerapids 0x6    8    1        -         -   -          -            -        8           arch
	END
	if [[ -d $CPU_DUMPS ]]; then
		agrees_with "$CPU_DUMPS" <"$CPU_DUMPS/expected.tsv"
	fi
}

@test "a dump that lost a line gets a message, never a phantom core type" {
	make_dump alderlake
	sed '/^CPU 3:/,/^CPU 4:/{/0x00000007 0x00/d}' alderlake.cpuid >one.cpuid
	expect 2 pmuscope identify one.cpuid
	contains "$stderr" 'CPU 3 lacks leaf 0x7'
	grep -v '0x00000007 0x00' alderlake.cpuid >all.cpuid
	expect 0 pmuscope identify all.cpuid
	contains "$stderr" 'all.cpuid lacks leaf 0x7'
}

@test "a dump on a pipe serves for several vendor names, and for the simulator after them" {
	local events=events=INST_RETIRED.ANY_P,BR_INST_RETIRED.ALL_BRANCHES
	expect 0 pmuscope image --kind menu -o - --cpu - "$events" < <(pmuscope-sim --dump skylake)
	contains "$output" 0xc4
	boot 0 --sim <(pmuscope-sim --dump skylake) "$events"
	holds '[.tables.counts[].count > 0] == [true, true]'
}

@test "identify shows real counts beside the enumerated ones" {
	expect 0 pmuscope identify alderlake --format json
	holds '.gp_counters == "core.1=6,atom.1=6" and .real_gp_counters == "core.1=8,atom.1=6"'
	holds '[.core_pmus[] | [.name, .general, .fixed]] == [["cpu_core", 8, 4], ["cpu_atom", 6, 3]]'
}

@test "a dump saved on Windows, or piped, gives the same answer" {
	pmuscope-sim --dump zen5 >clean
	sed 's/$/\r/' clean | tr '[:lower:]' '[:upper:]' | iconv -t UTF-16 >saved
	expect 0 pmuscope identify - <clean
	local clean=$output
	contains "$clean" dtlb-page-size
	expect 0 pmuscope identify - <saved
	equal "$output" "$clean"
}

@test "what is no dump is refused with the cause" {
	echo 'vendor_id = "AuthenticAMD"' >decoded.txt
	expect 2 pmuscope identify decoded.txt
	contains "$stderr" "cpuid -r"
	expect 2 pmuscope identify missing.cpuid
	contains "$stderr" "No such file"
	truncate -s 65M huge.cpuid
	expect 2 pmuscope identify huge.cpuid
	contains "$stderr" "limit of 64"
}

@test "decode gives a real op sample" {
	expect 0 pmuscope decode ibs-op --cpu zen4 --format json ctl=000002c30006186a \
		rip=ffffffff8204aea7 data=0x0000_0100_0255_0001 data2=13 DATA3=0X31960092 lin=ff110008a5398920
	holds '.data_src == "0x1e29080024" and .rip == "0xffffffff8204aea7" and .period == 100000'
	holds '.store and .page_size == 2097152 and .source == null and .physical == null'
}

@test "decode follows the CPU" {
	expect 0 pmuscope decode ibs-op --cpu zen4 data3=2000d
	contains "$output" 0x251080142
	expect 0 pmuscope decode ibs-op --cpu zen5 data3=2000d
	contains "$output" 0x205080142
	expect 0 pmuscope decode ibs-fetch --cpu zen2 --format json ctl=000700be088e088e lin=dee91a phys=40806e191a
	holds '.latency == 190 and .linear == "0xdee91a" and .physical == null'
}

@test "decode refuses bad input" {
	expect 2 pmuscope decode ibs-op --cpu skylake data3=1
	contains "$stderr" "only AMD"
	expect 2 pmuscope decode ibs-op --cpu zen4 data3=10000000000000000
	contains "$stderr" "64 bits"
	expect 2 pmuscope decode ibs-op --cpu zen4 data9=1
	contains "$stderr" data9
	expect 2 pmuscope decode ibs-op data3=1
	contains "$stderr" --cpu
}
