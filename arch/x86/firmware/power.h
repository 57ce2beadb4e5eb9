/* Ending the run. Each returns only if the machine did not react. */
#pragma once

void power_off(void);
void power_reboot(void);
