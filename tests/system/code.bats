#!/usr/bin/env bats
# --code and --asm: building, counting, faults and profiles of the user's own code.
# shellcheck disable=SC2016,SC2154 # jq and assembly have their own variables, and bats sets output and stderr
load common

# simulate STATUS PROFILE ARGUMENT...
simulate() {
	need_simulator
	boot "$1" --sim "$2" "${@:3}"
}

# counts ROW...: the `code` table, as "NAME EVENT PER_CALL".
counts() {
	equal "$(value '.tables.code[] | "\(.name) \(.event) \(.per_call + 0)"')" "$(printf '%s\n' "$@")" "the code table"
}

# failed NAME TEXT...: code.NAME failed, for a reason that has each text.
failed() {
	local reason text
	reason=$(value --arg name "code.$1" '.tests[] | select(.name == $name and .verdict == "fail").reason')
	for text in "bench_$1" "${@:2}"; do
		contains "$reason" "$text"
	done
}

# refused TEXT ARGUMENT...: nothing boots.
refused() {
	expect 2 pmuscope run --log run.log "${@:2}"
	contains "$stderr" "$1"
	absent run.log
}

# With its call, bench_loop is 2003 instructions.
write_loop() {
	cat >loop.S <<-'END'
		.globl bench_loop
		bench_loop: mov $1000, %ecx
		turn: dec %ecx
		jnz turn
		ret
	END
}

write_faults() {
	cat >faults.c <<-'END'
		#include <stdlib.h>
		#include <string.h>
		volatile int shared = 1, many = 200;
		void bench_a_null(void *scratch) { shared = 0; *(int *)scratch = 1; *(volatile int *)8 = 1; }
		void bench_b_fresh(void *scratch) { if (!shared || *(int *)scratch) abort(); }
		void bench_endless(void *scratch) { for (;;); }
		void bench_smash(void *scratch) { char few[8]; memset(few, 'A', many); asm("" : : "r"(few) : "memory"); }
		int descend(int n) { volatile char frame[4000]; frame[0] = n; return descend(n + 1) + frame[0]; }
		void bench_deep(void *scratch) { descend(0); }
		void bench_past(void *scratch) { ((volatile char *)scratch)[64 << 10] = 1; }
		void bench_within(void *scratch) { ((volatile char *)scratch)[(64 << 10) - 1] = 1; }
		void bench_privileged(void *scratch) { asm volatile("mov %%cr3, %%rax" : : : "rax"); }
	END
}

faults_cost_one_benchmark_each() {
	failed a_null '#PF' 'address 0x8'
	failed endless time-out
	failed smash '#GP'
	failed deep 'at descend+' 'used up its 8 MiB of stack'
	failed past 'past the scratch memory'
	holds '[.measurements[] | select(.count > 0).name] | contains(["code.b_fresh", "code.within"])'
	verdict code.b_fresh pass
}

@test "counts are exact on Intel, AMD and each core type of a hybrid part" {
	write_loop
	for profile in skylake zen2; do
		simulate 0 "$profile" --code loop.S --asm 'nop; nop' events=Instructions,cpu/branches/ samples=5
		counts 'asm Instructions 2' 'asm cpu/branches/ 0' 'loop Instructions 2003' 'loop cpu/branches/ 1002'
		holds '[.tests[].name] == ["code.asm", "code.loop"] and all(.tables.code[]; .min == .max)'
	done
	simulate 0 alderlake --asm 'nop; nop' events=instructions samples=5
	holds '[.tables.code[] | [.pmu, .per_call]] == [["cpu_core", 2], ["cpu_atom", 2]]'
	holds '[.measurements[].name] == ["code.asm", "code.asm"]'
}

@test "diff compares the table, and a rule fires on a change beyond the spread" {
	simulate 0 zen4 --asm 'nop; nop' events=instructions,branches samples=3
	mv run.log old.log
	simulate 0 zen4 --asm 'nop; nop; nop' events=instructions,cycles samples=3
	expect 1 pmuscope diff old.log run.log --fail-on 'code.asm:per_call>+40%' --format json
	holds '[.code[] | [.event, .old, .new, .percent, .changed]] ==
		[["instructions", 2, 3, 50, true], ["branches", 0, null, null, false], ["cycles", null, 3, null, false]]'
	expect 0 pmuscope diff old.log run.log --fail-on 'per_call>+60%,per_call<-1%'
	has_line "$output" 'asm *instructions *cpu *0 *2.000 *3.000 *+50.0% *beyond noise'
	expect 0 pmuscope diff old.log run.log --old run.log --fail-on 'per_call>+10%'
	contains "$stderr" 'noise can explain that'
	expect 2 pmuscope diff old.log run.log --fail-on 'code.other:per_call>+10%'
}

@test "more events than counters take several passes, and a group stays in one" {
	write_loop
	simulate 0 zen2 --code loop.S samples=3 \
		'events=instructions,instructions,instructions,instructions,{branches,instructions,branches},amd_l3/event=4,umask=0xff/'
	holds '[.tables.code[].pass] == [1, 1, 1, 1, 2, 2, 2, 2]'
	holds '[.tables.code[].per_call] == [2003, 2003, 2003, 2003, 1002, 2003, 1002, 0]'
	simulate 2 zen2 --code loop.S 'events={cycles,cycles,cycles,cycles,cycles,cycles,cycles}'
	contains "$stderr" 'does not fit'
}

@test "a snippet starts from --asm-init, may have labels, and may clobber every register but RSP" {
	simulate 0 skylake --asm-syntax intel --unroll 7 ring=3 samples=3 events=instructions:u,instructions:k \
		--asm-init 'mov qword ptr [rdi], 3; mov r9, rdi' --asm 'mov rcx, [r9]; again: dec rcx; jnz again' \
		--asm "$(printf 'mov %s, -1;' r{a,b,c,d}x r{s,d}i rbp r8 r1{0..5}) mov [rsp], rax; std"
	counts 'asm instructions:u 23' 'asm instructions:k 0'
	holds '.measurements[0].case | endswith("7 copies")'
	boot 1 --asm 'push %rax'
	failed asm RSP
}

@test "an interrupt in ring 0 spares the red zone, which ordinary objects use" {
	boot 0 samples=1 --asm 'movq $7, -16(%rsp); int $0xff; cmpq $7, -16(%rsp); je 1f; ud2; 1:'
	verdict code.asm pass
}

@test "cold caches miss where warm ones hit, and before_NAME is not counted" {
	cat >lines.c <<-'END'
		static volatile int calls, prepared;
		void before_lines(void *scratch) { prepared = 1; for (volatile int i = 0; i < 500; i++); }
		void bench_lines(void *scratch) { for (int i = 0; i < 64; i++) ((volatile char *)scratch)[64 * i]; }
		void before_third(void *scratch) { prepared = 1; }
		void bench_third(void *scratch) { if (!prepared || ++calls == 8) __builtin_trap(); prepared = 0; }
	END
	simulate 0 skylake --code lines.c tests=code.lines events=L1-dcache-load-misses,instructions samples=3 scratch=4K
	holds '.tables.code | .[0].per_call == 0 and .[1].per_call < 300'
	simulate 0 skylake --code lines.c tests=code.lines events=L1-dcache-load-misses samples=3 scratch=4K caches=cold
	holds '.tables.code[0].per_call | . >= 64 and . <= 66'
	boot 0 --code lines.c tests=code.third warmup=2 samples=5
	boot 1 --code lines.c tests=code.third warmup=3 samples=5
}

@test "ordinary C works, from source, objects and archives, and is timed with no PMU" {
	cat >ordinary.c <<-'END'
		#include <assert.h>
		#include <immintrin.h>
		#include <math.h>
		#include <stdio.h>
		#include <stdlib.h>
		#include <string.h>
		int twice(int);
		static volatile double two = TWO;
		static __thread int local = 5;
		static int constructed;
		__attribute__((constructor)) static void construct(void) { constructed = 1; }
		static int compare(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }
		void bench_library(void *scratch)
		{
			int numbers[] = {3, 1, 2};
			char *text = malloc(20 << 20);
			qsort(numbers, 3, sizeof(int), compare);
			snprintf(text, 40, "%d%d%d %.4f %.4f", numbers[0], twice(1), numbers[2], pow(two, .5), sin(two));
			assert(strcmp(text, "123 1.4142 0.9093") == 0 && constructed && local++ >= 5 && !malloc(1L << 40));
			free(text);
		}
		void bench_vectors(void *scratch)
		{
			*(__m256d *)scratch = _mm256_fmadd_pd(_mm256_set1_pd(two), _mm256_set1_pd(two), _mm256_set1_pd(1));
			assert(((volatile double *)scratch)[3] == 5);
		}
		int bench_count;
		int main(void) { puts("never linked"); }
	END
	echo 'int twice(int n) { char volatile guarded[16] = {n}; return 2 * guarded[0]; }' >twice.c
	echo 'void bench_archived(void *scratch) {}' >archived.c
	gcc -O2 -fstack-protector-all -c twice.c archived.c
	ar rc library.a archived.o
	boot 0 --code library.a --code ordinary.c --code twice.o --cflags '-DTWO=2 -mavx2' --cflags -mfma \
		--asm 'mov $1, %edi; call twice' events=cycles samples=20
	holds '[.measurements[] | select(.count == 20 and .unit == "tsc").name]
		== ["code.archived", "code.asm", "code.library", "code.vectors"]'
	holds '.tables.code == null and any(.notes[]; .text | startswith("events= has no effect"))'
}

@test "a fault, a smashed stack or an endless loop costs one benchmark, under BIOS and UEFI" {
	write_faults
	expect 0 pmuscope image --code faults.c -o lab.iso scratch=64K limit=500ms samples=5
	for firmware in bios uefi; do
		boot 1 --image lab.iso --firmware "$firmware"
		faults_cost_one_benchmark_each
		verdict code.privileged pass
	done
}

@test "the same holds in ring 3 and on another CPU, where a privileged instruction faults too" {
	write_faults
	simulate 1 zen4 --code faults.c ring=3 cpus=1 scratch=64K limit=2ms samples=5
	faults_cost_one_benchmark_each
	failed privileged '#GP on CPU 1 at bench_privileged+0x0'
}

@test "code that cannot be built is refused before the boot, in the tool's own words" {
	echo 'void bench_x(void *scratch) { nonsense; }' >broken.c
	refused "broken.c:1:31: error: " --code broken.c
	echo 'void absent(void); void bench_x(void *scratch) { absent(); }' >lacking.c
	refused "undefined reference to \`absent'" --code lacking.c
	echo 'static void bench_x(void *scratch) {}' >none.c
	refused 'has no benchmark' --code none.c
	refused "--asm:1: Error: no such instruction: \`frob %rax'" --asm 'frob %rax'
	refused 'cannot read gone.c' --code gone.c
	refused 'already linked' --code /bin/true
	refused 'workload=y: expected' --asm nop workload=y
	refused "'code.y' matches no test" --asm nop tests=code.y
	refused 'scratch=1X: expected a size' --asm nop scratch=1X
	refused 'need --asm' --asm-init nop
	expect 2 pmuscope image --code lacking.c -o lacking.c
	contains "$(<lacking.c)" absent
	boot 2 --asm nop scratch=100G
	contains "$stderr" 'scratch= needs 102400 MiB'
}

@test "a menu entry and a TFTP folder bring the code, and a damaged copy is refused" {
	expect 0 pmuscope image --asm nop --kind netboot -o tftp
	contains "$(<tftp/pmuscope/grub.cfg)" 'module2 $prefix/pmuscope.code'
	expect 0 pmuscope image --asm nop --kind menu -o entry
	contains "$(<entry)" 'module2 $prefix/pmuscope.code'
	same_file entry.code tftp/pmuscope/pmuscope.code
	truncate -s -1 entry.code
	boot 2 --firmware direct -- -initrd entry.code
	contains "$stderr" 'the code module is damaged'
}

@test "counters, IBS and branch records name the user's symbols, and perf annotates the hot line" {
	cat >hot.c <<-'END'
		__attribute__((noinline)) static long stir(long x)
		{
			for (int i = 0; i < 900; i++) x = x * 6364136223846793005 + i;
			return x;
		}
		void bench_hot(void *scratch) { *(long *)scratch = stir(*(long *)scratch); }
	END
	simulate 0 zen4 --code hot.c workload=hot events=cycles,ibs_op/period=7008/ period=5003 branches=any,k raw=on samples=60
	holds '[.tests[].name] == ["pmc.events"]'
	holds '[.tables.profile[] | select(.symbol == "stir" and .percent > 70).pmu] == ["cpu", "ibs_op"]'
	holds '.tables.branches[0] | (.from | startswith("stir+")) and .type == "cond"'
	expect 0 pmuscope export run.log --code hot.c -o perf.data
	HOME=$PWD expect 0 perf annotate -i perf.data --stdio -s stir
	has_line "$output" '^ *[1-9][0-9]\.[0-9]* .*imul'
	contains "$output" 'x = x * 6364136223846793005 + i;'
	expect 2 pmuscope export run.log --code hot.c --cflags -O1 -o other.data
	contains "$stderr" 'not the code that ran'
	absent other.data
}

@test "a profile covers the whole of a call that outlasts an ordinary ring" {
	cat >halves.S <<-'END'
		.globl bench_halves, first, second
		bench_halves: mov $1000000, %ecx
		first: dec %ecx; jnz first; mov $1000000, %ecx
		second: dec %ecx; jnz second; ret
	END
	simulate 0 zen3 --code halves.S workload=halves events=instructions period=1001
	holds '[.tables.profile[] | select(.percent > 45).symbol] | sort == ["first", "second"]'
}
