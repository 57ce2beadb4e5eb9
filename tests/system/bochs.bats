#!/usr/bin/env bats
# Bochs has a UART that overruns, x2APIC, and #GP on an MSR that CPUID promises.
load common
load machines

no_pmu_test_passes() {
	holds '[.tests[] | select(.name | test("^(pmc|pmi|ibs|lbr|uncore)"))] | length > 0 and all(.verdict == "skip")'
}

@test "Bochs, Intel: x2APIC and TSC-deadline on two CPUs, and a PMU whose registers fault" {
	pmuscope image -o custom.iso samples=20 apic=x2apic
	bochs_boot 0 tigerlake 2 custom.iso
	interrupt_tests_pass
	no_pmu_test_passes
	holds '.machine | .apic == "x2apic" and .cpus_online == 2 and .platform == "emulator"'
	holds 'any(.measurements[]; .name == "irq.timer" and .mode == "tsc-deadline")'
	contains "$output" 'CPUID claims a TSC of'
	has_line "$(<bochs.log)" 'soft power off'
}

@test "Bochs, AMD: xAPIC, and an IBS leaf with no IBS" {
	pmuscope image -o custom.iso samples=20
	bochs_boot 0 ryzen 1 custom.iso
	interrupt_tests_pass
	no_pmu_test_passes
	holds '.machine | .apic == "xapic" and .platform == "emulator"'
}

@test "Bochs: x2APIC stays on once firmware has turned it on" {
	grub_image 'insmod wrmsr; wrmsr 0x1b 0xfee00d00' 'tests=nmi.none-lost apic=xapic'
	bochs_boot 0 tigerlake 2 custom.iso
	holds '.machine | .apic == "x2apic" and .cpus_online == 2'
	verdict nmi.none-lost pass
}
