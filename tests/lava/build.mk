# make lava: validates the jobs of `image --kind lava`, and runs one with lava-dispatcher, as root.
.PHONY: lava
lava: all
	@tests/lava/run.sh
