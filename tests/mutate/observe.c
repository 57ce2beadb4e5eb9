/*
 * Says whether a guest can tell two copies of the simulator's model apart. It knows nothing of the
 * checks: it finds the registers by trying them, programs them at random, runs random code, and
 * compares every value read, every interrupt and every write to memory.
 *
 * Usage: observe ORIGINAL.so MUTANT.so PROFILE <NUMBERS
 * The numbers are likely event codes. It prints one of:
 *   same
 *   differs: WHERE   in a program that the original accepts
 *   lenient: WHERE   only in accepting an access that the original refuses
 */
#include <dlfcn.h>
#include <inttypes.h>

#include "tests/mutate/model.h"

#define MSR_DS_AREA 0x600
#define MSR_IBS_FETCH_CTL 0xc0011030
#define MSR_IBS_OP_CTL 0xc0011033
#define IBS_FETCH_START 0x1000000000001 /* En, and the least MaxCnt */
#define IBS_OP_START 0x20009

#define ROUNDS 400
#define ROUND_INSTRUCTIONS 400
#define IBS_SAMPLES 24
#define VALUE_TRIES 8
#define UPPER_HALF BITS(63, 47)
#define MOST_MSRS 2048
#define MOST_NUMBERS 8192
#define PICK(array) ((array)[below(G_N_ELEMENTS(array))])

static struct answer (*original)(const struct step *step), (*mutant)(const struct step *step);
static const char *profile;
static GRand *generator;

static struct msr {
	uint32_t number;
	uint64_t bits; /* that it accepts one at a time */
} msrs[MOST_MSRS];
static unsigned msr_count;

static uint64_t numbers[MOST_NUMBERS] = {0};
static unsigned number_count = 1;

static unsigned below(unsigned limit)
{
	return g_rand_int_range(generator, 0, limit);
}

static uint64_t any_bits(void)
{
	return (uint64_t)g_rand_int(generator) << 32 | g_rand_int(generator);
}

G_NORETURN static void conclude(const char *verdict, const struct step *step, struct answer wanted,
                                struct answer got)
{
	static const char *const names[STEP_HALT + 1] = {
	        [STEP_RDMSR] = "RDMSR",         [STEP_WRMSR] = "WRMSR",
	        [STEP_RDPMC] = "RDPMC",         [STEP_READ_APIC] = "APIC read",
	        [STEP_READ_PCI] = "PCI read",   [STEP_WRITE_APIC] = "APIC write",
	        [STEP_WRITE_PCI] = "PCI write",
	};

	printf("%s: on %s, ", verdict, profile);
	if (wanted.effects != got.effects)
		printf("in its interrupts or PEBS records\n");
	else if (wanted.result != got.result)
		printf("%s %#" PRIx64 " is %s\n", names[step->kind], step->address,
		       got.result == MSR_FAULT ? "refused" : "accepted");
	else
		printf("%s %#" PRIx64 " gives %#" PRIx64 ", not %#" PRIx64 "\n", names[step->kind],
		       step->address, got.value, wanted.value);
	exit(0);
}

/* The mutant gets the step only if the original takes it. */
static struct answer both(struct step step)
{
	const struct answer wanted = original(&step);

	if (wanted.result != MSR_DONE)
		return wanted;
	const struct answer got = mutant(&step);

	if (got.result != wanted.result || got.value != wanted.value ||
	    got.effects != wanted.effects)
		conclude("differs", &step, wanted, got);
	return wanted;
}

static void for_each_address(void (*visit)(uint32_t msr))
{
	static const uint32_t bases[] = {0, 0xc0000000, 0xc0010000};

	for (size_t i = 0; i < G_N_ELEMENTS(bases); i++)
		for (uint32_t offset = 0; offset < 0x3000; offset++)
			visit(bases[i] + offset);
}

static void discover(uint32_t number)
{
	struct msr msr = {number};

	if (original(&(struct step){STEP_RDMSR, .address = number}).result != MSR_DONE)
		return;
	for (unsigned bit = 0; bit < 64; bit++)
		if (original(&(struct step){STEP_WRMSR, 0, number, BIT(bit)}).result == MSR_DONE)
			msr.bits |= BIT(bit);
	original(&(struct step){STEP_WRMSR, .address = number});
	g_assert(msr_count < MOST_MSRS);
	msrs[msr_count++] = msr;
}

/* Random bits seldom start anything, so most values begin with the bits that the manuals need. */
static uint64_t some_value(const struct msr *msr)
{
	static const uint64_t starters[] = {
	        IBS_OP_START,       IBS_FETCH_START,
	        0x0000000000430000, /* an event select: enabled in all rings */
	        0x0000000000530000, /* and with its interrupt */
	        0x0000000000400000, /* an uncore select */
	        0x0300c00000400000, /* AMD's L3, with all slices and threads */
	        0xff0f000000400000, /* the same before family 19h */
	        0x0000000080000000, /* a UMC */
	        0x0000000000000000,
	};
	const uint64_t number = numbers[below(number_count)];
	uint64_t value = PICK(starters);

	switch (below(12)) {
	case 0:
		return 0;
	case 1:
		return msr->bits;
	case 2:
		return any_bits() & msr->bits;
	case 3:
		return -(uint64_t)below(2 * ROUND_INSTRUCTIONS) & msr->bits; /* about to overflow */
	case 4:
		return below(64);
	}
	while (value & ~msr->bits)
		value = PICK(starters);
	value |= below(4) ? number : below(16);
	if (!below(3))
		value |= (below(2) ? numbers[below(number_count)] & 0xff : BIT(below(8))) << 8;
	while (!below(2))
		value ^= BIT(below(64)) & msr->bits;
	return value;
}

/* Undefined programming is taken back before any code runs with it. */
static void program(unsigned cpu, const struct msr *msr)
{
	for (int try = 0; try < VALUE_TRIES; try++) {
		const struct answer answer =
		        both((struct step){STEP_WRMSR, cpu, msr->number, some_value(msr)});

		if (answer.violates)
			both((struct step){STEP_WRMSR, cpu, msr->number, 0});
		else if (answer.result == MSR_DONE)
			return;
	}
}

static const uint32_t lvts[] = {0x340, 0x500, 0x510};

static void read_everything(unsigned cpu)
{
	for (unsigned i = 0; i < msr_count; i++)
		both((struct step){STEP_RDMSR, cpu, msrs[i].number});
	for (unsigned i = 0; i < 32; i++)
		both((struct step){STEP_RDPMC, cpu, i});
	for (unsigned i = 0; i < 8; i++)
		both((struct step){STEP_RDPMC, cpu, BIT(30) + i});
	both((struct step){STEP_RDPMC, cpu, BIT(29)});
	for (size_t i = 0; i < G_N_ELEMENTS(lvts); i++)
		both((struct step){STEP_READ_APIC, cpu, lvts[i]});
}

/* In a page of any size, in either socket or in a device; and often where the last one was. */
static uint64_t some_address(void)
{
	static const uint64_t places[] = {BIT(20), BIT(20),    MODEL_2M_PAGES,
	                                  BIT(30), 7ULL << 28, 7ULL << 29};
	static const unsigned spans[] = {64, 4096, 1 << 16, 1 << 19, 1 << 23};

	return PICK(places) + below(PICK(spans)) + (below(2) ? UPPER_HALF : 0);
}

/* IBS stops at each sample, so it needs arming far more often than anything else. */
static void serve_ibs(unsigned cpu)
{
	for (const struct msr *msr = msrs; msr < msrs + msr_count; msr++)
		if (msr->number >> 4 == MSR_IBS_FETCH_CTL >> 4)
			both((struct step){STEP_RDMSR, cpu, msr->number});
	both((struct step){STEP_WRMSR, cpu, MSR_IBS_FETCH_CTL, IBS_FETCH_START});
	both((struct step){STEP_WRMSR, cpu, MSR_IBS_OP_CTL,
	                   IBS_OP_START | BIT(39)}); /* and CurCnt 128 */
}

static void run_code(unsigned cpu, unsigned most)
{
	static const uint32_t branches[] = {0x74,   0x74,   0xe9, 0xe8, 0xc3,
	                                    0xd0ff, 0xe0ff, 0xcb, 0xcf};
	static const uint32_t unusual[] = {0x01f0, 0xc30f, 0xaf0f66}; /* LOCK ADD, MOVNTI, IMUL */
	static const unsigned vectors[] = {VECTOR_DEBUG, VECTOR_NMI, 14, 32, 64, VECTOR_SMI};
	static struct step places[MAX_CPUS];
	struct step *at = &places[cpu];

	for (unsigned i = below(most); i; i--) {
		const unsigned choice = below(100);
		const uint32_t opcode = choice < 25 ? PICK(branches) : 0x90;

		*at = (struct step){STEP_EXECUTE, cpu, at->address + 3, opcode, at->cpl};
		at->value = choice < 90 ? opcode : PICK(unusual);
		both(*at);
		for (int accesses = (choice >= 60) + (choice >= 92); accesses; accesses--)
			both((struct step){STEP_ACCESS, cpu, some_address(), BIT(below(6)),
			                   .access = below(ACCESS_PREFETCH + 1)});
		if (choice == 30 || choice == 31)
			both((struct step){STEP_FLUSH_LINE + choice % 2, cpu, some_address()});
		if (choice == 32)
			both((struct step){STEP_INTERRUPT, cpu, at->address + 3, PICK(vectors),
			                   at->cpl});
		if (choice == 33 && !below(8))
			both((struct step){STEP_HALT, cpu, at->address + 3, .cpl = at->cpl});
		if (opcode == 0xcb || opcode == 0xcf)
			at->cpl = 3 * below(2);
		if (choice == 32 && at->cpl) /* the handler */
			at->cpl = 0;
		if (choice == 32 || (choice < 25 && (opcode != 0x74 || below(2))))
			at->address = some_address();
	}
}

static void read_pci(void)
{
	static const unsigned buses[] = {0, 0x7e, 0x7f}, devices[] = {0x18, 0x19, 30};
	static const unsigned offsets[] = {0, 0x9c, 0xa0, 0x1cc};

	for (unsigned i = 0; i < 2000; i++)
		both((struct step){STEP_READ_PCI, .address = PCI_ADDRESS(PICK(buses), PICK(devices),
		                                                         below(8), PICK(offsets))});
}

static void explore(void)
{
	for (unsigned cpu = 0; cpu < 8; cpu++)
		read_everything(cpu);
	both((struct step){STEP_WRITE_PCI, 0, PCI_ADDRESS(0, 0x18, 3, 0x1cc), 0x101});
	read_pci();
	for (unsigned round = 0; round < ROUNDS; round++) {
		const unsigned cpu = below(2) ? 0 : below(8), odds = 1 + below(3);
		const unsigned first = below(msr_count);

		for (size_t i = 0; i < G_N_ELEMENTS(lvts); i++)
			both((struct step){STEP_WRITE_APIC, cpu, lvts[i],
			                   below(8) ? 0x400 : 0x10400});
		for (unsigned i = 0; i < msr_count; i++)
			if (!below(odds))
				program(cpu, &msrs[(first + i) % msr_count]);
		both((struct step){STEP_WRMSR, cpu, MSR_DS_AREA, MODEL_DS_AREA});
		both((struct step){STEP_EMPTY_PEBS_BUFFER});
		run_code(cpu, 2 * ROUND_INSTRUCTIONS);
		read_everything(cpu);
		for (unsigned i = 0; i < IBS_SAMPLES && round % 2; i++) {
			serve_ibs(cpu);
			run_code(cpu, 64);
		}
	}
}

static void compare_refusal(struct step step)
{
	const struct answer wanted = original(&step), got = mutant(&step);

	if (wanted.result != got.result)
		conclude("lenient", &step, wanted, got);
}

static void try_to_read(uint32_t msr)
{
	compare_refusal((struct step){STEP_RDMSR, .address = msr});
}

static void *load(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library)
		g_error("%s", dlerror());
	return dlsym(library, "model_step");
}

int main(int argc, char **argv)
{
	char line[64];

	if (argc != 4)
		g_error("usage: observe ORIGINAL.so MUTANT.so PROFILE <NUMBERS");
	original = load(argv[1]);
	mutant = load(argv[2]);
	profile = argv[3];
	generator = g_rand_new_with_seed(1);
	while (number_count < MOST_NUMBERS && fgets(line, sizeof(line), stdin))
		numbers[number_count++] = g_ascii_strtoull(line, NULL, 0);
	if (original(&(struct step){STEP_BOOT, .profile = profile}).result != MSR_DONE)
		g_error("there is no profile %s", profile);
	for_each_address(discover);
	both((struct step){STEP_BOOT, .profile = profile});
	explore();
	for_each_address(try_to_read);
	for (unsigned i = 0; i < 64 * msr_count; i++)
		compare_refusal((struct step){STEP_WRMSR, 0, msrs[i / 64].number, BIT(i % 64)});
	puts("same");
	return 0;
}
