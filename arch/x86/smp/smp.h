/* Starting the other CPUs. */
#pragma once

#include "lib/cpuset.h"

/* CPUs are numbered from 0 up to this, whether or not they started. */
extern unsigned cpus_listed;

/* Starts every CPU of the MADT if they are wanted, and tells `not_started` of each that fails. */
void smp_start(bool wanted, void (*not_started)(unsigned cpu, uint32_t apic_id, const char *why));

/* For trampoline.S. */
void smp_ap_main(void);
