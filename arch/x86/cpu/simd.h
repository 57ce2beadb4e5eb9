/* Floating point and vector registers. Only the user's code has them; the kernel uses none. */
#pragma once

/* Turns on all that this CPU has, and gives them the state in which a C program starts. */
void simd_reset(void);
