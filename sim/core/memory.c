/*
 * Where the data of each access comes from. A line is filled into every level, and levels evict
 * independently. A store takes the line away from all other caches. There is no prefetcher.
 */
#include "sim/core/core.h"
#include "sim/core/tlb.h"

#define LINE_SHIFT 6
#define HIGH_MEMORY BIT(32)
#define MOST_CACHE_BYTES (1U << 30)
#define RECENT_ACCESSES 64

enum {
	L1,
	L2,
	L3,
	LEVELS
};
/* An entry's value. In an L1 it means that no other core has the line. */
enum {
	CLEAN,
	DIRTY
};

/* Cycles, for local and remote data. They are in the right order, and no CPU's. */
static const unsigned latencies[][2] = {
        [SOURCE_L1] = {4},          [SOURCE_L2] = {14},         [SOURCE_L3] = {50},
        [SOURCE_PEER] = {200, 450}, [SOURCE_DRAM] = {300, 550}, [SOURCE_IO] = {900},
};

/* The places at the front of their sets that a data access took, and what they held then. */
struct recent_access {
	uint64_t linear_key, physical_key;
	const struct cache_entry *page, *line;
	struct cache_entry translation;
};

struct memory {
	struct recent_access recent[RECENT_ACCESSES];
	struct cache *levels[LEVELS], *code; /* a missing level is NULL */
	struct tlb tlb;
	uint64_t low_memory;
};

static bool share(const struct cpu *a, const struct cpu *b, unsigned level)
{
	const unsigned shift = a->id.caches[level].shift;

	if (level == L3)
		return a->id.l3_domain == b->id.l3_domain;
	return a->id.apic_id >> shift == b->id.apic_id >> shift;
}

static struct cache *find_or_make_cache(const struct cpu *cpu, unsigned level)
{
	const struct cache_shape *shape = &cpu->id.caches[level];

	if (!shape->bytes)
		return NULL;
	for (const struct cpu *other = machine.cpus; other < cpu; other++)
		if (other->memory->levels[level] && share(cpu, other, level))
			return other->memory->levels[level];
	return cache_new(MIN(shape->bytes, MOST_CACHE_BYTES) >> LINE_SHIFT, shape->ways);
}

void memory_reset(struct cpu *cpu)
{
	struct memory *memory = cpu->memory = g_new0(struct memory, 1);

	for (unsigned level = L1; level < LEVELS; level++)
		memory->levels[level] = find_or_make_cache(cpu, level);
	memory->code = cache_new(512, 8);
	memory->low_memory = machine.emulator->low_memory();
	tlb_reset(&memory->tlb);
}

/* Keys start at 1, since 0 marks an empty entry. */
static uint64_t line_key(uint64_t physical)
{
	return (physical >> LINE_SHIFT) + 1;
}

/* Sockets hold equal shares of RAM, in order. Returns false for a device's address. */
static bool find_home(const struct memory *memory, struct access *access)
{
	uint64_t offset = access->physical;

	if (offset >= HIGH_MEMORY)
		offset -= HIGH_MEMORY - memory->low_memory;
	else if (offset >= memory->low_memory)
		return false;
	while (offset >= machine.options.node_bytes && access->home < machine.sockets) {
		offset -= machine.options.node_bytes;
		access->home++;
	}
	return access->home < machine.sockets;
}

static void write_back(struct cpu *cpu, struct cache_entry line)
{
	struct access access = {.kind = ACCESS_WRITE_BACK,
	                        .physical = (line.key - 1) << LINE_SHIFT};

	if (line.value == DIRTY && find_home(cpu->memory, &access))
		NOTIFY(cpu, cpu->watchers[WATCH_ACCESSES], access, &access);
}

/* Returns true on a hit. */
static bool touch(struct cpu *cpu, struct cache *cache, uint64_t key, bool store)
{
	struct cache_entry *entry = cache_use(cache, key), evicted;

	if (entry) {
		entry->value |= store;
		return true;
	}
	if (!cache)
		return false;
	evicted = cache_insert(cache, key, store);
	if (cache == cpu->memory->levels[L3])
		write_back(cpu, evicted);
	return false;
}

/*
 * Who has used a line since it was last flushed. Most lines have one user, so a machine of hundreds
 * of CPUs seldom needs to look into all their caches.
 */
#define USER_INDEX_BITS 22
enum {
	NOBODY = 0,
	SEVERAL = UINT16_MAX - 1,
	UNKNOWN = UINT16_MAX /* two lines share the entry */
};

static struct line_use {
	uint16_t tag;
	uint16_t user; /* one of the above, or a CPU's number plus 1 */
} line_uses[1 << USER_INDEX_BITS];

/* Notes that the CPU uses the line, and says whether another may have it. */
static bool is_shared(const struct cpu *cpu, uint64_t key)
{
	struct line_use *use = &line_uses[key % G_N_ELEMENTS(line_uses)];
	const uint16_t self = cpu - machine.cpus + 1;
	const uint16_t tag = key >> USER_INDEX_BITS;

	if (use->user == NOBODY)
		*use = (struct line_use){tag, self};
	else if (use->tag != tag)
		use->user = UNKNOWN;
	else if (use->user != self)
		use->user = MAX(use->user, SEVERAL);
	return use->user != self;
}

/* Returns who had the line, which then has no user. */
static unsigned take_user(uint64_t key)
{
	struct line_use *use = &line_uses[key % G_N_ELEMENTS(line_uses)];
	const unsigned user = use->user;

	if (user == UNKNOWN)
		return UNKNOWN;
	if (use->tag != (uint16_t)(key >> USER_INDEX_BITS))
		return NOBODY;
	use->user = NOBODY;
	return user;
}

/* Takes the line from other caches, or only their claim to it. Returns who had it modified. */
static const struct cpu *snoop(const struct cpu *cpu, uint64_t key, bool store)
{
	const struct cpu *owner = NULL;

	for_each_cpu(other) {
		for (unsigned level = L1; level < LEVELS; level++) {
			struct cache *cache = other->memory->levels[level];
			struct cache_entry *entry =
			        cache == cpu->memory->levels[level] ? NULL : cache_use(cache, key);

			if (!entry)
				continue;
			if (level == L3 && entry->value == DIRTY)
				owner = other;
			if (store)
				cache_remove(cache, key);
			else if (level == L1)
				entry->value = CLEAN;
		}
	}
	return owner;
}

static void find_source(struct cpu *cpu, struct access *access)
{
	struct cache **levels = cpu->memory->levels;
	struct cache *first = access->kind == ACCESS_FETCH ? cpu->memory->code : levels[L1];
	const uint64_t key = line_key(access->physical);
	const bool store = access->kind == ACCESS_STORE;
	const struct cache_entry *entry = cache_use(first, key);
	const struct cpu *owner;

	access->source = SOURCE_L1;
	if (entry && (!store || entry->value == DIRTY))
		return;
	owner = is_shared(cpu, key) ? snoop(cpu, key, store) : NULL;
	access->source = owner ? SOURCE_PEER : SOURCE_DRAM;
	/* A store goes all the way, so that the L3 knows the line is dirty. */
	for (unsigned level = L1; level < LEVELS && (store || access->source > SOURCE_L3); level++)
		if (touch(cpu, level == L1 ? first : levels[level], key, store))
			access->source = MIN(access->source, SOURCE_L1 + level);
	if (access->source > SOURCE_L3)
		access->remote = (owner ? owner->socket : access->home) != cpu->socket;
}

static struct recent_access *recent_access(struct memory *memory, uint64_t linear)
{
	return &memory->recent[line_key(linear) % RECENT_ACCESSES];
}

void memory_remember(struct cpu *cpu, const struct access *access)
{
	struct memory *memory = cpu->memory;
	const uint64_t key = line_key(access->physical);
	const struct cache_entry *line = cache_use(memory->levels[L1], key);
	const struct cache_entry *page = tlb_entry_of(&memory->tlb, access);

	if (line)
		*recent_access(memory, access->linear) =
		        (struct recent_access){line_key(access->linear), key, page, line, *page};
}

bool memory_changes_nothing(struct cpu *cpu, enum access_kind kind, uint64_t linear)
{
	const struct recent_access *recent = recent_access(cpu->memory, linear);

	return recent->linear_key == line_key(linear) &&
	       recent->line->key == recent->physical_key &&
	       (kind != ACCESS_STORE || recent->line->value == DIRTY) &&
	       recent->page->key == recent->translation.key &&
	       recent->page->value == recent->translation.value;
}

bool memory_perform(struct cpu *cpu, struct access *access)
{
	if (!tlb_translate(&cpu->memory->tlb, access))
		return false;
	if (find_home(cpu->memory, access)) {
		find_source(cpu, access);
	} else {
		access->source = SOURCE_IO;
		access->home = cpu->socket;
	}
	access->latency = latencies[access->source][access->remote];
	if (machine.options.noisy && access->source != SOURCE_L1)
		access->latency += random_below(cpu, access->latency / 4);
	return true;
}

static void count_access(struct cpu *cpu, const struct access *access)
{
	const enum event first = access->kind == ACCESS_STORE ? EVENT_STORES : EVENT_LOADS;
	const bool cached = access->source != SOURCE_IO;
	const bool happened[] = {
	        true,
	        cached && access->source > SOURCE_L1,
	        cached && access->source > SOURCE_L2,
	        cached && access->source > SOURCE_L3,
	        access->remote,
	        access->tlb != TLB_L1_HIT,
	        access->tlb == TLB_WALK,
	};

	if (access->kind == ACCESS_PREFETCH) {
		count_event(cpu, EVENT_PREFETCHES);
		return;
	}
	for (unsigned i = 0; i < G_N_ELEMENTS(happened); i++)
		if (happened[i])
			count_event(cpu, first + i);
}

void memory_report(struct cpu *cpu, const struct access *access)
{
	NOTIFY(cpu, cpu->watchers[WATCH_ACCESSES], access, access);
	if (cpu->watchers[WATCH_EVENTS])
		count_access(cpu, access);
}

bool memory_fetch(struct cpu *cpu, uint64_t linear, struct access *access)
{
	*access = (struct access){.kind = ACCESS_FETCH, .linear = linear, .size = 1};
	return memory_perform(cpu, access);
}

static void flush_from(struct cpu *cpu, const struct cpu *holder, uint64_t key)
{
	cache_remove(holder->memory->code, key);
	cache_remove(holder->memory->levels[L1], key);
	cache_remove(holder->memory->levels[L2], key);
	write_back(cpu, cache_remove(holder->memory->levels[L3], key));
}

void cpu_flush_line(struct cpu *cpu, uint64_t linear)
{
	struct access access = {.kind = ACCESS_LOAD, .linear = linear};
	uint64_t key;

	if (!tlb_translate(&cpu->memory->tlb, &access))
		return;
	key = line_key(access.physical);

	const unsigned user = take_user(key);

	if (user >= SEVERAL)
		for_each_cpu(other)
			flush_from(cpu, other, key);
	else if (user != NOBODY)
		flush_from(cpu, &machine.cpus[user - 1], key);
}

void cpu_flush_page(struct cpu *cpu, uint64_t linear)
{
	tlb_flush_page(&cpu->memory->tlb, linear);
}

void memory_flush_tlb(struct cpu *cpu)
{
	tlb_flush(&cpu->memory->tlb);
}

void memory_flush_caches(struct cpu *cpu)
{
	struct cache *last = cpu->memory->levels[L3];

	for (unsigned i = 0; last && i < last->sets * last->ways; i++)
		write_back(cpu, last->entries[i]);
	for (unsigned level = L1; level < LEVELS; level++)
		if (cpu->memory->levels[level])
			cache_clear(cpu->memory->levels[level]);
	cache_clear(cpu->memory->code);
}
