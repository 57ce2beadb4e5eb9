/* The `cpuid` records, from which the host program builds a simulated twin of the machine. */
#pragma once

void cpuid_report(void);
