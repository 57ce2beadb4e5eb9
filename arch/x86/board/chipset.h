/* The chipset's interrupt controllers. */
#pragma once

/* Masks the PICs and the I/O APICs, so that no device that firmware left running interrupts. */
void chipset_mask_interrupts(void);
