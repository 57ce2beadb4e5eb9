# make mutate, make mutate-drivers: small changes to the code, which the tests should notice.
SEED ?= 1
JOBS ?= $(shell nproc)
MUTATE := $(BUILD)/mutate
MUTATE_CFLAGS = $(filter-out -g,$(HOST_CFLAGS)) -w -fPIC -fvisibility=hidden
MUTATE_UNITS := $(wildcard sim/units/*.c)
MUTATE_REST := $(filter-out $(MUTATE_UNITS),$(wildcard sim/*/*.c))
MUTATE_OBJECTS := $(patsubst %.c,$(MUTATE)/objects/%.o,$(MUTATE_UNITS) $(MUTATE_REST) \
	sim/plugin.c tests/mutate/model.c)

.PHONY: mutate mutate-drivers
mutate: COUNT ?= 300
mutate: SOURCES ?= $(MUTATE_UNITS)
mutate: $(MUTATE_OBJECTS) $(MUTATE)/observe
mutate-drivers: COUNT ?= 50
mutate-drivers: SOURCES ?= $(shell find pmu nmi -name '*.c')
mutate-drivers: $(BUILD)/seal
mutate mutate-drivers: all sim $(MUTATE)/mutants
	@MAKEFLAGS= CC='$(CC)' CFLAGS='$(filter-out -DVERSION% -DQEMU% -ffile%,$(MUTATE_CFLAGS))' \
		LIBS='$(SIM_LIBS)' ONLY='$(ONLY)' QUICK='$(QUICK)' JOBS='$(JOBS)' \
		tests/mutate/campaign.sh $(if $(filter mutate,$@),models,drivers) $(SEED) $(COUNT) $(SOURCES)

# Without link-time optimisation, so that a mutant costs one file's compilation.
$(MUTATE)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(QUIET)$(CC) $(MUTATE_CFLAGS) -MMD -MP -c $< -o $@

$(MUTATE)/%: $(BUILD)/host/tests/mutate/%.o
	@mkdir -p $(@D)
	$(QUIET)$(CC) $< $(SIM_LIBS) -o $@
