/* Ending the run. Each returns only if the machine did not react. */
#pragma once

#include <stdbool.h>

void power_off(void);
void power_reboot(void);

/*
 * Whether the chipset is in ACPI mode (PM1_CNT.SCI_EN), as an OS would put it. In legacy mode its
 * events raise SMIs. False if there is no such register.
 */
bool power_acpi_mode(bool *on);
