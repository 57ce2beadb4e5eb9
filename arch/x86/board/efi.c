#include "arch/x86/board/efi.h"

#include <inttypes.h>
#include <stdio.h>

#include "arch/x86/cpu/simd.h"
#include "arch/x86/memory/pages.h"
#include "arch/x86/smp/watchdog.h"

#define EFI_NOT_FOUND (BIT(63) | 14)
#define RUNTIME_SERVICES_SIGNATURE 0x56524553544e5552 /* "RUNTSERV" */
#define REVISION_2_0 0x20000                          /* the first with QueryVariableInfo */
#define ATTRIBUTES 7 /* NON_VOLATILE, BOOTSERVICE_ACCESS, RUNTIME_ACCESS */
#define NAME_LENGTH 16

/* Indexes of 64-bit words, in EFI_SYSTEM_TABLE and then in EFI_RUNTIME_SERVICES. */
#define RUNTIME_SERVICES 11
enum {
	SIGNATURE = 0,
	REVISION = 1,
	SET_VARIABLE = 11,
	QUERY_VARIABLE_INFO = 16
};

/* All that firmware sees of this kernel. It lies below 4 GiB, and is used by its physical address.
 */
static struct shared {
	uint8_t stack[256 * KIB]; /* UEFI asks for 128 KiB */
	struct variable_store store;
	uint16_t name[NAME_LENGTH];
	uint8_t guid[16];
	uint8_t data[SAVED_LOG_MAX_PIECE_SIZE];
} * shared;

static const uint64_t *services;

/* In efi_call.S. */
uint64_t efi_call(uint64_t function, const uint64_t arguments[5], void *stack_top);

static uint64_t call(unsigned service, const uint64_t arguments[5])
{
	watchdog_feed();
	return efi_call(services[service], arguments, shared->stack + sizeof(shared->stack));
}

bool efi_open(const struct boot_info *boot, struct error *error)
{
	const void *memory = memory_keep(sizeof(*shared));

	if (!memory || ram_physical(memory) > 4 * GIB - sizeof(*shared) ||
	    !pages_enter_identity(&boot->efi_memory))
		return refuse(error, "memory is short");
	shared = (struct shared *)ram_physical(memory);
	simd_reset();
	services = ((const uint64_t *const *)boot->efi_system_table)[RUNTIME_SERVICES];
	if (!services || services[SIGNATURE] != RUNTIME_SERVICES_SIGNATURE ||
	    (uint32_t)services[REVISION] < REVISION_2_0)
		return refuse(error, "this firmware cannot say how full its variable store is");
	return true;
}

bool efi_query_store(struct variable_store *store, struct error *error)
{
	struct variable_store *answer = &shared->store;

	*answer = (struct variable_store){0};
	const uint64_t status =
	        call(QUERY_VARIABLE_INFO, (uint64_t[5]){ATTRIBUTES, (uintptr_t)&answer->size,
	                                                (uintptr_t)&answer->remaining,
	                                                (uintptr_t)&answer->largest_variable});

	*store = *answer;
	return !status || refuse(error, "QueryVariableInfo gave status 0x%" PRIx64, status);
}

bool efi_write_piece(unsigned number, const void *data, size_t size, struct error *error)
{
	char name[NAME_LENGTH] = "";

	snprintf(name, sizeof(name), SAVED_LOG_NAME, number);
	for (size_t i = 0; i < NAME_LENGTH; i++)
		shared->name[i] = (uint8_t)name[i];
	memcpy(shared->guid, (const uint8_t[16]){SAVED_LOG_GUID_BYTES}, sizeof(shared->guid));
	memcpy(shared->data, data, size);
	const uint64_t status =
	        call(SET_VARIABLE, (uint64_t[5]){(uintptr_t)shared->name, (uintptr_t)shared->guid,
	                                         ATTRIBUTES, size, (uintptr_t)shared->data});

	if (status && (size || status != EFI_NOT_FOUND))
		return refuse(error, "SetVariable of %s gave status 0x%" PRIx64, name, status);
	return true;
}
