/*
 * Work whose branches are known. Usage: branchy chain|nests ROUNDS
 * Each branch of the chain goes from a label NAME_from to the label NAME_to.
 */
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Of two instructions each, so a process runs for 35,000 cycles at a time. */
#define LAPS_BETWEEN_YIELDS 17500

void chain(uint64_t rounds);
__asm__(".text\n"
        "chain: lea ind_call_to(%rip), %rsi\n"
        "cond_to: call_from: call call_to\n"
        "outer_ret_to: jmp_from: jmp jmp_to\n"
        "int3\n"
        "jmp_to: dec %rdi\n"
        "cond_from: jnz cond_to\n"
        "ret\n"
        "call_to: ind_call_from: call *%rsi\n"
        "inner_ret_to: outer_ret_from: ret\n"
        "ind_call_to: inner_ret_from: ret\n");

static uint64_t yields;

__attribute__((noipa)) static void spin_and_yield(void)
{
	while (yields--) {
		unsigned laps = LAPS_BETWEEN_YIELDS;

		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(laps));
		sched_yield();
	}
}

/* The empty statement after the call keeps it from becoming a jump. */
#define CALLER(name, callee)                          \
	__attribute__((noipa)) static void name(void) \
	{                                             \
		callee();                             \
		__asm__ volatile("");                 \
	}

CALLER(parent_3, spin_and_yield)
CALLER(parent_2, parent_3)
CALLER(parent_1, parent_2)
CALLER(child_2, spin_and_yield)
CALLER(child_1, child_2)

/* Two processes take turns on one CPU, each at the bottom of its own calls. */
static int nests(uint64_t rounds)
{
	const pid_t child = fork();

	yields = rounds;
	if (!child) {
		child_1();
		return 0;
	}
	parent_1();
	return wait(NULL) != child;
}

int main(int argc, char **argv)
{
	const uint64_t rounds = argc == 3 ? strtoull(argv[2], NULL, 0) : 0;

	if (rounds && !strcmp(argv[1], "nests"))
		return nests(rounds);
	if (!rounds || strcmp(argv[1], "chain") != 0)
		return 2;
	chain(rounds);
	return 0;
}
