# make delay-sweep: every check on every profile, with noise and with slow interrupts.
DELAYS ?= 0 60 500 1500 4000 9000 20000
SEEDS ?= 1 2 3

.PHONY: delay-sweep
delay-sweep: all sim
	@PROFILES='$(PROFILES)' DELAYS='$(DELAYS)' SEEDS='$(SEEDS)' JOBS='$(JOBS)' \
		tests/delays/sweep.sh $(BUILD) $(OPTIONS)
