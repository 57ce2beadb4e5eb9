/* Interrupt vectors. Assembly includes this too. */
#pragma once

#define VECTOR_DEBUG 1
#define VECTOR_NMI 2
#define VECTOR_INVALID_OPCODE 6
#define VECTOR_DOUBLE_FAULT 8
#define VECTOR_PAGE_FAULT 14
#define VECTOR_MACHINE_CHECK 18
#define EXCEPTION_VECTORS 32

#define VECTOR_PIC 0x20 /* 16 vectors, all masked */
#define VECTOR_USER_RETURN 0x80
#define VECTOR_TIMED 0xd0 /* the fixed-vector twin of the NMI */
#define VECTOR_WAKE 0xe0
#define VECTOR_WATCHDOG 0xe1
#define VECTOR_CANCEL 0xe2
#define VECTOR_SPURIOUS 0xff
#define VECTORS 256

#define TRAP_STUB_SIZE 16
